"""What the results of `analyze`, `plan` and `replay` have in common."""

import math
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import attrs

from manyarms.stats import Estimate
from manyarms.text import Table, element

Z = 1.959963984540054  # of a 95% interval


@attrs.frozen(kw_only=True, repr=False)
class Advice(ABC):
    """A finding in plain words, the tables behind it, and notes on how to read them."""

    finding: str
    notes: Sequence[str]

    @abstractmethod
    def tables(self) -> list[Table]: ...

    def to_dict(self) -> dict[str, Any]:
        """Plain data, ready for JSON."""

        def plain(_: Any, __: Any, value: Any) -> Any:
            return value.to_dict() if isinstance(value, Estimate) else value

        return attrs.asdict(self, filter=lambda field, _: bool(field.eq), value_serializer=plain)

    def __repr__(self) -> str:
        notes = "\n".join(textwrap.fill(note, 100) for note in self.notes)
        return "\n\n".join([textwrap.fill(self.finding, 100), *map(str, self.tables()), notes])

    def _repr_html_(self) -> str:
        tables = [table._repr_html_() for table in self.tables()]
        notes = [element("p", note) for note in self.notes]
        return "".join([element("p", self.finding), *tables, *notes])


def chance(value: float) -> str:
    """A probability that is never rounded into a certainty.

    >>> chance(0.9817), chance(0.99999), chance(0.00002)
    ('98.2%', '>99.9%', '<0.1%')
    """
    return ">99.9%" if value > 0.999 else "<0.1%" if value < 0.001 else f"{value:.1%}"


def wilson(share: float, count: float, z: float = Z) -> Estimate:
    """A share of `count` trials with Wilson's interval, which keeps its width at 0 and at 1."""
    pull = z * z / count
    centre = (share + pull / 2) / (1 + pull)
    half = math.sqrt(pull * share * (1 - share) + pull * pull / 4) / (1 + pull)
    return Estimate(share, max(centre - half, 0.0), min(centre + half, 1.0))
