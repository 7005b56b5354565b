import json
import subprocess
import sys

import numpy as np
import pytest

from tests.support.samples import load_inline_study
from wedge_core.evidence import palette
from wedge_core.review.networks import build_network
from wedge_core.ui.network.payload import build_network_payload
from wedge_core.workspace.snapshot import ReviewSnapshot

MARKUP = "<a href=x>"
ROWS = f"{MARKUP},b,100 / b,{MARKUP},25 / b,c,25 / c,d,25"


def build_payload(kind="transactions", **options):
    """Return the payload for the first three nodes, of which the first is the subject."""
    snapshot = ReviewSnapshot.from_result(load_inline_study(ROWS, kind=kind).train())
    network = build_network(snapshot, np.arange(3))
    payload = build_network_payload(snapshot.dataset, network, "key", np.array([0]), **options)
    return json.loads(json.dumps(payload))


@pytest.fixture(scope="module")
def payload():
    return build_payload(highlighted_edges=frozenset({(1, 2)}))


def test_user_text_is_not_in_fields_that_vis_network_renders(payload):
    node = payload["nodes"][0]
    assert [field for field, value in node.items() if MARKUP in str(value)] == ["name"]
    assert "title" not in node


def test_opposite_edges_are_kept_with_widths_by_amount(payload):
    widths = {(edge["from"], edge["to"]): edge["width"] for edge in payload["edges"]}
    assert widths == pytest.approx({(0, 1): 4.8, (1, 0): 2.8, (1, 2): 2.8})


def test_only_highlighted_edges_have_the_accent_color(payload):
    edges = [edge for edge in payload["edges"] if edge["color"]["color"] == palette.ACCENT]
    assert [(edge["from"], edge["to"]) for edge in edges] == [(1, 2)]


def test_node_description_counts_hidden_neighbors(payload):
    assert payload["nodes"][2]["description"].endswith("1 neighbour hidden")


@pytest.mark.slow
def test_only_transactions_have_arrows(payload):
    assert all(edge["arrows"] for edge in payload["edges"])
    assert not any(edge["arrows"] for edge in build_payload("graph")["edges"])


@pytest.mark.slow
def test_pyvis_is_not_imported_with_the_module():
    code = "import sys, wedge_core.ui.network.payload; sys.exit('pyvis' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
