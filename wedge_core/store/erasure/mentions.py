"""Find mentions of an id in other accounts' text, and replace the unambiguous ones."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Literal

import pandas as pd

from wedge_core.data.event_matching import ERASURE_PLACEHOLDER

IdType = Literal["account", "item"]

_MIN_UNIQUE_LENGTH = 8
# A short number or a word is a mention only as a whole token: not in A12, 12.50 or 10:12.
_WHOLE_TOKEN_TEMPLATE = r"(?<![^\W_])(?<!\d[.,:/-])(?:{})(?![^\W_])(?![.,:/-]\d)"
# A longer id is a mention wherever it is not part of a longer number.
_NOT_IN_NUMBER_TEMPLATE = r"(?!(?<=\d)\d)(?:{})(?!(?<=\d)\d)"
# Context in which a match may be part of another identifier, as `ann` is in jo.ann@example.org.
# A hyphen and a plain word, as in `ID-ring`, are not such a context.
_JOINED_BEFORE = re.compile(r"\w[.@+_-]?$", re.ASCII)
_JOINED_AFTER = re.compile(r"[.@+]?\w|-\w*[\d@_]|-[A-Za-z]+[.@+_-]\w", re.ASCII)


def is_distinctive(account: str) -> bool:
    """Whether text equal to `account` must refer to it, unlike a number or a plain word."""
    is_mixed = any(map(str.isalpha, account)) and any(map(str.isdecimal, account))
    return "@" in account or (is_mixed and len(account) >= 4)


def is_globally_unique(account: str) -> bool:
    """Whether this id means the same account in unrelated datasets."""
    return is_distinctive(account) and len(account) >= _MIN_UNIQUE_LENGTH


class MentionScrubber:
    """Replaces mentions of `account`, in any letter case, and counts them by location.

    A location is a column's name, or a kind of text such as "notes".

    Args:
        known_ids: The dataset's ids. One that contains `account` is not a mention of it.
        is_enabled: Whether to replace the certain mentions, or only to count them.
        forced_locations: Where to replace the uncertain mentions too.

    Attributes:
        erased_counts: Per location, the cells or texts that were changed.
        remaining_counts: Per location, those that still have a possible mention.
    """

    def __init__(
        self,
        account: str,
        known_ids: Iterable[pd.Index],
        is_enabled: bool = True,
        forced_locations: Collection[str] = (),
    ) -> None:
        self.account = account
        self._is_unambiguous = is_enabled and is_distinctive(account)
        self.forced_locations = set(forced_locations) if is_enabled else set()
        self.erased_counts: Counter[str] = Counter()
        self.remaining_counts: Counter[str] = Counter()
        own_pattern = rf"(?P<own>(?i:{re.escape(account)}))"
        is_long = is_distinctive(account) or len(account) >= _MIN_UNIQUE_LENGTH
        template = _NOT_IN_NUMBER_TEMPLATE if is_long else _WHOLE_TOKEN_TEMPLATE
        mention = re.compile(template.format(own_pattern))
        other_ids = {
            other_id
            for ids in known_ids
            for other_id in ids[self._find_candidates(ids)].tolist()
            if other_id != account and mention.search(other_id)
        }
        self._lowercase_other_ids = {other_id.lower() for other_id in other_ids}
        patterns = [*map(re.escape, sorted(other_ids, key=len, reverse=True)), own_pattern]
        self._pattern = re.compile(template.format("|".join(patterns)))

    def scrub_text(self, text: str, location: str, weight: int = 1) -> str:
        """Return `text` with its mentions replaced, counting it `weight` times."""
        has_remaining = False

        def replace_mention(match: re.Match[str]) -> str:
            nonlocal has_remaining
            if not match["own"]:
                return match[0]
            is_joined = _JOINED_BEFORE.search(text[max(0, match.start() - 2) : match.start()])
            is_joined = is_joined or _JOINED_AFTER.match(text, match.end())
            if location in self.forced_locations or (self._is_unambiguous and not is_joined):
                return ERASURE_PLACEHOLDER
            has_remaining = True
            return match[0]

        scrubbed = self._pattern.sub(replace_mention, text)
        self.erased_counts += Counter({location: weight * (scrubbed != text)})
        self.remaining_counts += Counter({location: weight * has_remaining})
        return scrubbed

    def scrub_cells(self, cells: pd.Series, location: str, is_lowercase: bool) -> pd.Series:
        """`scrub_text` for a column; `is_lowercase` is true if the import lowercased it."""
        is_candidate = self._find_candidates(cells)
        if not is_candidate.any():
            return cells
        replacements = {}
        for text, count in cells[is_candidate].value_counts().items():
            if (
                is_lowercase
                and text in self._lowercase_other_ids
                and location not in self.forced_locations
            ):
                self.remaining_counts += Counter({location: count * (text == self.account.lower())})
                replacements[text] = text
            else:
                replacements[text] = self.scrub_text(text, location, count)
        return cells.mask(is_candidate, cells[is_candidate].map(replacements).astype("str"))

    def has_mention(self, text: str) -> bool:
        return any(match["own"] for match in self._pattern.finditer(text))

    def _find_candidates(self, texts: pd.Series | pd.Index) -> pd.Series:
        return texts.str.lower().str.contains(self.account.lower(), regex=False)
