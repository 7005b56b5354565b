import numpy as np
import pytest

from benchmarks.injection import inject_anomalies

ATTRIBUTES = np.arange(1000.0)[:, None]


@pytest.fixture
def injection():
    return inject_anomalies(np.zeros((0, 2), int), ATTRIBUTES, np.random.default_rng(0))


def test_six_percent_are_anomalous_and_half_of_them_form_cliques_of_15(injection):
    edges, _, anomalies = injection
    assert (len(edges), len(set(anomalies))) == (2 * 105, 60)


def test_other_anomalies_get_distant_attributes(injection):
    edges, attributes, anomalies = injection
    changed_nodes = np.flatnonzero(attributes != ATTRIBUTES)
    assert set(changed_nodes) == set(anomalies) - set(edges.ravel())
    assert (np.abs(attributes - ATTRIBUTES)[changed_nodes] > 400).all()
