"""A question that a refresh raises is answered by the options of its choices."""

import pytest

from tests.support.commands import parse_table, run_wedge, write_csv
from wedge_core import WedgeError, load
from wedge_core.errors import AmbiguousInputError

HEADER = "from,to,amount,time,currency"


@pytest.fixture(autouse=True)
def stored_dataset(sqlite_workspace):
    events = parse_table(f"{HEADER} / ann@example.org,bob,5,2025-01-01 10:00:01,USD")
    sqlite_workspace.add("pay", load(events).loaded)


@pytest.mark.parametrize(
    ("row", "option"),
    [
        ("cy,bob,7,2025-01-02 10:00:02,IDR", "main_currency"),
        ("Ann@example.org,bob,7,2025-01-02 10:00:02,USD", "id_spellings"),
        ("cy,bob,7,02/03/2025 10:00:02,USD", "dates"),
        ("cy,bob,7,2025-01-02 10:00:02 IST,USD", "timezone"),
    ],
)
def test_first_choice_adds_the_events(sqlite_workspace, row, option):
    deliveries = [sqlite_workspace.delivery(parse_table(f"{HEADER} / {row}"))]
    with pytest.raises(AmbiguousInputError) as question:
        sqlite_workspace.add_events("pay", deliveries)
    options = question.value.choices[0].options
    project, _ = sqlite_workspace.add_events("pay", deliveries, **options)
    assert (list(options), len(project.dataset.events)) == ([option], 2)


def test_shell_converts_a_new_currency(sqlite_workspace, tmp_path):
    write_csv(tmp_path / "new.csv", f"{HEADER} / cy,bob,7,2025-01-02 10:00:02,EUR")
    run_wedge(f"refresh pay {tmp_path / 'new.csv'} --rates EUR=2")
    assert sqlite_workspace.open("pay").dataset.events["amount"].tolist() == [5, 14]


def test_option_that_would_change_a_role_is_rejected(sqlite_workspace):
    with pytest.raises(WedgeError, match="Unknown option 'source'"):
        sqlite_workspace.add_events("pay", [], source="to")
