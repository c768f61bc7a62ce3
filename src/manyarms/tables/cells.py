"""SQL that reads a column of text as numbers or times, the way people write them."""

import re
from collections.abc import Sequence

import attrs

from manyarms.tables.source import Source

_DATES = (
    *(f"%d{mark}%m{mark}%Y" for mark in "/.-"),
    *(f"%m{mark}%d{mark}%Y" for mark in "/-"),
    *("%Y.%m.%d", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y"),
    *("%a, %b %d, %Y", "%A, %B %d, %Y", "%a %d %b %Y", "%A, %d %B %Y"),
)
_YEARLESS = ["%d-%b %Y", "%d %b %Y", "%b %d %Y"]  # read as days of a leap year
_HOURS = ("", " %H:%M:%S", " %H:%M", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
_SPREADSHEET_DAYS = (30_000, 70_000)  # the years 1982 to 2091, as a spreadsheet counts
_DECIMAL_COMMA = re.compile(r"-?(0,\d+|\d+,(\d\d?|\d{4,})) ?%?")
_YES_NO = re.compile("true|false|yes|no|[tfyn]|[01]([.,]0+)?", re.IGNORECASE)


def is_yes_or_no(cell: str) -> bool:
    return bool(_YES_NO.fullmatch(cell))


def count(source: Source, position: int) -> str:
    """A number of visitors or conversions, in which any mark between thousands is dropped."""
    cell = f"c{position}"
    # Semicolons go with decimal commas, so there 10.000 is ten thousand. Elsewhere it is in doubt.
    marks = r"[,''\pZ.]" if source.separator == ";" else r"[,''\pZ]"
    grouped = rf"regexp_full_match({cell}, '[1-9]\d{{0,2}}({marks}\d{{3}})+([.,]0{{1,2}})?')"
    digits = rf"regexp_replace({cell}, '[.,]0{{1,2}}$|\D', '', 'g')::DOUBLE"
    plain = rf"NOT regexp_full_match({cell}, '[1-9]\d{{0,2}}\.000')"
    return f"CASE WHEN {grouped} THEN {digits} WHEN {plain} THEN {number(source, position)} END"


def number(source: Source, position: int) -> str:
    """A reward or a probability: 0.25, 0,25, 25%, 1,204.5, True or no. Anything else is NULL."""
    cell = f"c{position}"
    pointed = f"replace({cell}, ',', '.')"
    if not _has_decimal_commas(source, position):
        grouped = rf"regexp_full_match({cell}, '-?[1-9]\d{{0,2}}(,\d{{3}})+(\.\d+)?')"
        pointed = f"CASE WHEN {grouped} THEN replace({cell}, ',', '') ELSE {pointed} END"
    return f"""coalesce(
        try_cast({cell} AS DOUBLE),
        try_cast({cell} AS BOOLEAN)::DOUBLE,
        try_cast(rtrim({pointed}, '% ') AS DOUBLE) / if(suffix({cell}, '%'), 100, 1))"""


def _has_decimal_commas(source: Source, position: int) -> bool:
    """Whether 1,204 is a little over one: so it is between semicolons, or in a column with 0,5."""
    return source.separator == ";" or any(map(_DECIMAL_COMMA.fullmatch, source.column(position)))


@attrs.frozen
class Clock:
    """SQL for the times in one column, as numbers."""

    position: int
    order: str
    day: str | None  # None for a time of day, or a count of rounds


def clock(source: Source, position: int, counts_days: bool) -> Clock | None:
    """How to read most of a column as times, if it can be. `counts_days`: 1, 2, 3 are days."""
    cell, sample = f"c{position}", source.column(position)[:200]

    def fitting(readings: Sequence[str]) -> list[str]:
        counts = ", ".join(f"count({reading})" for reading in readings)
        query = f"SELECT {counts} FROM unnest(?::VARCHAR[]) AS sample({cell})"
        (read,) = source.db.execute(query, [sample]).fetchall()
        return [one for one, n in zip(readings, read, strict=True) if 2 * n > len(sample)]

    date = f"try_cast({cell} AS DATE)"
    if fitting([f"if(year({date}) > 1000, 1, NULL)"]):
        return Clock(position, f"epoch(try_cast({cell} AS TIMESTAMPTZ))", f"epoch({date}) / 86400")
    spelled = [f"epoch(try_strptime({cell}, {[d + h for h in _HOURS]}))" for d in _DATES]
    if readings := fitting(spelled):
        seconds = _day_or_month_first(source, position, readings)
        return Clock(position, seconds, f"floor({seconds} / 86400)")
    if readings := fitting([f"epoch(try_strptime({cell} || ' 2000', {_YEARLESS}))"]):
        return Clock(position, "place", f"{readings[0]} / 86400")  # January may follow December
    if readings := fitting([f"epoch(try_cast({cell} AS TIME))"]):
        return Clock(position, readings[0], None)
    if readings := fitting([rf"try_cast(regexp_extract({cell}, '^(?i)day ?(\d+)$', 1) AS DOUBLE)"]):
        return Clock(position, readings[0], readings[0])
    value = number(source, position)
    if not fitting([f"if(isfinite({value}), 1, NULL)"]):
        return None
    for per_second in (1e9, 1e6, 1e3, 1):  # since 1970
        if fitting([f"if({value} / {per_second} > 1e8, 1, NULL)"]):
            return Clock(position, value, f"floor({value} / {per_second * 86400})")
    serial = "if({} BETWEEN {} AND {}, 1, NULL)".format(value, *_SPREADSHEET_DAYS)
    return Clock(position, value, f"floor({value})" if counts_days or fitting([serial]) else None)


def _day_or_month_first(source: Source, position: int, readings: list[str]) -> str:
    """The reading that fits every row. If both do, the days are the same but for their order."""
    if len(readings) == 1:
        return readings[0]
    measures = ", ".join(f"[-count({each}), max({each}) - min({each})]" for each in readings)
    (fits,) = source.query(f"SELECT {measures} FROM cells")
    best = fits.index(min(fits))
    if fits[0][0] == fits[1][0]:
        source.notes.append(
            f"Dates such as {source.column(position)[0]} were read {('day', 'month')[best]} first, "
            "which puts them closest together; write them as 2026-01-31 to be sure."
        )
    return readings[best]
