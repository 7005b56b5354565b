"""What a column's name says about the party that it identifies."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from wedge_core.data.column_names import (
    CODE_WORDS,
    INSTITUTION_WORDS,
    ITEM_WORDS,
    MERCHANT_WORDS,
    RECEIVER_WORDS,
    SENDER_WORDS,
    TEXT_WORDS,
    split_words,
)

type Role = Literal["source", "target"]

ACCOUNT_NUMBER_WORDS = {"account", "acct", "acc", "accountno", "konto", "kontonummer", "iban"}
ACCOUNT_NUMBER_WORDS |= {"compte", "cuenta", "账号"}
_PERSON_WORDS = {
    "reviewer", "user", "customer", "cust", "author", "member", "buyer", "rater", "cardholder",
    "client", "username", "holder", "applicant",
}  # fmt: skip
_CARD_WORDS = {"card", "cc", "pan"}
_COUNTERPARTY_WORDS = {"counterparty", "counter", "contra", "partner", "other", "gegenkonto"}
_KEY_WORDS = {"id", "number", "no", "nr", "num", "key", "uuid", "hash", "token", "ref"}
# The words that may accompany a party's noun in the name of its id.
_ID_WORDS = _KEY_WORDS | ACCOUNT_NUMBER_WORDS | _PERSON_WORDS | _CARD_WORDS
_ID_WORDS |= {
    "name",
    "address",
    "addr",
    "email",
    "wallet",
    "phone",
    "node",
    "party",
    "ip",
    "e",
    "mail",
}
# A column with one of these describes a party or an event, and does not identify a party.
_ATTRIBUTE_WORDS = {*TEXT_WORDS, *CODE_WORDS} - {"review"} | {
    "status", "state", "city", "region", "currency", "balance", "reference", "method",
    "format", "age", "weight", "count", "quantity", "qty", "fee", "descriptor", "details", "gender",
    "lat", "long", "latitude", "longitude", "domain", "emaildomain", "zone", "brand", "limit",
}  # fmt: skip
_SHARED_NOUNS = (
    dict.fromkeys(_CARD_WORDS, "card")
    | dict.fromkeys(["device", "fingerprint", "imei", "cookie"], "device")
    | dict.fromkeys(["address", "addr", "street", "ip"], "location")
    | dict.fromkeys(["phone", "mobile", "msisdn", "telephone"], "phone")
    | dict.fromkeys(["email", "mail"], "e-mail")
    | dict.fromkeys(["ssn", "passport"], "identifier")
)
_KNOWN_WORDS = {*SENDER_WORDS, *RECEIVER_WORDS, *ITEM_WORDS, *MERCHANT_WORDS, *_ID_WORDS}
_KNOWN_WORDS |= _COUNTERPARTY_WORDS
_REPEATED_NAME = re.compile(r"(.*?)(?: \(\d+\)|\.\d+)?")


@dataclass(frozen=True)
class EndpointName:
    """The words of a column's name.

    Attributes:
        role: The end of an event that the name refers to, if it says so.
        is_directed: Whether it says "from" or "to", rather than "account" or "counterparty".
    """

    words: frozenset[str]
    role: Role | None
    is_directed: bool

    @property
    def is_attribute(self) -> bool:
        return bool(self.words & _ATTRIBUTE_WORDS)

    @property
    def is_item(self) -> bool:
        return not self.words.isdisjoint(ITEM_WORDS)

    @property
    def is_merchant(self) -> bool:
        return not self.words.isdisjoint(MERCHANT_WORDS)

    @property
    def shared_noun(self) -> str:
        """The kind of value that several customers can share, such as "device"; or ""."""
        if self.role or self.is_item or self.is_merchant or self.is_attribute:
            return ""
        return min((_SHARED_NOUNS[word] for word in self.words & _SHARED_NOUNS.keys()), default="")

    @property
    def nouns(self) -> frozenset[str]:
        """The words that do not name an end: "account" in `from_account`."""
        return self.words - {*SENDER_WORDS, *RECEIVER_WORDS, "debit", "credit"}

    def score_role(self, role: Role, prefers_merchants: bool) -> float:
        """Return how well the name fits `role`: 1 for `sender`, 0 if it says nothing."""
        if self.role not in (None, role):
            return -1
        if self.role:
            # Alone, these also name places, channels and labels.
            score = 0.75 if self.words <= {"origin", "destination", "source", "target"} else 1.0
        elif role == "source":
            score = self._score_actor()
        elif self.is_merchant or self.is_item:
            is_preferred = self.is_merchant if prefers_merchants else not self.is_merchant
            score = (0.9 if is_preferred else 0.7) - 0.15 * ("terminal" in self.words)
        else:
            score = -0.1 if self.shared_noun else -0.3 * bool(self._score_actor())
        if self.is_attribute:
            return 0.2 * score - 0.4
        if score <= 0:
            return score
        if not self.words <= _KNOWN_WORDS | {"debit", "credit"}:
            score *= 0.6
        is_key = bool(self.words & (_KEY_WORDS | ACCOUNT_NUMBER_WORDS))
        return score + 0.05 * is_key - 0.2 * bool(self.words & {"name", "email", "phone", "ip"})

    def _score_actor(self) -> float:
        if self.is_item or self.is_merchant:
            return -0.3
        for words, score in (
            (_PERSON_WORDS, 0.9),
            ({*ACCOUNT_NUMBER_WORDS, "wallet"}, 0.7),
            (_CARD_WORDS, 0.5),
        ):
            if self.words & words:
                return score
        return -0.1 if self.shared_noun else 0


def parse_endpoint_names(column_names: Sequence[str]) -> dict[str, EndpointName]:
    """Parse all names of a table, in its order.

    A name that occurs twice takes its end from the column before it, as in
    `From Bank, Account, To Bank, Account`.
    """
    base_names = [match[1] for name in column_names if (match := _REPEATED_NAME.fullmatch(name))]
    names: dict[str, EndpointName] = {}
    previous = None
    for column_name, base_name in zip(column_names, base_names, strict=False):
        name = _parse_name(column_name)
        if previous and previous.role and not name.role and base_names.count(base_name) > 1:
            name = EndpointName(name.words, previous.role, previous.is_directed)
        names[column_name] = previous = name
    return names


def _parse_name(column_name: str) -> EndpointName:
    words = frozenset(part for word in split_words(column_name) for part in _split_compound(word))
    names_account = bool(words & (ACCOUNT_NUMBER_WORDS | INSTITUTION_WORDS | {"party"}))
    is_sender = not words.isdisjoint(SENDER_WORDS) or (names_account and "debit" in words)
    is_receiver = not words.isdisjoint(RECEIVER_WORDS) or (names_account and "credit" in words)
    is_counterparty = bool(words & _COUNTERPARTY_WORDS)
    if is_sender == (is_receiver or is_counterparty):
        return EndpointName(words, None, False)
    return EndpointName(words, "source" if is_sender else "target", not is_counterparty)


def _split_compound(word: str) -> tuple[str, ...]:
    """Split a word such as `userid` or `fromaccount` that consists of two known words."""
    if word not in _KNOWN_WORDS:
        for index in range(2, len(word) - 1):
            if word[:index] in _KNOWN_WORDS and word[index:] in _KNOWN_WORDS | INSTITUTION_WORDS:
                return word[:index], word[index:]
    return (word,)
