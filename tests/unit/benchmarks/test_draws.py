import numpy as np
import pytest

from benchmarks.draws import STYLES, LabelSampler

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=STYLES)
def draw(request, task):
    return LabelSampler(task, 0).sample_draw(request.param)


def test_start_accounts_are_bad_and_labeled(task, draw):
    assert task.is_bad[draw.start_accounts].all()
    assert np.isin(draw.start_accounts, draw.labels.labeled_indices).all()


def test_test_accounts_are_unlabeled_and_include_bad_ones(task, draw):
    assert not np.isin(draw.test_accounts, draw.labels.labeled_indices).any()
    assert task.is_bad[draw.test_accounts].any()
