"""Properties of the default model that only a new process shows."""

import json
import os
import subprocess
import sys

import pytest

from tests.support.commands import run_wedge
from wedge_core.data.samples import SAMPLES

pytestmark = pytest.mark.slow

RANK_COMMAND = "rank events.csv --groups groups.csv --device cpu --no-quality --out"
SCRIPT = f"""
import json, sys
import wedge_core.evaluation.quality, wedge_core.models.codecs, wedge_core.models.unsupervised
modules = {{"interface": list(sys.modules)}}
import pandas
wedge_core.rank(pandas.DataFrame({{"from": ["a", "b"], "to": ["b", "c"]}}), [["a"]])
from wedge_core.cli.main import main
main("{RANK_COMMAND} subprocess.csv".split(), standalone_mode=False)
import wedge_core.embeddings.layout, wedge_core.embeddings.training
with open("modules.json", "w") as file:
    json.dump(modules | {{"training": list(sys.modules)}}, file)
"""


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("ranking")
    SAMPLES["payments"](2400).write_csv_files(directory)
    hash_seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    environment = os.environ | {"PYTHONHASHSEED": hash_seed}
    subprocess.run([sys.executable, "-c", SCRIPT], cwd=directory, env=environment, check=True)
    return directory


def test_scores_do_not_depend_on_the_process_or_hash_seed(output_directory, monkeypatch):
    monkeypatch.chdir(output_directory)
    output = run_wedge(f"{RANK_COMMAND} here.csv").output
    assert "Trained on the CPU" in output
    expected = (output_directory / "here.csv").read_bytes()
    assert (output_directory / "subprocess.csv").read_bytes() == expected


@pytest.mark.parametrize(
    ("stage", "module"),
    [("interface", "torch"), ("training", "torch_geometric"), ("training", "torch._dynamo")],
)
def test_slow_module_is_not_imported(output_directory, stage, module):
    modules = json.loads((output_directory / "modules.json").read_text())
    assert module not in modules[stage]
