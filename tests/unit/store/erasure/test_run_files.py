from wedge_core.store.erasure import run_files
from wedge_core.store.erasure.mentions import MentionScrubber


def test_erased_category_gets_one_name_in_all_tables_with_that_column(monkeypatch, tmp_path):
    tables = [["leeds", "smallville"], ["smallville", "hull", "bigtown"]]

    def rename_in_tables(_directory, rename):
        tables[:] = [rename("town", values) for values in tables]

    monkeypatch.setattr(run_files, "rename_category_values", rename_in_tables)
    run_files.erase_from_transformer(
        tmp_path, {"town": {"leeds", "hull"}}, MentionScrubber("a", [])
    )
    assert tables == [["leeds", "[erased] 1"], ["[erased] 1", "hull", "[erased] 3"]]
