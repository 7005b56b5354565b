"""`wedge suggest` and `wedge map`."""

import pandas as pd
import pytest

from tests.support.commands import run_wedge, write_csv

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("sample_files")]


def test_suggestions_are_groups_for_rank_and_a_verdict_overrides_them(fake_ranker):
    run_wedge("suggest events.csv --out suggested.csv")
    suggested = pd.read_csv("suggested.csv")
    assert list(suggested) == ["group", "id", "detector", "evidence"]
    write_csv("verdicts.csv", f"id,verdict / {suggested['id'][0]},cleared")
    run_wedge("rank events.csv --groups suggested.csv --verdicts verdicts.csv --out scores.parquet")
    assert pd.read_parquet("scores.parquet")["id"].iloc[-1] == suggested["id"][0]


@pytest.mark.parametrize("options", ["--detector lockinfer", "--loss wedge --groups groups.csv"])
def test_map_writes_points_and_embeddings(options, short_ranker):
    run_wedge(f"map events.csv {options} --out map.csv --embeddings embeddings.parquet")
    points = pd.read_csv("map.csv")
    assert (list(points), len(points), points["x"].max()) == (["id", "x", "y"], 1500, 1)
    assert pd.read_parquet("embeddings.parquet").filter(regex=r"^e\d").std().max() > 0
