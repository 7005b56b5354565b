"""The examples in the docs run, and so do those of the first release, frozen in `stored/`."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.commands import run_wedge

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("short_ranker")]

ROOT = Path(__file__).parents[2]
CURRENT_DOCUMENTS = [
    ROOT / "README.md",
    *(ROOT / f"docs/{name}.md" for name in ("shell", "python", "teams", "tutorial")),
]
FROZEN_DOCUMENTS = sorted(ROOT.glob("tests/stored/first-examples/*.txt"))


def extract_examples(document):
    blocks = re.findall(r"```(sh|python)\n(.*?)```", document.read_text(), re.DOTALL)
    return tuple((language, code) for language, code in blocks if "wedge" in code)


def run_in_shell(line):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(["sh", "-ec", line], env=os.environ | {"PATH": path}, check=True)


def run_in_process(language, code):
    """Avoid importing the libraries for each line. Only other programs get a subprocess."""
    if language == "python":
        exec(code, {"__name__": "__main__"})
        return
    for line in code.replace("\\\n", " ").splitlines():
        if not (match := re.fullmatch(r"(?:(\w+)=(\S+) )?wedge ([^|<>&;$]*)", line)):
            run_in_shell(line)
            continue
        variable, value, arguments = match.groups()
        with pytest.MonkeyPatch.context() as patch:
            if variable:
                patch.setenv(variable, value)
            run_wedge(shlex.join(shlex.split(arguments, comments=True)))


def is_covered_by(document, other_document):
    """Whether `other_document` runs all example lines of `document`, in the same order."""
    lines, other_lines = (
        (line for _, code in extract_examples(path) for line in code.splitlines())
        for path in (document, other_document)
    )
    return all(line in other_lines for line in lines)  # `in` consumes the generator.


DOCUMENTS = CURRENT_DOCUMENTS + [
    frozen
    for frozen in FROZEN_DOCUMENTS
    if not any(is_covered_by(frozen, current) for current in CURRENT_DOCUMENTS)
]


@pytest.mark.parametrize("document", DOCUMENTS, ids=lambda path: path.name)
def test_documented_examples_run(document, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = extract_examples(document)
    assert examples
    for language, code in examples:
        run_in_process(language, code)


def test_command_is_installed(capfd):
    run_in_shell("wedge --help")
    assert "Start here" in capfd.readouterr().out
