"""The results of a whole study, fresh or loaded from its folder."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate, product
from os import PathLike
from pathlib import Path
from typing import Any, Self

import attrs
import numpy as np

from manyarms.experiments.design import Design, StoredDelay
from manyarms.experiments.entries import Entry
from manyarms.experiments.results.comparison import Comparison
from manyarms.experiments.results.export import Exportable
from manyarms.experiments.results.outcome import Outcome
from manyarms.experiments.storage.store import Store
from manyarms.experiments.tally import Played
from manyarms.text import element


@attrs.frozen(eq=False, repr=False, slots=False)
class Results(Mapping[str, Comparison], Exportable):
    """A study's `Comparison` for each environment, by label. It prints."""

    title: str
    versions: dict[str, str]  # of Python and the libraries that computed it
    _comparisons: dict[str, Comparison]

    @classmethod
    def gather(
        cls,
        title: str,
        versions: dict[str, str],
        design: Design,
        environments: list[Entry],
        policies: list[Entry],
        totals: Iterable[Played],
    ) -> Self:
        """From a total for each policy in the first environment, then in the second, and so on."""
        checkpoints = np.array(design.checkpoint_rounds())
        outcomes: dict[str, dict[str, Outcome]] = {world.label: {} for world in environments}
        for (world, policy), total in zip(product(environments, policies), totals, strict=True):
            engine = "compiled" if total.compiled else "python"
            outcomes[world.label][policy.label] = Outcome(policy, engine, checkpoints, total.tally)
        comparisons = [Comparison(world, design, outcomes[world.label]) for world in environments]
        return cls(title, versions, {one.environment.label: one for one in comparisons})

    def __getitem__(self, label: str) -> Comparison:
        if label not in self._comparisons:
            raise KeyError(f"{label!r} is not among the environments {list(self)}")
        return self._comparisons[label]

    def __iter__(self) -> Iterator[str]:
        return iter(self._comparisons)

    def __len__(self) -> int:
        return len(self._comparisons)

    def to_dict(self) -> dict[str, Any]:
        comparisons = [comparison.to_dict() for comparison in self.values()]
        return {"title": self.title, "versions": self.versions, "comparisons": comparisons}

    def __repr__(self) -> str:
        return "\n\n".join(filter(None, [self.title, *map(repr, self.values())]))

    def _repr_html_(self) -> str:
        title = element("h3", self.title) if self.title else ""
        return title + "".join(comparison._repr_html_() for comparison in self.values())

    def _labelled_outcomes(self) -> list[tuple[str, Outcome]]:
        return [pair for comparison in self.values() for pair in comparison._labelled_outcomes()]


def load(folder: str | PathLike[str]) -> Results:
    """The results that `out=folder` stored. No plug-in is imported, and no code is run.

    Of an unfinished study it gives, with a warning, the replications that every policy has played.
    """
    store = Store(Path(folder).expanduser())
    stored = store.manifest()
    pairs = list(enumerate(product(stored["environments"], stored["policies"])))
    ends = [set(accumulate(block.tally.count for block in store.blocks(n))) for n, _ in pairs]
    count, wanted = max(set.intersection(*ends), default=0), stored["replications"]
    if count < wanted:
        message = f"{folder} has {count:,} of {wanted:,} replications: run the study to finish it"
        if not count:
            raise ValueError(message)
        warnings.warn(message, stacklevel=2)

    totals = [Played.empty(count, stored["checkpoints"], world["arms"]) for _, (world, _) in pairs]
    for number, total in enumerate(totals):
        blocks = store.blocks(number)
        while total.tally.count < count:
            total.absorb(next(blocks))
    delay = StoredDelay(stored["delay"]) if isinstance(stored["delay"], str) else stored["delay"]
    design = Design(
        stored["rounds"], count, stored["seed"], stored["batch"], delay, stored["checkpoints"]
    )
    worlds, policies = (
        [Entry(one["label"], one["description"], one["grid"], one["values"]) for one in stored[key]]
        for key in ("environments", "policies")
    )
    return Results.gather(stored["title"], stored["versions"], design, worlds, policies, totals)
