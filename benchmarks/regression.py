"""Check that the working tree gives exactly the outputs of an earlier commit, on both samples.

Training and the map differ slightly between processors, so both sides are computed on this
machine. Only documented names are used, which lets this file run against any release.
"""

import argparse
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).parents[1]
_EXPLAINED_COUNT = 50


def record_outputs(output_directory: Path) -> None:
    """Write each sample's rankings, attention, suggestions and map as Parquet files."""
    import wedge_core
    from wedge_core.data.samples import marketplace, payments

    for name, generate_sample in (("marketplace", marketplace), ("payments", payments)):
        sample = generate_sample()
        study = wedge_core.load(sample.events, sample.accounts)
        run = study.train(sample.groups(), device="cpu")
        first_id, second_id = run.scores()["id"][:2]
        verdict_run = study.train(
            sample.groups(), verdicts={first_id: "fraud", second_id: "cleared"}, device="cpu"
        )
        tables = {
            "unsupervised": study.train().scores(explained=_EXPLAINED_COUNT),
            "ranking": run.scores(explained=_EXPLAINED_COUNT),
            "ranking-with-verdicts": verdict_run.scores(),
            "attention": run.attention(),
            "suggestions": study.suggest(),
            "map": study.map(device="cpu"),
        }
        for kind, table in tables.items():
            table.to_parquet(output_directory / f"{name}-{kind}.parquet")


def find_differences(expected_directory: Path, actual_directory: Path) -> list[str]:
    """Return the names of the recorded tables that are not identical in both directories."""
    return [
        file.stem
        for file in sorted(expected_directory.glob("*.parquet"))
        if not pd.read_parquet(file).equals(pd.read_parquet(actual_directory / file.name))
    ]


def _record_source_tree(source_directory: Path, output_directory: Path) -> None:
    """Run `record_outputs` in a process that imports `wedge_core` from `source_directory`."""
    output_directory.mkdir()
    environment = os.environ | {"PYTHONPATH": str(source_directory)}
    command = [sys.executable, "-P", __file__, "--record", str(output_directory)]
    subprocess.run(command, env=environment, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("revision", nargs="?", default="HEAD", help="the commit to compare with")
    parser.add_argument("--record", type=Path, metavar="DIRECTORY", help="only write the outputs")
    arguments = parser.parse_args()
    if arguments.record:
        record_outputs(arguments.record)
        return
    with tempfile.TemporaryDirectory() as temporary_directory:
        archive, source, expected, actual = (
            Path(temporary_directory, name)
            for name in ("source.tar", "source", "expected", "actual")
        )
        command = ["git", "archive", f"--output={archive}", arguments.revision, "wedge_core"]
        subprocess.run(command, cwd=ROOT, check=True)
        with tarfile.open(archive) as files:
            files.extractall(source, filter="data")
        _record_source_tree(source, expected)
        _record_source_tree(ROOT, actual)
        if differences := find_differences(expected, actual):
            raise SystemExit(f"Different from {arguments.revision}: {', '.join(differences)}.")
        print(f"All {len(list(expected.iterdir()))} tables equal those of {arguments.revision}.")


if __name__ == "__main__":
    main()
