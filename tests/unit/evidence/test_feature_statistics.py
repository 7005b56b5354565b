import numpy as np

# A planted ring that gives low ratings.
RING = "ring 4"


def test_comparison_names_the_ratings_of_a_rating_ring(marketplace):
    statistics = marketplace.study.feature_statistics
    comparison = statistics.compare_with_population(marketplace.get_ring_indices(RING), 8)
    assert comparison["trait"].str.contains("rating|rated").any()


def test_population_does_not_differ_from_itself(marketplace):
    accounts = np.arange(len(marketplace.dataset.accounts))
    assert marketplace.study.feature_statistics.compare_with_population(accounts).empty


def test_most_similar_accounts_are_in_the_same_ring(marketplace):
    ring = marketplace.get_ring_indices(RING)
    similar_accounts = marketplace.study.feature_statistics.find_most_similar(ring[0], 10)
    assert np.isin(similar_accounts, ring).mean() >= 0.8
