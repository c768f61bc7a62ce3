"""SQL that reads a column of text as numbers, the way people write them."""

import re
from collections.abc import Iterable

from manyarms.tables.source import Source

EITHER_WAY = r"-?[1-9]\d{0,2}[.,]\d{3}"  # a little over one, or over a thousand
_MONEY = r"[A-Z]{1,2}\$|USD|EUR|GBP|CHF|kr\.?|zł"
_DRESS = _MONEY + r"|[\p{Sc}\pZ''\x{2019}%()]"
_TWO_NUMBERS = r"\d[\pZ'']+(\d\d?\b|\d{4})|\d\pZ*[%()\p{Sc}].*\d"
_GROUPED = r"-?[1-9]\d{{0,2}}([{0}]\d{{2,3}})*[{0}]\d{{3}}([{1}]\d+)?"
_FIGURE = re.compile(rf"(\W|{_MONEY})*+\d([\W\deE]|{_MONEY})*")
_YES_NO = re.compile("true|false|yes|no|[tfyn]|[01]([.,]0+)?", re.IGNORECASE)


def is_yes_or_no(cell: str) -> bool:
    """Whether `cell` is 0 or 1, in digits or in a word."""
    return bool(_YES_NO.fullmatch(cell))


def is_word(cell: str) -> bool:
    """Whether `cell` is not meant as a number at all."""
    return not (is_yes_or_no(cell) or _FIGURE.fullmatch(cell[:50]))


def number(source: Source, position: int, whole: bool = False) -> str:
    """SQL for 0.25, 0,25, 25%, $1,204.50, 1.204,5, True or no. Anything else is NULL.

    1.204 and 1,204 are read by the decimal mark of their column, or else of the table. With
    neither to go by they are NULL, wherever both readings are likely.

    Args:
        source: The table.
        position: The column.
        whole: Whether it holds counts.
    """
    cell, column = f"c{position}", source.column(position)
    mark = _decimal_mark(column)
    if not mark and source.separator and any(re.search("[.,]", each) for each in column):
        mark = _decimal_mark(each for row in source.sample[:200] for each in row if each)
        mark = "" if mark == "." and source.separator == ";" else mark
    if whole and not mark and source.separator == ";":
        mark = ","
    bare = f"regexp_replace({cell}, '{_DRESS}', '', 'g')"
    bare = rf"replace({bare}, '{chr(0x2212)}', '-')"  # the typographer's minus
    comma_is_decimal = not whole and (mark == "," or (not mark and source.separator == ";"))
    among_hundreds = source.separator and any(re.fullmatch(r"[1-9]\d\d", each) for each in column)
    doubtful = not mark and (whole or source.separator == ";" or among_hundreds)

    cases = {}
    if comma_is_decimal or mark == ",":
        cases[r"-?\d+,\d{3}"] = "replace({}, ',', '.')"
    if mark != ",":
        cases[r"-?[1-9]\d{0,2}\.\d{3}"] = "NULL" if doubtful else "{}"
    cases[_GROUPED.format(",", ".")] = "replace({}, ',', '')"
    cases[_GROUPED.format(".", ",")] = "replace(replace({}, '.', ''), ',', '.')"
    whens = " ".join(
        f"WHEN regexp_full_match({bare}, '{pattern}') THEN {reading.format(bare)}"
        for pattern, reading in cases.items()
    )
    whens = f"WHEN regexp_matches({cell}, '{_TWO_NUMBERS}') THEN NULL {whens}"
    dressed = f"try_cast(CASE {whens} ELSE replace({bare}, ',', '.') END AS DOUBLE)"
    dressed += f" / if(contains({cell}, '%'), 100, 1) * if({cell} LIKE '(%)', -1, 1)"
    simple = f"if({cell} LIKE '%.___', NULL, {cell})" if doubtful or mark == "," else cell
    # The first two readings spare nearly every cell the patterns.
    quick = [f"try_cast({simple} AS DOUBLE)", f"try_cast({cell} AS BOOLEAN)::DOUBLE"]
    return f"CASE {' '.join(f'WHEN {x} IS NOT NULL THEN {x}' for x in quick)} ELSE {dressed} END"


def _decimal_mark(cells: Iterable[str]) -> str:
    """The mark that the unmistakable numbers among `cells` agree on, or ""."""
    marks = set()
    for cell in cells:
        digits = re.fullmatch(r"[-+$€£(]{0,2} ?(\d[\d ]*[.,][\d.,]*\d) ?[%€)]?", cell)
        if not digits or re.fullmatch(EITHER_WAY, digits[1]):
            continue
        for decimal, other in (".", ","), (",", "."):
            if re.fullmatch(rf"[\d ]+[{decimal}]\d+|{_GROUPED.format(other, decimal)}", digits[1]):
                marks.add(decimal)
    return marks.pop() if len(marks) == 1 else ""
