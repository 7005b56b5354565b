"""Short-lived signed tokens, which carry a script run's identity to the routes.

A custom route has no `st.user`, so the script signs what it knows and the browser presents that.
"""

import secrets
from typing import NamedTuple

from itsdangerous import BadData, URLSafeTimedSerializer

from wedge_core.errors import WedgeError

TOKEN_LIFETIME_SECONDS = 600


class AuthenticationError(WedgeError):
    """The request's token is missing, forged, expired or revoked."""


class TokenClaims(NamedTuple):
    """The identity of one browser tab.

    Attributes:
        tab_id: The `TabState.id` of the tab.
        user_name: None for the workspace's owner on a server that needs no sign-in.
        sign_in_id: Shared by all tabs of one sign-in; None without a sign-in.
    """

    tab_id: str
    user_name: str | None = None
    sign_in_id: str | None = None


class TokenSigner:
    """Signs with a key that lasts as long as the process, so a restart voids every token."""

    def __init__(self, lifetime_seconds: float = TOKEN_LIFETIME_SECONDS) -> None:
        self.lifetime_seconds = lifetime_seconds
        self._serializer = URLSafeTimedSerializer(secrets.token_bytes())

    def create_token(self, claims: TokenClaims) -> str:
        return self._serializer.dumps(claims)

    def verify_token(self, token: str) -> TokenClaims:
        try:
            return TokenClaims(*self._serializer.loads(token, max_age=int(self.lifetime_seconds)))
        except BadData as error:
            raise AuthenticationError("The token is invalid or has expired.") from error
