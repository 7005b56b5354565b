"""The checks of a request's origin and token, and the rule for when sign-in is required."""

import ipaddress
import os
from collections.abc import Mapping
from urllib.parse import urlsplit

import streamlit as st

from wedge_core.errors import PermissionDeniedError
from wedge_core.ui.server.state import ServerState
from wedge_core.ui.server.tokens import AuthenticationError, TokenClaims

_PROXY_HEADERS = (
    "forwarded",
    "x-forwarded-for",
    "x-forwarded-host",
    "x-forwarded-proto",
    "x-real-ip",
)


def is_sign_in_configured() -> bool:
    return st.secrets.load_if_toml_exists() and "auth" in st.secrets


def is_local_request(headers: Mapping[str, str]) -> bool:
    """Whether only this machine can reach the server, which is the one case without sign-in.

    A request with a proxy's headers is not local, even if no setting mentions the proxy.
    """
    hostnames = (
        st.get_option("server.address"),
        st.get_option("browser.serverAddress"),
        urlsplit(f"//{headers.get('host', '')}").hostname,
    )
    return (
        not get_public_url()
        and not is_sign_in_configured()
        and all(map(_is_loopback, hostnames))
        and not any(header in headers for header in _PROXY_HEADERS)
    )


def require_same_origin(headers: Mapping[str, str]) -> None:
    """Refuse a request unless a page of this server sent it."""
    origin = headers.get("origin", "")
    configured_urls = [get_public_url(), *st.get_option("server.corsAllowedOrigins")]
    allowed_hosts = {headers.get("host"), *(urlsplit(url).netloc for url in configured_urls)}
    origin_host = origin.partition("://")[2]
    if not origin_host or origin_host not in allowed_hosts:
        raise PermissionDeniedError(
            f"Origin {origin!r} is not this server's. Behind a proxy, set WEDGE_PUBLIC_URL."
        )


def authenticate_token(state: ServerState, headers: Mapping[str, str], token: str) -> TokenClaims:
    """Return the claims of `token`, or raise `AuthenticationError`. No role is checked."""
    claims = state.signer.verify_token(token)
    state.require_signed_in(claims)
    if claims.user_name is None and not is_local_request(headers):
        raise AuthenticationError("Sign in first.")
    return claims


def get_public_url() -> str:
    return os.environ.get("WEDGE_PUBLIC_URL", "").strip().rstrip("/")


def _is_loopback(hostname: str | None) -> bool:
    try:
        return hostname == "localhost" or ipaddress.ip_address(hostname or "").is_loopback
    except ValueError:
        return False
