"""One cell as a number, the way people write them."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")  # a little over one, or over a thousand
_MONEY = r"[A-Z]{0,2}\$|[€£¥₹₩₽₺₪₫₱]|USD|EUR|GBP|CHF|kr\.?|zł"
_FIGURE = re.compile(
    rf"(?P<before>(?:[-\u2212+( ]|{_MONEY}){{0,4}})"
    r"(?P<digits>\d{1,3}(?:[ '\u2019]\d{3})+(?:[.,]\d+)?|[.,]?\d[\d.,]*)"
    rf"(?P<power>[eE][-+]?\d+)?(?P<after>(?:[ %)]|{_MONEY}){{0,4}})"
)
_DECIMAL = {  # numbers in which each mark can be the decimal one
    mark: re.compile(rf"(\d*|[1-9]\d{{0,2}}([{other}]\d{{2,3}})*[{other}]\d{{3}})([{mark}]\d+)?")
    for mark, other in (".,", ",.")
}
_WORDS = {  # True and False as Excel writes them in other languages
    **dict.fromkeys(["wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar"], 1.0),
    **dict.fromkeys(["falsch", "faux", "falso", "onwaar"], 0.0),
}
_YES_NO = re.compile(f"true|false|yes|no|[tfyn]|[01]([.,]0+)?|{'|'.join(_WORDS)}", re.IGNORECASE)


def is_yes_or_no(cell: str) -> bool:
    """Whether `cell` is 0 or 1, in digits or in a word."""
    return bool(_YES_NO.fullmatch(cell))


@lru_cache(maxsize=2**12)
def is_word(cell: str) -> bool:
    """Whether `cell` is not meant as a number at all."""
    return not (_FIGURE.fullmatch(cell) or is_yes_or_no(cell))


@lru_cache(maxsize=2**16)
def read_number(cell: str | None, decimal: str, thousands: str) -> float | None:
    """The number in `cell`, or None. The marks in `decimal` and `thousands` settle 1.204 and 1,204.

    >>> read_number("(1.265,73 €)", "", ""), read_number("1,204", ".", ",")
    (-1265.73, 1204.0)
    """
    if not (found := _FIGURE.fullmatch(unicodedata.normalize("NFKC", (cell or "")[:100]))):
        return _WORDS.get((cell or "").casefold())
    digits = re.sub(r"[ '\u2019]", "", found["digits"])
    marks = [mark for mark, pattern in _DECIMAL.items() if pattern.fullmatch(digits)]
    if EITHER_WAY.fullmatch(digits):
        marks = [m for m in marks if digits[-4] in (decimal if m == digits[-4] else thousands)]
    if not marks:
        return None
    pointed = digits.replace("," if marks[0] == "." else ".", "").replace(",", ".")
    value = float(pointed + (found["power"] or "")) / (100 if "%" in found["after"] else 1)
    return -value if re.search(r"[-\u2212(]", found["before"]) else value


def decimal_mark(cells: Iterable[str]) -> str:
    """The mark that the unmistakable numbers among `cells` agree on, or ""."""
    numbers = [found["digits"] for found in map(_FIGURE.fullmatch, set(cells)) if found]
    fits = [[mark for mark in _DECIMAL if _DECIMAL[mark].fullmatch(each)] for each in numbers]
    marks = {each[0] for each in fits if len(each) == 1}
    return marks.pop() if len(marks) == 1 else ""
