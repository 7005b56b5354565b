"""Commands that compute embeddings and select the one that the map shows."""

from collections.abc import Iterable

from wedge_core.store.records import EmbeddingSelection
from wedge_core.workspace.embedding_request import EmbeddingRequest
from wedge_core.workspace.embeddings import schedule_embedding
from wedge_core.workspace.permissions import require_role
from wedge_core.workspace.services.base import ProjectService


class EmbeddingService(ProjectService):
    @require_role("analyst")
    def start_embeddings(self, requests: Iterable[EmbeddingRequest]) -> None:
        """Submit one job for each request that is not cached, active or failed."""
        for request in requests:
            schedule_embedding(self._context, request)

    @require_role("analyst")
    def select_embedding(self, request: EmbeddingRequest) -> None:
        """Make `request` the team's map, on this version of the data and on later ones."""
        context = self._context
        selection = EmbeddingSelection(request.config, request.revision, request.run_number)
        context.catalog.set_embedding(context.dataset_id, selection, self.user.name)
        schedule_embedding(context, request)
