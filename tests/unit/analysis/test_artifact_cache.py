import json
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest

from wedge_core.analysis.artifact_cache import ArtifactCache


@dataclass
class TextArtifact:
    text: str

    def save(self, directory):
        (directory / "text.json").write_text(json.dumps(self.text))

    @classmethod
    def load(cls, directory):
        return cls(json.loads((directory / "text.json").read_text()))


def get_text(directory, text, name="a"):
    artifact = ArtifactCache(directory).get_or_compute(
        name, TextArtifact, lambda: TextArtifact(text)
    )
    return artifact.text


def test_concurrent_caches_agree_on_one_artifact(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(get_text, [tmp_path] * 4, "wxyz"))) == 1


def test_damaged_artifact_is_computed_again(tmp_path):
    get_text(tmp_path, "first")
    (tmp_path / "a" / "text.json").write_text("")
    assert get_text(tmp_path, "second") == "second"


def test_get_if_ready_does_not_compute(tmp_path):
    cache = ArtifactCache(tmp_path)
    assert cache.get_if_ready("a", TextArtifact) is None
    get_text(tmp_path, "first")
    assert cache.get_if_ready("a", TextArtifact) == TextArtifact("first")


def test_interrupted_build_resumes_in_its_work_directory(tmp_path):
    def build(work_directory):
        output_directory = work_directory / "output"
        if not output_directory.exists():
            output_directory.mkdir()
            TextArtifact("first attempt").save(output_directory)
            raise InterruptedError
        return output_directory

    cache = ArtifactCache(tmp_path)
    with pytest.raises(ValueError, match="could not save"):
        cache.get_or_build("a", TextArtifact.load, build)
    assert not cache.has_artifact("a")
    assert cache.get_or_build("a", TextArtifact.load, build).text == "first attempt"


def test_eviction_keeps_the_newest_and_the_pinned(tmp_path):
    for time, name in enumerate(["other", "map-1", "map-2", "map-3"]):
        get_text(tmp_path, "", name)
        os.utime(tmp_path / name, (time, time))
    ArtifactCache(tmp_path).evict_oldest("map-", 1, ["map-1"])
    assert {path.name for path in tmp_path.glob("*/")} == {"other", "map-1", "map-3"}


def test_eviction_keeps_recent_artifacts(tmp_path):
    for name in ("map-1", "map-2"):
        get_text(tmp_path, "", name)
    ArtifactCache(tmp_path).evict_oldest("map-", 1, [])
    assert len(list(tmp_path.glob("*/"))) == 2
