import numpy as np
import pytest

from tests.support.samples import load_inline_study
from wedge_core.evidence.networks import NetworkExplorer


@pytest.fixture(scope="session")
def explorer():
    """Account a (node 1) pays <b> (0) twice, c (2) a little and d (3) a lot."""
    study = load_inline_study("a,<b>,10,1 / a,<b>,5,8 / a,c,1,2 / a,d,900,3")
    graph = study.get_features().graph
    return NetworkExplorer(study.event_index, graph, study.shared_values, np.zeros(4))


@pytest.fixture(scope="session")
def review_index():
    """Accounts a to d are nodes 0 to 3."""
    rows = "a,p,5 / b,p,4 / b,q,1 / c,q,2 / d,q,2"
    return load_inline_study(rows, "reviews", ("user", "item", "rating")).event_index


@pytest.fixture(scope="session")
def transfer_index():
    """Accounts a, b, x, y and z are nodes 0 to 4."""
    return load_inline_study("x,a,7,1 / y,a,1,2 / z,a,2,2 / a,b,9,3").event_index
