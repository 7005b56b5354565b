"""Classify columns by their names alone."""

import re
import unicodedata

from wedge_core.data.currency_codes import CURRENCY_CODES
from wedge_core.data.tables import normalize_name

REVIEWER_WORDS = ("reviewer", "user", "customer", "author", "account", "member", "buyer", "rater")
CUSTOMER_WORDS = (
    "customer", "cardholder", "client", "user", "account", "buyer", "card", "cc", "pan",
)  # fmt: skip
ACCOUNT_WORDS = (*REVIEWER_WORDS, *CUSTOMER_WORDS, "acct", "cust", "wallet")
ITEM_WORDS = (
    "item", "product", "asin", "business", "sku", "listing", "hashtag", "shop", "merchant",
    "movie", "hotel", "restaurant",
)  # fmt: skip
MERCHANT_WORDS = ("merchant", "terminal", "shop", "store", "vendor", "seller")
SENDER_WORDS = (
    "from", "source", "src", "sender", "payer", "orig", "origin", "originator", "debtor",
    "remitter", "ordering", "sending", "caller", "dbtr", "absender", "auftraggeber", "von",
    "origen", "付款", "emetteur", "ordenante", "emisor", "отправитель",
)  # fmt: skip
RECEIVER_WORDS = (
    "to", "target", "dst", "dest", "destination", "receiver", "recipient", "payee", "beneficiary",
    "bene", "creditor", "counterparty", "benef", "receiving", "callee", "cdtr", "empfanger",
    "empfaenger", "nach", "destino", "beneficiario", "beneficiaire", "receptor", "получатель",
    "收款",
)  # fmt: skip
RATING_WORDS = ("rating", "stars", "star", "overall")
AMOUNT_WORDS = (
    "amount", "amt", "value", "sum", "total", "price", "gross", "net", "betrag", "montant",
    "importe", "monto", "importo", "valor", "bedrag", "金额", "сумма", "cost",
)  # fmt: skip
TIME_WORDS = (
    "timestamp", "unix", "datetime", "time", "date", "ts", "created", "step", "day", "when",
    "epoch", "dt", "datum", "fecha", "日期", "时间",
)  # fmt: skip
# These refer to the event itself, and so do not qualify a noun: `payment_date` is the date.
EVENT_WORDS = (
    "transaction", "trans", "tran", "txn", "tx", "trx", "transfer", "payment", "paid", "sent",
    "order", "purchase", "review", "event", "booking", "booked", "block", "entry", "交易",
)  # fmt: skip
TEXT_WORDS = {
    "text", "review", "comment", "body", "content", "summary", "title", "description", "memo",
    "message", "note", "headline", "narrative",
}  # fmt: skip
INSTITUTION_WORDS = {
    "bank", "bic", "swift", "routing", "sort", "sortcode", "branch", "institution", "aba", "blz",
    "bsb", "ifsc",
}  # fmt: skip
CODE_WORDS = {
    "zip", "zipcode", "postcode", "mcc", "code", "type", "category", "country", "channel",
    "reason", *INSTITUTION_WORDS,
}  # fmt: skip

# A column with one of these dates an account rather than an event.
ACCOUNT_DATE_WORDS = {
    "signup", "registration", "registered", "joined", "birth", "birthday", "birthdate", "dob",
    "opened", "expiry", "expires", "expiration", "since",
}  # fmt: skip
OUTCOME_WORDS = {
    "fraud", "fraudulent", "chargeback", "label", "labels", "truth", "bad", "spam", "spammer",
    "fake", "sar", "laundering", "verdict", "banned", "class", "outcome", "anomaly", "phishing",
    "illicit", "isfraud", "y", "chargebacks", "disputed", "scam", "fraudster", "flagged",
    "suspicious", "malicious", "blacklisted", "blocklisted",
}  # fmt: skip

_MONEY_WORDS = {*AMOUNT_WORDS, "fee", "fees", "tax", "balance", "discount"}
_OUTCOME_STEM = re.compile("fraud|charged?back|disput|launder")
# What happens to an event after it has come under suspicion.
_AFTERMATH_WORDS = {"refunded", "alert", "alerted", "investigated", "investigation"}
# Chinese is written without spaces.
_UNSPACED_WORD = re.compile("付款|收款|账号|交易|金额|币种|日期|时间")
_UNNAMED = re.compile(r"column \d+|\d+")
_EVENT_ID_NAME = re.compile(
    "(|tx|txn|trx|tran|trans|transaction|transfer|payment|review|event)"
    "(id|uuid|hash|num|number|no|ref|reference)"
)
_COUNT_NAMES = ("count", "n", "times", "nevents", "nreviews", "ntransactions")


def is_outcome(column: str) -> bool:
    """Whether `column` seems to record the label, so that training on it would leak the answer."""
    has_stem = bool(_OUTCOME_STEM.search(normalize_name(column)))
    words = set(split_words(column))
    if not words.isdisjoint(_MONEY_WORDS):
        words -= {word for word in words if word.upper() in CURRENCY_CODES}  # `Amount (SAR)`
    return has_stem or not words.isdisjoint(OUTCOME_WORDS | _AFTERMATH_WORDS)


def is_unnamed(column: str) -> bool:
    """Whether `column` is a position, as in a table without a header."""
    return bool(_UNNAMED.fullmatch(column))


def is_identifier(column: str) -> bool:
    return split_words(column)[-1:] in (["id"], ["uuid"], ["hash"], ["index"])


def is_event_id(column: str) -> bool:
    return bool(_EVENT_ID_NAME.fullmatch(normalize_name(column)))


def is_money(column: str) -> bool:
    """Whether `column` holds sums of money in its row's currency."""
    words = split_words(column)
    names_currency = any(word.upper() in CURRENCY_CODES for word in words)
    return not (_MONEY_WORDS.isdisjoint(words) or names_currency)


def is_count(column: str) -> bool:
    """Whether `column` holds the number of events that each row aggregates."""
    return normalize_name(column) in _COUNT_NAMES


def split_words(name: str) -> list[str]:
    """Split `name` at non-letters and camelCase boundaries, without accents and letter case."""
    if not name.isascii():
        name = _UNSPACED_WORD.sub(r" \g<0> ", unicodedata.normalize("NFKD", name))
        name = "".join(character for character in name if not unicodedata.combining(character))
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
