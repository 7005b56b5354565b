"""Idempotency keys: the event log revision that each recent command created."""

import hashlib
import json
import time
from dataclasses import dataclass

import sqlalchemy as sa

from wedge_core.store.schema import idempotency_keys

RETENTION_SECONDS = 7 * 86_400


@dataclass(frozen=True)
class IdempotencyKey:
    """A client's key for one command, scoped to a dataset and an author.

    Only a hash of `author` and `key` is stored, so an erasure has nothing to remove.
    """

    dataset_id: int
    author: str
    key: str

    def find_row(self, connection: sa.Connection) -> sa.Row | None:
        """Return the stored row, whose `revision` is None if the command changed nothing."""
        query = idempotency_keys.select().filter_by(dataset=self.dataset_id, digest=self._digest)
        return connection.execute(query).first()

    def store_revision(self, connection: sa.Connection, revision: int | None) -> None:
        """Store the key with its command's `revision`, and delete all expired keys."""
        now = time.time()
        is_expired = idempotency_keys.c.time < now - RETENTION_SECONDS
        connection.execute(idempotency_keys.delete().where(is_expired))
        connection.execute(
            idempotency_keys.insert(),
            {"dataset": self.dataset_id, "digest": self._digest, "revision": revision, "time": now},
        )

    @property
    def _digest(self) -> str:
        return hashlib.sha256(json.dumps([self.author, self.key]).encode()).hexdigest()[:32]
