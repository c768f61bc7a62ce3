"""Sorts a table's rows into data, totals and mistakes. None is dropped in silence."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from manyarms.tables.cells import EITHER_WAY
from manyarms.tables.grid import Row
from manyarms.tables.source import Source

_MAX_SET_ASIDE = 20_000
# Words that mark a row of totals, and words that may also be the name of a variant.
TOTAL = (
    r"(?i)((grand|sub)[ -]?)?totals?( ?\(.*\)|:.*)?|gesamt(summe)?|totale|totaal|итого|合计|合計"
)
PERHAPS_TOTAL = (
    r"(?i)(all( \w+)?|overall|combined|both|sum|summe|average|mean|.* totals?|total .*):?"
)
_REMARK = (
    r"(?i)[#*©] ?[a-z]|(sources?|notes?) ?:|(report )?(exported|generated|downloaded)\b"
    r"|\(?\d+ rows?\b|[-+=_*#` ]{3,}$"
)
_SENTENCE = r"(?!.*[,;\t|] *\d+$)(\S+ ){4}"  # and no row that has another separator


@attrs.frozen
class Rule:
    """What a cell must be.

    Attributes:
        position: Its column.
        holds: The condition, in SQL.
        otherwise: The fault in words, with {} for the cell.
    """

    position: int
    holds: str
    otherwise: str


@attrs.frozen
class Rows:
    """The view `parsed` has the cells, the fields that were read from them, and `fault`.

    `fault` is NULL in a row of data, and otherwise the number of the first rule that it breaks.

    Attributes:
        source: The table.
        rules: What a row of data must satisfy.
        summed: The fields that a row of totals would add up.
        label: The column that names each row's variant, if there is one.
    """

    source: Source
    rules: Sequence[Rule]
    summed: Sequence[str]
    label: int | None

    @classmethod
    def parse(
        cls,
        source: Source,
        fields: Mapping[str, str],
        rules: Sequence[Rule],
        summed: Sequence[str],
        label: int | None = None,
    ) -> "Rows":
        """Make the view. `fields` has the SQL for each name; the rest are as in the class."""
        rules = [*_overflow(source), *rules]
        read = ", ".join(f"{sql} AS {name}" for name, sql in fields.items())

        def judged() -> "Rows":
            tests = [f"WHEN ({rule.holds}) IS NOT TRUE THEN {i}" for i, rule in enumerate(rules)]
            view = (
                f"SELECT *, CASE {' '.join(tests)} END AS fault FROM (SELECT *, {read} FROM cells)"
            )
            source.db.execute(f"CREATE OR REPLACE VIEW parsed AS {view}")
            return cls(source, rules, summed, label)

        if label is None and summed:  # a row of totals may then have no word that gives it away
            kept, totals = judged()._totals()
            if kept > 3 and max(map(abs, totals)) > 2:
                pairs = zip(summed, totals, strict=True)
                half = " AND ".join(f"abs(2 * {v} - {t}) <= {abs(t) * 1e-4}" for v, t in pairs)
                rules.append(Rule(0, f"({half}) IS NOT TRUE", "the sums of the other rows"))
        return judged()

    def set_aside(self, is_variant: Any = lambda rows, kept, totals: False) -> None:
        """Note each faulty row that is a total or a remark; raise for any other.

        Args:
            is_variant: Given the numbers of the rows labelled "Total", and the number and the sums
                of the rows of data, whether the former are rather a variant of that name.
        """
        source = self.source
        texts = ", ".join(f"c{i}" for i in range(len(source.header)))
        faulty = source.query(
            f"SELECT place, fault, [{texts}], [{', '.join(self.summed)}] FROM parsed "
            f"WHERE fault IS NOT NULL AND coalesce({texts}) IS NOT NULL LIMIT {_MAX_SET_ASIDE + 1}"
        )
        if not faulty:
            return
        (kept, totals), named = self._totals(), []
        for place, fault, row, numbers in faulty:
            if self.label is not None and re.fullmatch(TOTAL, row[self.label] or ""):
                named.append((place, row, numbers))
            elif not (self._is_remark(row, numbers) or self._is_total(row, numbers, kept, totals)):
                raise self._mistake(place, row, self.rules[fault])
        place, row = named[0][:2] if named else faulty[0][0:3:2]
        if len(faulty) > _MAX_SET_ASIDE or is_variant([each[2] for each in named], kept, totals):
            raise source.error(
                f"{_name(place, row)} looks like a row of totals, but is not the total of the "
                "others: delete it, or rename the variant"
            )
        more = f" and {len(faulty) - 1:,} more" if faulty[1:] else ""
        source.notes.append(f"Set aside {_name(place, row)}{more}: totals or remarks, not data.")

    def _totals(self) -> tuple[int, list[float]]:
        sums = ", ".join(f"coalesce(sum({field}), 0)" for field in self.summed)
        return self.source.query(f"SELECT count(*), [{sums}] FROM parsed WHERE fault IS NULL")[0]

    def _is_remark(self, row: Row, numbers: list[Any]) -> bool:
        own = slice(0 if self.source.origin is None else 1, None)
        if [cell or "" for cell in row[own]] == self.source.header[own]:
            return True
        first, *beside = filter(None, row[own])
        worded = re.match(_REMARK, first) or (not beside and re.match(_SENTENCE, first))
        return bool(worded) and all(x is None for x in numbers)

    def _is_total(self, row: Row, numbers: list[Any], kept: int, totals: list[float]) -> bool:
        def near(divisor: int, margin: float) -> bool:
            return all(
                x is not None and math.isclose(x, total / divisor, rel_tol=1e-3, abs_tol=margin)
                for x, total in zip(numbers, totals, strict=True)
            )

        if any(re.fullmatch(TOTAL, cell) for cell in row if cell):
            return True
        if any(re.fullmatch(PERHAPS_TOTAL, cell) for cell in row if cell):
            return near(1, 0) or near(max(kept, 1), 0.5)
        unlabelled = self.label is None or row[self.label] is None
        return unlabelled and near(1, 0) and max(map(abs, totals)) > 1

    def _mistake(self, place: int, row: Row, rule: Rule) -> ValueError:
        cell, column = row[rule.position], self.source.listed([rule.position])
        problem = rule.otherwise.replace("{}", repr(cell[:80])) if cell else ""
        if cell and "{}" in rule.otherwise and EITHER_WAY.fullmatch(cell.strip("-$€£ ")):
            problem += ". If its mark is one between thousands, leave that out; if not, add a 0"
        if cell and cell.startswith("="):
            problem += ". A formula needs a saved result: open the workbook and save it again"
        problem = problem or (
            f"nothing under {column}. An empty or merged cell is not guessed at: fill it in, with "
            "0 if it means none"
        )
        return self.source.error(f"{_name(place, row)} has {problem}")


def _overflow(source: Source) -> list[Rule]:
    """Cells beyond the header mean that a separator in a name or a number has shifted the row."""
    named = [place for place, name in enumerate(source.header) if name]
    if not source.separator or not named:
        return []
    problem = f"more cells than the header: put quotes around a cell with {source.separator!r}"
    return [Rule(p, f"c{p} IS NULL", problem) for p in range(named[-1] + 1, len(source.header))]


def _name(place: int, row: Row) -> str:
    shown = ", ".join(cell[:40] for cell in row if cell)
    return f"data row {place:,} ({shown if len(shown) <= 120 else shown[:120] + '...'})"
