"""The grammar of a spec.

spec         = name [":" arguments | "(" arguments ")"]
name         = built-in | file.py [":" class] | module ":" class
arguments    = [key "="] alternatives {"," key "=" alternatives}
alternatives = value {"|" value}
value        = number | percentage | true | false | none | list | quoted text | spec
"""

import re
from decimal import Decimal
from typing import Any

from manyarms.experiments.specs.names import quoted

_NUMBER = r"[-+]?(\d[\d_]*(\.\d*)?|\.\d+)(e[-+]?\d{1,3})?"
_WORDS = {"true": True, "false": False, "none": None}
_BRACKETS = {"(": ")", "[": "]"}

MAX_DEPTH = 20  # of lists within lists, and of specs within specs


def split_name(text: str) -> tuple[str, str]:
    """The name that the text starts with, and the rest.

    >>> split_name("thompson(alpha=2)"), split_name("my work (2)/mine.py:Mine")
    (('thompson', '(alpha=2)'), ('my work (2)/mine.py', ':Mine'))
    """
    if file := re.search(r"\.py(?=\s*(?:[:(]|$))", text.partition("=")[0]):
        return text[: file.end()], text[file.end() :].strip()
    return split_word(text)


def split_word(text: str) -> tuple[str, str]:
    word = re.split(r"[:(]", text, maxsplit=1)[0]
    return word.strip(), text[len(word) :]


def parse_value(text: str) -> Any:
    """A number, a percentage, true, false, none, a list, or else text.

    >>> parse_value("3.5%, 1e3, [true, none], first")
    [0.035, 1000, [True, None], 'first']

    Args:
        text: The value as it was typed.
    """
    if len(items := split(text, ",")) > 1:
        return [parse_value(item) for item in items]
    text = text.strip()
    if text[:1] + text[-1:] in ("[]", "()"):
        inside = text[1:-1].strip().removesuffix(",")
        return [parse_value(item) for item in split(inside, ",")] if inside else []
    if text[:1] + text[-1:] in ("''", '""'):
        return text[1:-1]
    if len(text) < 1000 and re.fullmatch(r"[-+]?\d+(_\d+)*", text):
        return int(text)
    if re.fullmatch(r"\d{1,4}[eE]\d{1,2}", text) and float(text) < 2**53:
        return int(float(text))
    try:
        return float(text)
    except ValueError:
        return _WORDS.get(text.lower(), percentages(text))


def percentages(value: Any, depth: int = 0) -> Any:
    """The value, with text such as "3%" turned into the very float that 0.03 is."""
    if isinstance(value, list):
        check_depth(depth)
        return [percentages(item, depth + 1) for item in value]
    if isinstance(value, str) and re.fullmatch(rf"{_NUMBER} ?%", value):
        return float(Decimal(value[:-1]) / 100)
    return value


def parse_arguments(text: str) -> list[tuple[str | None, list[Any]]]:
    """Each key, with its alternatives. A value with no key of its own extends the one before.

    >>> parse_arguments(":0.3,0.5,std=1|2")
    [(None, [[0.3, 0.5]]), ('std', [1, 2])]
    """
    if text.startswith("(") and not text.endswith(")"):
        raise ValueError(f"write name:key=value,... or name(key=value, ...), not {quoted(text)}")
    text = text[1:-1] if text.startswith("(") else text[1:]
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
    parts, start, awaited = [], 0, list[str]()
    for token in re.finditer(r"""'[^']*'|"[^"]*"|[][(),|]""", text):
        if token[0] in _BRACKETS:
            check_depth(len(awaited))
            awaited.append(_BRACKETS[token[0]])
        elif token[0] in _BRACKETS.values() and (not awaited or awaited.pop() != token[0]):
            raise ValueError(f"{token[0]!r} closes no bracket in {quoted(text)}")
        elif token[0] == separator and not awaited:
            parts.append(text[start : token.start()])
            start = token.end()
    if awaited:
        raise ValueError(f"{awaited[-1]!r} is missing in {quoted(text)}")
    return [*parts, text[start:]]


def check_depth(depth: int) -> None:
    if depth >= MAX_DEPTH:
        raise ValueError(f"a spec may be nested at most {MAX_DEPTH} deep")
