"""Messages that may contain users' text, which most Streamlit elements would parse as Markdown."""

import re
from collections.abc import Mapping

import streamlit as st

_PLAIN_WORD = re.compile(r"""(?i)(?!.*(--|www\.))[\w'"“”(),.;?!%/+-]+:?""")
_QUOTED_TEXT_OR_FLAG = re.compile(
    r"""(?<!\w)(['"])(?:\\.|(?!\1)[^\\\n])*\1"""
    r"|(?<![^\s(])--(?P<flag>[a-z]+(?:-[a-z]+)*)"
    r"(?: [^().=]+(?P<option>\.\w+)[^()=]*=[^\s)]*)?(?=[.,;)]*(?:\s|$))"
)


def render_error(message: str, key: str = "") -> None:
    """`key` must be unique among the errors of one render."""
    st.container(key=f"problem-{key}").text(message)


def render_notice(message: str, key: str = "") -> None:
    """`key` must be unique among the notices of one render."""
    st.container(key=f"notice-{key}").text(message)


def to_code_span(text: str) -> str:
    """Return `text` as a Markdown code span, for parameters that accept only Markdown."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {' '.join(text.split())} {fence}"


def escape_markdown(text: str) -> str:
    """Return Markdown that displays `text` literally, for prose such as a radio button's label.

    Backslashes do not stop Streamlit from converting addresses, emoji codes and arrows, so a word
    that could be one becomes a code span.
    """
    return " ".join(
        re.sub(r"[!-/:-@_]", r"\\\g<0>", word)
        if _PLAIN_WORD.fullmatch(word)
        else to_code_span(word)
        for word in text.split()
    )


def replace_flags(message: str, replacements: Mapping[str, str]) -> str:
    """Replace the command-line flags in `message`.

    Messages quote users' text with `repr`, and quoted text is left unchanged.

    Args:
        replacements: The text for each flag, by its name without the leading dashes. That for
            `--flag TABLE.OPTION=VALUE` is under `flag.OPTION`.
    """

    def get_replacement(match: re.Match[str]) -> str:
        return replacements.get(f"{match['flag']}{match['option'] or ''}", match[0])

    return _QUOTED_TEXT_OR_FLAG.sub(get_replacement, message)
