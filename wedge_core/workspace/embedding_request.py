"""Identify an embedding by its configuration and the labels or run that it depends on."""

import hashlib
import json
from dataclasses import dataclass, field

from wedge_core.embeddings.config import EmbeddingConfig
from wedge_core.store.codecs import encode_embedding_config

ARTIFACT_PREFIX = "map-"


@dataclass(frozen=True)
class EmbeddingRequest:
    """The inputs of one embedding of one dataset version.

    Attributes:
        groups: The account indices of the pseudo-label groups, if `config.detector` is "groups".
        run_number: The run whose ranker gives the vectors, if `config.loss` is "wedge".
        revision: The event log revision that `groups` were taken from.
    """

    config: EmbeddingConfig
    groups: tuple[tuple[int, ...], ...] = ()
    run_number: int | None = None
    revision: int = field(default=0, compare=False)

    @property
    def name(self) -> str:
        """The name of the cached artifact."""
        inputs = [encode_embedding_config(self.config), self.groups, self.run_number]
        digest = hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()
        return ARTIFACT_PREFIX + digest[:16]

    @property
    def job_key(self) -> str:
        return f"embedding:{self.name}"

    def __str__(self) -> str:
        return f"{self.config} · run {self.run_number}" if self.run_number else str(self.config)


DEFAULT_EMBEDDING = EmbeddingRequest(EmbeddingConfig())
