"""Recognize currencies in cells and in column names."""

import pandas as pd

from wedge_core.data.tables import to_text

# The ISO 4217 codes of national currencies, and the commonest crypto assets.
_CODE_LIST = (
    "AED AFN ALL AMD AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BTN BWP "
    "BYN BZD CAD CDF CHF CLP CNH CNY COP CRC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD "
    "GBP GEL GHS GIP GMD GNF GTQ GYD HKD HNL HRK HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY "
    "KES KGS KHR KMF KRW KWD KYD KZT LAK LBP LKR LRD LSL LYD MAD MDL MGA MKD MMK MNT MOP MRU "
    "MUR MVR MWK MXN MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR RMB "
    "RON RSD RUB RWF SAR SBD SCR SDG SEK SGD SLE SOS SRD SSP STN SYP SZL THB TJS TMT TND TOP "
    "TRY TTD TWD TZS UAH UGX USD UYU UZS VES VND VUV WST XAF XCD XCG XOF XPF YER ZAR ZMW ZWG "
    "BTC ETH USDT USDC "
)
CURRENCY_CODES = frozenset(_CODE_LIST.split())
# "$", "¥" and "kr" stand for several currencies, and so only for themselves.
_CODES_BY_SIGN = {
    "€": "EUR", "£": "GBP", "₹": "INR", "₩": "KRW", "₽": "RUB", "₺": "TRY", "₦": "NGN", "₪": "ILS",
    "R$": "BRL", "US$": "USD", "ZŁ": "PLN", "KČ": "CZK", "元": "CNY", "円": "JPY", "KR.": "KR",
}  # fmt: skip
CURRENCY_PATTERN = rf"{'|'.join(sorted(CURRENCY_CODES, reverse=True))}|[A-Z]{{0,2}}\p{{Sc}}"
CURRENCY_PATTERN += r"|kr\.?|zł|Kč|元|円"


def normalize_currency(text: str) -> str:
    """Return `text` in upper case, as an ISO code if it is the sign of only one currency."""
    name = " ".join(text.split()).upper()
    return _CODES_BY_SIGN.get(name, name)


def find_cell_currencies(cells: pd.Series) -> pd.Series:
    """Return the currency that each amount is written with, or "". A code overrides a sign."""
    letters = to_text(cells).str.replace(r"[-+\d.,()' ]+|\b(?:[CD][Rr]|DB)\b", " ", regex=True)
    return letters.map({text: _find_currency(text) for text in letters.unique()})


def _find_currency(text: str) -> str:
    names = [normalize_currency(word) for word in text.split()]
    is_currency = pd.Series(text.split(), dtype="str").str.fullmatch(
        CURRENCY_PATTERN + "|[A-Z]{3,4}"
    )
    names = [name for name, is_match in zip(names, is_currency, strict=True) if is_match]
    return max(names, key=CURRENCY_CODES.__contains__, default="")
