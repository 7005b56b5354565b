import pytest

from wedge_core.embeddings.config import EmbeddingConfig
from wedge_core.store import audit
from wedge_core.store.catalog import Catalog
from wedge_core.store.database import Database
from wedge_core.store.records import EmbeddingSelection, Preferences
from wedge_core.store.schema import datasets


def migrate_map_choice(file, database_url, display_name):
    """Store a choice of map as revision `first` did, upgrade, and return the preferences."""
    with Database(file, database_url, "first").write_transaction() as connection:
        row = {"id": 1, "name": "a", "folder": "a", "version": 1, "revision": 3}
        preferences = {"map": "map-0123456789abcdef", "auto_retrain": False}
        connection.execute(
            datasets.insert(), row | {"preferences": preferences} | audit.get_author_columns("ana")
        )
        audit.record_action(connection, "ana", "dataset", "Chose the map Random walk · GAT", 1)
        audit.record_action(connection, "ana", "group", "1 edit", 1, revision=2)
        audit.record_action(connection, "ana", "dataset", f"Chose the map {display_name}", 1)
        audit.record_action(connection, "ana", "group", "1 edit", 1, revision=3)
        audit.record_action(connection, "ana", "dataset", "Chose the map Random walk · GCN", 2)
    return Catalog(Database(file, database_url)).get_dataset(1).preferences


def test_map_of_groups_keeps_the_revision_at_which_it_was_chosen(tmp_path, database_url):
    preferences = migrate_map_choice(tmp_path / "db", database_url, "GAL · Fast · Your groups")
    selection = EmbeddingSelection(EmbeddingConfig(detector="groups"), revision=2)
    assert preferences == Preferences(auto_retrain=False, embedding=selection)


@pytest.mark.parametrize(
    ("display_name", "expected"),
    [
        ("GAL · GraphSAGE · Fan-in", EmbeddingSelection(EmbeddingConfig("gal", "sage", "fan-in"))),
        ("Random walk · Fast", EmbeddingSelection(EmbeddingConfig("walk"))),
        ("Wedge's own embedding · run 3", EmbeddingSelection(EmbeddingConfig("wedge"), 0, 3)),
        ("Wedge's own embedding", None),
    ],
)
def test_map_configuration_is_recovered_from_the_audit_trail(tmp_path, display_name, expected):
    assert migrate_map_choice(tmp_path / "db", None, display_name).embedding == expected
