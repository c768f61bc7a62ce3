"""How values and lists of arguments are spelled in a spec."""

import re
from decimal import Decimal
from typing import Any

_NUMBER = r"[-+]?(\d[\d_]*\.?\d*|\.\d+)(e[-+]?\d{1,3})?"
_WORDS = {"true": True, "false": False, "none": None}
_BRACKETS = {"(": ")", "[": "]"}


def parse_value(text: str) -> Any:
    """A number, a percentage, true, false, none, a list, or else text.

    >>> parse_value("3.5%, 1e3, [true, none], first")
    [0.035, 1000, [True, None], 'first']
    """
    if len(items := split(text, ",")) > 1:
        return [parse_value(item) for item in items]
    text = text.strip()
    if text[:1] + text[-1:] in ("[]", "()"):
        inside = text[1:-1].strip().removesuffix(",")
        return [parse_value(item) for item in split(inside, ",")] if inside else []
    if text[:1] + text[-1:] in ("''", '""'):
        return text[1:-1]
    if re.fullmatch(r"[-+]?\d+(_\d+)*", text):
        return int(text)
    if re.fullmatch(r"\d{1,4}[eE]\d{1,2}", text) and float(text) < 2**53:
        return int(float(text))
    try:
        return float(text)
    except ValueError:
        return _WORDS.get(text.lower(), percentages(text))


def percentages(value: Any) -> Any:
    """The value, with text such as "3%" turned into the very float that 0.03 is."""
    if isinstance(value, list):
        return [percentages(item) for item in value]
    if isinstance(value, str) and re.fullmatch(rf"{_NUMBER} ?%", value):
        return float(Decimal(value[:-1]) / 100)
    return value


def parse_arguments(text: str) -> list[tuple[str | None, list[Any]]]:
    """Each key, with its alternatives. A value with no key of its own extends the one before.

    >>> parse_arguments("0.3,0.5,std=1|2")
    [(None, [[0.3, 0.5]]), ('std', [1, 2])]
    """
    typed: list[tuple[str | None, list[str]]] = []
    for item in split(text, ",") if text.strip() else []:
        if keyed := re.fullmatch(r"\s*([\w-]+)\s*=(.*)", item, re.DOTALL):
            typed.append((keyed[1], [keyed[2]]))
        elif typed:
            typed[-1][1].append(item)
        else:
            typed.append((None, [item]))
    return [
        (key, [parse_value(option) for option in split(",".join(items), "|")])
        for key, items in typed
    ]


def split(text: str, separator: str) -> list[str]:
    """Split wherever the separator is outside brackets and quotes."""
    parts, start, awaited = [], 0, []
    for token in re.finditer(r"""'[^']*'|"[^"]*"|[][(),|]""", text):
        if token[0] in _BRACKETS:
            awaited.append(_BRACKETS[token[0]])
        elif token[0] in _BRACKETS.values() and (not awaited or awaited.pop() != token[0]):
            raise ValueError(f"{token[0]!r} closes no bracket in {text!r}")
        elif token[0] == separator and not awaited:
            parts.append(text[start : token.start()])
            start = token.end()
    if awaited:
        raise ValueError(f"{awaited[-1]!r} is missing in {text!r}")
    return [*parts, text[start:]]
