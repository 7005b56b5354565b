import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from wedge_core.data.sources import list_files
from wedge_core.errors import WedgeError


def write_log(directory, commits, first_version=0):
    (directory / "_delta_log").mkdir()
    for version, actions in enumerate(commits, first_version):
        commit = directory / "_delta_log" / f"{version:020}.json"
        commit.write_text("\n".join(map(json.dumps, actions)))


def test_only_live_files_are_listed(tmp_path):
    first = [{"add": {"path": "a"}}, {"add": {"path": "day=1%202/b"}}]
    write_log(tmp_path, [first, [{"remove": {"path": "a"}}, {"add": {"path": "c"}}]])
    assert list_files(tmp_path) == [tmp_path / "c", tmp_path / "day=1 2/b"]


def test_partition_directory_is_listed_by_the_log(tmp_path):
    write_log(tmp_path, [[{"add": {"path": "day=1/a"}}, {"add": {"path": "day=2/b"}}]])
    (tmp_path / "day=1").mkdir()
    (tmp_path / "day=1/removed.parquet").touch()
    assert list_files(tmp_path / "day=1") == [tmp_path / "day=1/a"]


def test_checkpoint_replaces_the_commits_up_to_it(tmp_path):
    write_log(tmp_path, [[{"add": {"path": "a"}}], [{"remove": {"path": "b"}}]], 10)
    checkpoint = pa.table({"add": [{"path": "a"}, {"path": "b"}, {"path": "c"}, None]})
    pq.write_table(checkpoint, tmp_path / "_delta_log" / f"{10:020}.checkpoint.parquet")
    assert list_files(tmp_path) == [tmp_path / "a", tmp_path / "c"]


@pytest.mark.parametrize(
    ("action", "first_version", "message"),
    [
        ({"add": {"path": "a"}}, 3, "version 0 is missing"),
        ({"add": {"path": "a", "deletionVector": {"pathOrInlineDv": "x"}}}, 0, "deletion vectors"),
        ({"metaData": {"configuration": {"delta.columnMapping.mode": "name"}}}, 0, "mapping"),
        ({"add": {"path": "../a"}}, 0, "files elsewhere"),
    ],
)
def test_unsupported_log_is_rejected(tmp_path, action, first_version, message):
    write_log(tmp_path, [[action]], first_version)
    with pytest.raises(WedgeError, match=f"_delta_log: .*{message}.* Export"):
        list_files(tmp_path)


@pytest.mark.parametrize(
    ("path", "message"),
    [
        (".hoodie/hoodie.properties", "a Hudi table"),
        ("metadata/v1.metadata.json", "an Iceberg table"),
        ("table/_delta_log/0.json", "a Delta table"),
    ],
)
def test_other_transaction_log_is_rejected(tmp_path, path, message):
    (tmp_path / path).parent.mkdir(parents=True)
    (tmp_path / path).touch()
    with pytest.raises(WedgeError, match=message):
        list_files(tmp_path)


def test_data_directory_of_an_iceberg_table_is_rejected(tmp_path):
    for path in (tmp_path / "metadata/v1.metadata.json", tmp_path / "data/a.parquet"):
        path.parent.mkdir()
        path.touch()
    with pytest.raises(WedgeError, match="an Iceberg table"):
        list_files(tmp_path / "data")
