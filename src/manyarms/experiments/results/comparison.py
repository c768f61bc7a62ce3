"""Policies side by side: who is best, by how much, and how sure that is."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, Self

import attrs
import numpy as np

from manyarms.core import Result, Runner
from manyarms.core.validation import one_of, whole
from manyarms.experiments.design import Design
from manyarms.experiments.entries import Entry
from manyarms.experiments.results.export import Exportable
from manyarms.experiments.results.outcome import MEASURES, Outcome
from manyarms.experiments.results.sweep import Sweep, cross_fitted
from manyarms.stats import Estimate, Floats, estimate, paired_difference, rank
from manyarms.text import Table, element, plus_minus, with_range

_HIGHER_IS_BETTER = ("total_reward", "reward_per_round", "optimal_share")
_PERCENT = ("optimal_share", "error")


@attrs.frozen(eq=False, repr=False, slots=False)
class Comparison(Mapping[str, Outcome], Exportable):
    """Each policy's `Outcome` in one environment, by label, in the order given. It prints."""

    environment: Entry
    design: Design
    _outcomes: dict[str, Outcome]
    measure: str = attrs.field()  # what ranks the policies: a key of `MEASURES`

    @measure.default
    def _fair_measure(self) -> str:
        first, *others = outcomes = list(self.values())
        if all(np.array_equal(other.rounds, first.rounds) for other in others):
            return "total_reward" if first.regret is None else "regret"
        # Totals would reward, or punish, a policy for stopping early.
        if all(outcome.simple_regret is not None for outcome in outcomes):
            return "simple_regret"
        return "reward_per_round" if first.regret is None else "regret_per_round"

    def __getitem__(self, label: str) -> Outcome:
        if str(label) not in self._outcomes:
            raise KeyError(f"{label!r} is not among the labels {list(self)}")
        return self._outcomes[str(label)]

    def __iter__(self) -> Iterator[str]:
        return iter(self._outcomes)

    def __len__(self) -> int:
        return len(self._outcomes)

    def ranked_by(self, measure: str) -> Self:
        """The same results, judged by another of `MEASURES`."""
        for label, outcome in self.items():
            if getattr(outcome, one_of(*MEASURES)("measure", measure)) is None:
                raise ValueError(f"the {MEASURES[measure]} of {label} is not known")
        return attrs.evolve(self, measure=measure)

    @cached_property
    def ranking(self) -> list[str]:
        """The labels, best first."""
        labels = list(self)
        return [labels[position] for position in rank([self._loss(label) for label in labels])]

    @property
    def best(self) -> str:
        return self.ranking[0]

    @cached_property
    def differences(self) -> dict[str, Estimate]:
        """How far each policy is behind the best. The intervals are paired and simultaneous."""
        return self._behind(self.ranking)

    @property
    def contenders(self) -> list[str]:
        """The best policy, and those that cannot be told from it."""
        return _unbeaten(self.differences)

    @cached_property
    def sweeps(self) -> list[Sweep]:
        """One for each grid among the policies."""
        grids = dict.fromkeys(outcome.entry.grid for outcome in self.values())
        return [self._sweep(name) for name in grids if name is not None]

    def rerun(self, label: str, replication: int, engine: str = "auto", **options: Any) -> Result:
        """Play one replication again, alone. The options are those of `Runner.run`."""
        design, policy = self.design, self[label].entry.plugin
        if policy is None:
            raise ValueError("loaded results hold no policies: run the study again on its folder")
        number = whole(0, design.replications - 1)("replication", replication)
        runner = Runner(self.environment.plugin, policy, design.batch, design.delay)
        return runner.run(design.rounds, design.seed, engine, replication=number, **options)

    @property
    def heading(self) -> str:
        """What was simulated, in one line."""
        return f"{self.environment.label}: {self.design}"

    @property
    def finding(self) -> str:
        """The result in a sentence."""
        name, rivals = MEASURES[self.measure], self.contenders[1:]
        value = self._format(self[self.best].estimate(self.measure))
        if len(self) == 1:
            return f"{self.best}: {name} {value}."
        lead = f"{self.best} has the {'lowest' if self._sign > 0 else 'highest'} {name} ({value})"
        if self.design.replications == 1:
            return f"{lead}, but one replication cannot tell skill from luck."
        if not rivals:
            return f"{lead}, clearly ahead of {'the rest' if len(self) > 2 else self.ranking[1]}."
        others = " or ".join(rivals) if len(rivals) <= 2 else f"{len(rivals)} others"
        return f"{lead}, but these replications cannot tell it from {others}."

    @property
    def notes(self) -> list[str]:
        """Sentences to go under the table: each sweep's answer, and how to read the intervals."""
        notes = []
        if self.design.replications > 1:
            for sweep in self.sweeps:
                rivals = len(sweep.contenders) - 1
                doubt = f" ({rivals} more too close to call)" if rivals else ""
                expected = f"{MEASURES[self.measure]} {self._format(sweep.expected)}"
                notes.append(f"Best of its grid: {sweep.best}{doubt}; without luck, {expected}.")
            joint = "; those behind the best are paired and simultaneous" * (len(self) > 1)
            notes.append(f"Intervals are 95%{joint}.")
        return notes

    def table(self) -> Table:
        """One row per policy, best first, with the columns that say something."""
        outcomes = [self[label] for label in self.ranking]
        shown = [self.measure, "regret", "total_reward", "optimal_share"]
        shown += ["rounds"] * any((one.rounds < self.design.rounds).any() for one in outcomes)
        shown += ["simple_regret", "error"]
        shown += ["undelivered"] * any(one.undelivered.any() for one in outcomes)
        columns = [["Policy", *self.ranking]]
        for measure in dict.fromkeys(shown):
            if any(estimates := [outcome.estimate(measure) for outcome in outcomes]):
                cells = [plus_minus(found, measure in _PERCENT) for found in estimates]
                columns.append([MEASURES[measure].capitalize(), *cells])
        if len(self) > 1:
            percent = self.measure in _PERCENT
            behind = [with_range(self.differences[label], percent) for label in self.ranking[1:]]
            columns.insert(2, ["Behind the best", "best", *behind])
        header, *rows = map(list, zip(*columns, strict=True))
        return Table(header, rows)

    def to_dict(self) -> dict[str, Any]:
        """The summary, ready for JSON. Policies are listed best first."""
        return {
            "label": self.environment.label,
            "environment": self.environment.description,
            **self.design.to_dict(),
            "measure": self.measure,
            "best": self.best,
            "contenders": self.contenders,
            "finding": self.finding,
            "policies": [
                self[label].to_dict() | {"behind_best": self.differences[label].to_dict()}
                for label in self.ranking
            ],
            "sweeps": [sweep.to_dict() for sweep in self.sweeps],
        }

    def __repr__(self) -> str:
        return "\n".join([self.heading, "", str(self.table()), "", self.finding, *self.notes])

    def _repr_html_(self) -> str:
        below = "".join(element("p", line) for line in [self.finding, *self.notes])
        return element("p", self.heading) + self.table()._repr_html_() + below

    def _labelled_outcomes(self) -> list[tuple[str, Outcome]]:
        return [(self.environment.label, outcome) for outcome in self.values()]

    @property
    def _sign(self) -> int:
        return -1 if self.measure in _HIGHER_IS_BETTER else 1

    def _loss(self, label: str) -> Floats:
        return np.asarray(self._sign * getattr(self[label], self.measure), dtype=float)

    def _format(self, found: Estimate | None) -> str:
        return plus_minus(found, self.measure in _PERCENT)

    def _behind(self, ranking: list[str]) -> dict[str, Estimate]:
        best = self._loss(ranking[0])
        return {one: paired_difference(self._loss(one) - best, len(ranking)) for one in ranking}

    def _sweep(self, name: str) -> Sweep:
        labels = [label for label, outcome in self.items() if outcome.entry.grid == name]
        scores = [self._sign * self._loss(label) for label in labels]
        ranking = [label for label in self.ranking if label in labels]
        return Sweep(
            name=name,
            labels=labels,
            values=[self[label].entry.values for label in labels],
            estimates=[estimate(score) for score in scores],
            best=ranking[0],
            contenders=_unbeaten(self._behind(ranking)),
            expected=cross_fitted(scores, self._sign),
        )


def _unbeaten(differences: dict[str, Estimate]) -> list[str]:
    return [label for label, behind in differences.items() if not behind.low > 0]
