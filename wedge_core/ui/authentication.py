"""The identity of the user at the browser, and the pages for users who are not admitted."""

import hashlib
import json
from urllib.parse import quote

import streamlit as st

from wedge_core.ui.server.security import is_local_request, is_sign_in_configured
from wedge_core.ui.server.tokens import TokenClaims
from wedge_core.ui.tab_state import TabState

_EXAMPLE_SETTINGS = """[auth]
redirect_uri = "https://wedge.example.org/oauth2callback"
cookie_secret = "a long random string"
client_kwargs = { prompt = "login" }
client_id = "from your provider"
client_secret = "from your provider"
server_metadata_url = "https://provider.example.org/.well-known/openid-configuration"
"""


def is_sign_in_required() -> bool:
    return not is_local_request(st.context.headers)


def identify_user(tab: TabState) -> TokenClaims | None:
    """Return the identity of `tab`, or None if it requires a sign-in and has none."""
    if not is_sign_in_required():
        return TokenClaims(tab.id)
    if not is_sign_in_configured() or not st.user.get("is_logged_in"):
        return None
    sign_in_id = _compute_sign_in_id()
    if tab.server.is_revoked(sign_in_id):
        return None
    return TokenClaims(tab.id, _get_user_name(), sign_in_id)


def render_sign_out_button(tab: TabState) -> None:
    def sign_out() -> None:
        sign_in_id = _compute_sign_in_id()
        try:
            st.logout()
        finally:
            tab.server.revoke_sign_in(sign_in_id)

    st.button("Sign out", on_click=sign_out)


def render_access_denied(tab: TabState) -> None:
    """Explain what is missing: the server's settings, a sign-in or a role."""
    claims = identify_user(tab)
    with st.container(width=720):
        if not is_sign_in_configured():
            st.header("Sign-in is not set up")
            st.markdown(
                "This server can be reached by others, so it shows no data until people sign in "
                "with OpenID Connect. Register Wedge with your provider, put this in "
                "`.streamlit/secrets.toml`, and restart:"
            )
            st.code(_EXAMPLE_SETTINGS, "toml")
            st.markdown("Then run `wedge role you@example.org admin`. See `docs/teams.md`.")
        elif claims is None:
            st.header("Sign in to Wedge")
            st.button("Sign in", type="primary", on_click=st.login)
        else:
            st.header("You have no role yet")
            st.text(f"Ask an admin to give {claims.user_name} a role, and then reload this page.")
            render_sign_out_button(tab)


def _get_user_name() -> str:
    """Use the e-mail address only if the provider verified it: anyone can enter another's."""
    if st.user.get("email") and str(st.user.get("email_verified")).lower() == "true":
        return str(st.user["email"])
    return "sub:" + quote(str(st.user["sub"]), safe="|")


def _compute_sign_in_id() -> str:
    """Hash the ID token's claims, whose nonce and time of issue differ for each sign-in."""
    claims = json.dumps(st.user.to_dict(), sort_keys=True, default=str)
    return hashlib.sha256(claims.encode()).hexdigest()
