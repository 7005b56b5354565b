"""The Data page in a browser: real uploads, the column type editor, and uncommitted text."""

import pandas as pd
import pytest

from tests.support.samples import get_small_payments
from tests.support.waiting import wait_until
from wedge_core.data.samples import payments
from wedge_core.data.writers import serialize_table

pytestmark = pytest.mark.browser


def upload_files(tab, *paths):
    tab.page.locator("input[type=file]").first.set_input_files(paths)


def click_exact_button(tab, name):
    tab.page.get_by_role("button", name=name, exact=True).click()


def test_uploaded_dataset_is_trained_refreshed_and_backtested(tab, server_workspace, tmp_path):
    sample = payments(1000)
    bad_ids = sample.truth["id"][sample.truth["bad"] == 1]
    events = sample.events.assign(is_fraud=sample.events["from"].isin(bad_ids[:5]).astype(int))
    (tmp_path / "mine.xlsx").write_bytes(serialize_table(events[:3000], "xlsx"))
    events[3000:6000].to_csv(tmp_path / "more.csv.gz", index=False)
    # This id sorts first, so the refresh shifts the index of every account.
    events.loc[7000, "from"] = "0 new"
    events[5000:].to_parquet(tmp_path / "later.parquet")
    pd.DataFrame({"id": bad_ids[10:20], "date": "2025-08-01"}).to_csv(
        tmp_path / "known.csv", index=False
    )
    tab.open()
    upload_files(tab, tmp_path / "mine.xlsx", tmp_path / "more.csv.gz")
    tab.select_option("Known outcome", "is_fraud")
    tab.select_option("Take it as", "Verdicts: 1 is fraud")
    click_exact_button(tab, "Load")
    tab.expect_text("6,000 rows read, 6,000 kept")
    tab.click_button("Open the map")
    tab.expect_text("5 verdicts")
    tab.expect_text("Run 1")

    tab.fill_field("Search", bad_ids.iloc[9])
    tab.expect_text("1 account selected")
    tab.go_to_page("Data")
    tab.select_radio("Add events")
    upload_files(tab, tmp_path / "later.parquet")
    tab.click_button("Add the events")
    tab.expect_text("already has them: 1,000 events")
    tab.go_to_page("Map")
    tab.expect_text("Run 2")
    tab.click_button("Save as suspicious")
    tab.expect_text("1 group")
    groups = server_workspace.open("mine").desk().groups
    assert [group.members for group in groups] == [(bad_ids.iloc[9],)]

    tab.go_to_page("Data")
    tab.select_radio("Known outcomes")
    upload_files(tab, tmp_path / "known.csv")
    tab.page.get_by_text("All are fraud").click()
    tab.wait_for_idle()
    tab.click_button("Import as verdicts")
    tab.expect_text("Imported 10 verdicts.")
    tab.go_to_page("Training")
    tab.select_radio("Backtest")
    tab.fill_field("Train up to", "2025-05-31")
    tab.expect_text("later proved to be fraud")


def test_corrected_type_and_uncommitted_name_are_loaded(tab, server_workspace, tmp_path):
    rows = [f"u{number % 30},u{number % 7 + 30},{number + 1},{number % 5}" for number in range(90)]
    (tmp_path / "mine.csv").write_text("\n".join(["from,to,amount,fee", *rows]))
    tab.open()
    upload_files(tab, tmp_path / "mine.csv")
    tab.expect_selected("From", "from")
    tab.wait_for_idle()
    editor = tab.page.locator("[class*=st-key-column-types] .dvn-scroller")
    editor.dblclick(position={"x": editor.bounding_box()["width"] / 2, "y": 50})
    tab.page.get_by_role("option", name="nothing").click()
    tab.expect_text("Known outcome")
    tab.select_option("From", "to")
    tab.expect_selected("To", "from")
    tab.fill_field("Name", "typed", press_enter=False)
    click_exact_button(tab, "Load")
    tab.expect_text("90 rows read, 90 kept")
    schema = server_workspace.open("typed").dataset.schema
    assert (schema.source, schema.target, schema.ignore) == (("to",), ("from",), ("fee",))


def test_question_shows_markup_as_text_and_takes_a_typed_rate(tab, server_workspace, tmp_path):
    currency = "![X](//X.INVALID/X.PNG)"
    rows = ["from,to,amount,currency", "a,b,1,USD", "a,c,2,USD", f"c,b,3,{currency}"]
    (tmp_path / "mine.csv").write_text("\n".join(rows))
    tab.open()
    upload_files(tab, tmp_path / "mine.csv")
    tab.expect_text(f"totals are in {currency} alone")
    tab.page.get_by_text("Convert them").dblclick()
    editor = tab.page.locator("[class*=-rates-] .dvn-scroller")
    editor.dblclick(position={"x": editor.bounding_box()["width"] - 30, "y": 78})
    tab.page.locator("#portal input").fill("0.5")
    tab.page.keyboard.press("Enter")
    tab.expect_text("c pays 1.50 USD to b")
    tab.wait_for_idle()  # The button moves until the render ends.
    tab.page.get_by_role("button", name="Load", exact=True).dblclick()
    tab.expect_text("4.50 USD")
    assert len(server_workspace.datasets.list_records()) == 1


def test_uncommitted_text_renames_and_deletes_a_dataset(tab, server_workspace):
    server_workspace.add("original", get_small_payments())
    tab.open()
    tab.select_radio("Rename or delete")
    tab.fill_field("New name", "renamed", press_enter=False)
    click_exact_button(tab, "Rename")
    tab.expect_text("Deleting renamed also deletes")
    tab.fill_field("Type its name to confirm", "renamed", press_enter=False)
    tab.click_button("Delete for good")
    wait_until(lambda: not server_workspace.datasets.list_records(), "the deletion")
    tab.expect_text("Point at a group.")
