"""The results of a whole study."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Self

import attrs
import numpy as np

from manyarms.experiments.design import Design
from manyarms.experiments.entries import Entry
from manyarms.experiments.results.comparison import Comparison
from manyarms.experiments.results.export import Exportable
from manyarms.experiments.results.outcome import Outcome
from manyarms.experiments.tally import Tally
from manyarms.text import element


@attrs.frozen(eq=False, repr=False, slots=False)
class Results(Mapping[str, Comparison], Exportable):
    """A study's `Comparison` for each environment, by label.

    `Study.run` and `load` return one. Print it for the tables.

    Attributes:
        title: The study's title, which may be empty.
        versions: Those of Python and of the libraries that computed it.
    """

    title: str
    versions: dict[str, str]
    _comparisons: dict[str, Comparison]

    def __getitem__(self, label: str) -> Comparison:
        if label not in self._comparisons:
            raise KeyError(f"{label!r} is not among the environments {list(self)}")
        return self._comparisons[label]

    def __iter__(self) -> Iterator[str]:
        return iter(self._comparisons)

    def __len__(self) -> int:
        return len(self._comparisons)

    def ranked_by(self, measure: str, lower_is_better: bool | None = None) -> Self:
        """The same results, with every comparison judged by another measure.

        Args:
            measure: As for `Comparison.ranked_by`.
            lower_is_better: Likewise.
        """
        ranked = {label: each.ranked_by(measure, lower_is_better) for label, each in self.items()}
        return attrs.evolve(self, comparisons=ranked)

    def to_dict(self) -> dict[str, Any]:
        """The summary, ready for JSON."""
        comparisons = [comparison.to_dict() for comparison in self.values()]
        return {"title": self.title, "versions": self.versions, "comparisons": comparisons}

    def __repr__(self) -> str:
        return "\n\n".join(filter(None, [self.title, *map(repr, self.values())]))

    def _repr_html_(self) -> str:
        title = element("h3", self.title) if self.title else ""
        return title + "".join(comparison._repr_html_() for comparison in self.values())

    def _placed_outcomes(self) -> list[tuple[Entry, Outcome]]:
        return [pair for comparison in self.values() for pair in comparison._placed_outcomes()]


def comparisons(
    environments: Sequence[Entry],
    designs: Sequence[Design],
    policies: Sequence[Entry],
    measures: Sequence[str],
    totals: Iterable[Tally],
) -> dict[str, Comparison]:
    """From a total for each policy in the first environment, then in the second, and so on."""
    found, tallies = {}, iter(totals)
    for environment, design in zip(environments, designs, strict=True):
        checkpoints = np.array(design.checkpoint_rounds())
        outcomes = {
            one.label: Outcome(one, checkpoints, measures, next(tallies)) for one in policies
        }
        found[environment.label] = Comparison(environment, design, outcomes)
    return found
