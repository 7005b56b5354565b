"""The sign-ins that have been ended. A copy of their cookie must stay void after a restart."""

import logging
from pathlib import Path

_logger = logging.getLogger(__name__)


class SignOutRegistry:
    """One empty file in `directory` for each ended sign-in, so that no check needs the database."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._sign_in_ids: set[str] = set()

    def __contains__(self, sign_in_id: str) -> bool:
        return sign_in_id in self._sign_in_ids or (self._directory / sign_in_id).exists()

    def add_sign_in(self, sign_in_id: str) -> None:
        """`sign_in_id` is a digest. If it cannot be written, it is void until the next restart."""
        self._sign_in_ids.add(sign_in_id)
        try:
            self._directory.mkdir(mode=0o700, exist_ok=True)
            (self._directory / sign_in_id).touch()
        except OSError:
            _logger.exception("Cannot record a sign-out in %s", self._directory)
