import numpy as np

from tests.support.review import get_top_ids
from wedge_core.data.labels import Group
from wedge_core.evidence import palette
from wedge_core.review.networks import build_network


def test_verdict_color_overrides_intensity(prepared_project):
    prepared_project.labelling.give_verdicts({prepared_project.dataset.accounts[0]: "cleared"})
    network = build_network(
        prepared_project.desk(), np.arange(3), intensities=np.array([1.0, 0.0, 1.0])
    )
    assert network.nodes["verdict"].tolist() == ["cleared", "", ""]
    assert network.nodes["color"].tolist() == [
        palette.VERDICT_COLORS["cleared"],
        palette.HEAT_RAMP[0],
        palette.HEAT_RAMP[-1],
    ]


def test_cleared_account_is_not_critical(prepared_project):
    prepared_project.labelling.add_groups([Group("g", tuple(get_top_ids(prepared_project, 5)))])
    prepared_project.train()
    indices = prepared_project.desk().ranked.critical_indices[:1]
    assert build_network(prepared_project.desk(), indices).nodes["critical"].all()
    prepared_project.labelling.give_verdicts(
        {prepared_project.dataset.accounts[indices[0]]: "cleared"}
    )
    assert not build_network(prepared_project.desk(), indices).nodes["critical"].any()
