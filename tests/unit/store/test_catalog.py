import pytest

from tests.support.stores import add_dataset_row, create_version
from wedge_core.embeddings.config import EmbeddingConfig
from wedge_core.errors import ConflictError, WedgeError
from wedge_core.store import audit
from wedge_core.store.records import EmbeddingSelection, Preferences


@pytest.fixture
def database_url():
    return None


def test_duplicate_name_gets_a_suffix(catalog):
    for _ in range(3):
        add_dataset_row(catalog, "a")
    assert [record.name for record in catalog.list_datasets()] == ["a", "a (2)", "a (3)"]


def test_id_of_a_deleted_dataset_is_not_reused(catalog, dataset_id):
    catalog.delete_dataset(dataset_id, "owner")
    assert add_dataset_row(catalog) == dataset_id + 1


def test_rename_to_a_used_name_is_rejected(catalog, dataset_id):
    add_dataset_row(catalog, "other")
    with pytest.raises(WedgeError, match="Another dataset is called 'other'"):
        catalog.rename_dataset(dataset_id, "other", "owner")


def test_version_must_follow_the_latest(catalog, dataset_id):
    catalog.add_version(dataset_id, create_version(2), "ana", "import", "Added")
    with pytest.raises(ConflictError):
        catalog.add_version(dataset_id, create_version(2), "bo", "import", "Added")


def test_repeated_preference_update_is_stored_and_audited_once(database, catalog, dataset_id):
    selection = EmbeddingSelection(EmbeddingConfig("wedge"), run_number=3)
    for _ in range(2):
        catalog.set_auto_retrain(dataset_id, False, "ana")
        catalog.set_truth_path(dataset_id, "truth/1", 1200, "ana")
        catalog.set_embedding(dataset_id, selection, "ana")
    assert catalog.get_dataset(dataset_id).preferences == Preferences(
        auto_retrain=False, truth_path="truth/1", embedding=selection
    )
    assert audit.query_trail(database, author="ana")["what"].tolist() == [
        "Chose the map Wedge's own embedding · run 3",
        "Set the truth for 1,200 accounts",
        "Turned automatic retraining off",
    ]
