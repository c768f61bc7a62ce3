"""Sorts a table's rows into data, totals and mistakes. None is dropped in silence."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import attrs

from manyarms.abtest.reading.layout import Layout
from manyarms.tables import Row, Source, cells

MAX_VARIANTS = 500
_MAX_SET_ASIDE = 20_000
# Words that mark a row of totals, and words that may also be the name of a variant.
TOTAL = r"(?i)((grand|sub)[ -]?)?totals?( ?\(.*\))?:?|gesamt(summe)?|totale|totaal|итого|合计|合計"
PERHAPS_TOTAL = (
    r"(?i)(all( \w+)?|overall|combined|both|sum|summe|average|mean|.* totals?|total .*):?"
)
_FOOTNOTE = r"(?i)[#*©] ?[a-z]|(sources?|notes?) ?:|(exported|generated|downloaded)\b"


@attrs.frozen
class Rule:
    """What a cell must be, as a condition in SQL and in words."""

    position: int
    holds: str
    otherwise: str  # with {} for the cell


@attrs.frozen
class Rows:
    """The view `parsed` has `place`, `arm`, `v0`, `v1`, ... and whatever else was asked for.

    `fault` is NULL in a row of data, and otherwise the number of the first rule that it breaks.
    """

    source: Source
    layout: Layout
    values: int  # how many `v` columns: visitors if there are any, then rewards
    rules: list[Rule]

    def set_aside(self) -> None:
        """Note each faulty row that is a total or a repeated header; raise for any other."""
        source, width = self.source, len(self.source.header)
        texts = ", ".join(f"c{i}" for i in range(width))
        values = ", ".join(f"v{i}" for i in range(self.values))
        faulty = source.query(
            f"SELECT place, fault, [{texts}], [{values}] FROM parsed WHERE fault IS NOT NULL "
            f"AND coalesce({texts}) IS NOT NULL LIMIT {_MAX_SET_ASIDE + 1}"
        )
        if not faulty:
            return
        sums = ", ".join(f"coalesce(sum(v{i}), 0)" for i in range(self.values))
        query = f"SELECT count(*), [{sums}] FROM parsed WHERE fault IS NULL"
        ((kept, totals),) = source.query(query)
        named = []
        for place, fault, row, numbers in faulty:
            alone, *beside = filter(None, row)
            is_footnote = not beside and re.match(_FOOTNOTE, alone)
            if is_footnote or [cell or "" for cell in row] == source.header:
                continue
            if self.layout.arm is not None and re.fullmatch(TOTAL, row[self.layout.arm] or ""):
                named.append((place, row, numbers))
            elif not self._is_total(row, numbers, totals):
                raise self._mistake(place, row, self.rules[fault])
        if len(faulty) > _MAX_SET_ASIDE or not self._could_be_totals(named, kept, totals):
            place, row = named[0][:2] if named else faulty[0][0:3:2]
            raise source.error(
                f"{_name(place, row)} looks like a row of totals, but is not the total of the "
                "others: delete it, or rename the variant"
            )
        first, more = _name(*faulty[0][0:3:2]), len(faulty) - 1
        source.notes.append(
            f"Set aside {first}{f' and {more:,} more' * bool(more)}: totals or remarks, not data."
        )

    def _is_total(self, row: Row, numbers: list[Any], totals: list[float]) -> bool:
        arm = None if self.layout.arm is None else row[self.layout.arm]
        if any(re.fullmatch(TOTAL, cell) for cell in row if cell):
            return True
        hinted = any(re.fullmatch(PERHAPS_TOTAL, cell) for cell in row if cell)
        pairs = zip(numbers, totals, strict=True)
        adds_up = all(x is not None and math.isclose(x, total) for x, total in pairs)
        return adds_up and (hinted or (arm is None and max(totals) > 1))

    def _could_be_totals(self, named: list[Any], kept: int, totals: list[float]) -> bool:
        """Whether rows whose variant is "Total" are too few, or too large, to be a variant."""
        if self.layout.visitors is None:
            return len(named) <= 1 + kept / 20
        visitors = [numbers[0] for _, _, numbers in named if numbers[0] is not None]
        return not visitors or sum(visitors) >= 0.9 * totals[0]

    def _mistake(self, place: int, row: Row, rule: Rule) -> ValueError:
        cell, column = row[rule.position], self.source.header[rule.position]
        problem = rule.otherwise.format(repr(cell)) if cell else f"nothing under {column!r}"
        return self.source.error(f"{_name(place, row)} has {problem}")


def parse(
    source: Source, layout: Layout, binary: bool, extras: Sequence[tuple[int, str, str]]
) -> Rows:
    """Make the view `parsed`. Each of `extras` is a column's position, its SQL, and its kind.

    They become `x0`, `x1`, ... `binary` allows a visitor no reward but 0 or 1.
    """
    fields, rules = {"arm": "NULL", "probability": "NULL::DOUBLE"}, _overflow(source)
    if layout.arm is not None:
        fields["arm"] = cell = f"c{layout.arm}"
        if len(set(source.column(layout.arm))) > MAX_VARIANTS:
            raise too_many_variants(source)
        # The length spares nearly every row the pattern.
        total = f"length({cell}) NOT IN (1, 3) AND regexp_full_match({cell}, '{TOTAL}')"
        rules.append(Rule(layout.arm, f"NOT ({total})", "the variant {}"))
    if layout.visitors is not None:
        positions = [layout.visitors, *layout.rewards]
        rules += _subtotals(source, [layout.arm, *positions])
        for i, place in enumerate(positions):
            fields[f"v{i}"] = cells.count(source, place)
            holds = f"isfinite(v{i}) AND v{i} >= 0 AND v{i} = floor(v{i})"
            what = ("visitors", "conversions")[i]
            rules.append(Rule(place, holds, f"{{}} {what}, which is not a whole number like 12000"))
            rules.append(Rule(place, f"v{i} <= 1e12", f"{{}} {what}, which is over 10^12"))
        if layout.tallied:
            fields["v1"] = f"({fields['v0']}) * ({fields['v1']})"
        rules.append(Rule(positions[1], "v1 <= v0", "more conversions than visitors"))
    else:
        positions = layout.rewards
        for i, place in enumerate(positions):
            fields[f"v{i}"] = cells.number(source, place)
            holds = f"v{i} IN (0, 1)" if binary else f"abs(v{i}) < 1e100"
            holds += f" OR c{place} IS NULL" * (layout.arm is None)
            wanted = "0, 1, True or False; a summary needs a --visitors column"
            rules.append(
                Rule(place, holds, f"the reward {{}}, not {wanted if binary else 'a number'}")
            )
    if layout.probability is not None:
        fields["probability"] = cells.number(source, layout.probability)
        wanted = "the probability {}, which is not above 0 and at most 1"
        rules.append(Rule(layout.probability, "probability BETWEEN 1e-100 AND 1 + 1e-9", wanted))
    for i, (place, reading, kind) in enumerate(extras):
        fields[f"x{i}"] = reading
        rules.append(Rule(place, f"isfinite(x{i})", f"{{}}, which is not a {kind} like the others"))

    read = ", ".join(f"{sql} AS {name}" for name, sql in fields.items())
    tests = " ".join(f"WHEN ({rule.holds}) IS NOT TRUE THEN {i}" for i, rule in enumerate(rules))
    judged = f"SELECT *, CASE {tests} END AS fault FROM (SELECT *, {read} FROM cells)"
    source.db.execute(f"CREATE VIEW parsed AS {judged}")
    return Rows(source, layout, len(positions), rules)


def _overflow(source: Source) -> list[Rule]:
    """Cells beyond the header mean that a comma in a name or a number has shifted the row."""
    named = max(place for place, name in enumerate(source.header) if name) + 1
    problem = "more cells than the header: put quotes around a cell that holds a comma"
    spare = range(named, len(source.header)) if source.separator == "," else ()
    return [Rule(place, f"c{place} IS NULL", problem) for place in spare]


def _subtotals(source: Source, used: list[int | None]) -> list[Rule]:
    """In a summary by device or country, a row for "All" would count its visitors twice."""
    pattern = f"{TOTAL}|all( (devices|users|visitors|countries|segments))?|overall"
    problem = "{}, which may repeat the other rows: keep either these rows or the others"
    return [
        Rule(place, f"NOT regexp_full_match(coalesce(c{place}, ''), '{pattern}')", problem)
        for place in range(len(source.header))
        if place not in used
        and not all(re.fullmatch(pattern, row[place] or "") for row in source.sample)
    ]


def _name(place: int, row: Row) -> str:
    shown = ", ".join(cell[:40] for cell in row if cell)
    return f"data row {place:,} ({shown[:120]}{'...' * (len(shown) > 120)})"


def too_many_variants(source: Source) -> ValueError:
    return source.error(f"there are over {MAX_VARIANTS} variants: is --arm the right column?")


def variant_name(cell: str) -> str:
    """The name in a cell, less the apostrophe that keeps a spreadsheet from running a formula."""
    return re.sub(r"^'(?=\s*[-=+@])", "", unicodedata.normalize("NFC", cell).strip("\0\t\r\n "))


def in_order(names: Iterable[str]) -> list[str]:
    """The distinct names, sorted, so that the order of a table's variants changes nothing.

    >>> in_order(["Ad 10", "ad 2", "Ad 10"])
    ['ad 2', 'Ad 10']
    """

    def padded(name: str) -> tuple[str, str]:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold()), name

    return sorted(set(names), key=padded)


def refuse_respellings(source: Source, names: Iterable[str]) -> None:
    """Two spellings of one variant would split its visitors, and joining them would be a guess."""
    spellings = defaultdict(list)
    for name in names:
        spellings[unicodedata.normalize("NFKC", name).casefold().rstrip(".")].append(name)
    for alike in spellings.values():
        if len(alike) > 1:
            raise source.error(
                f"the variants {alike[0]!r} and {alike[1]!r} differ only in letter case or "
                "spelling: write them the same, or give them clearly different names"
            )
