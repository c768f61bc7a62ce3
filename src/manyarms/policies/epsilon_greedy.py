"""Epsilon-greedy."""

from random import Random

import attrs

from manyarms.core import Step, one_of, parameter, probability, state
from manyarms.policies.scores import best_arm_chances, first_best_arm, with_exploration
from manyarms.policies.search import Leader, SearchingPolicy


@attrs.define
class EpsilonGreedy(SearchingPolicy):
    """With chance `epsilon` a random arm; otherwise an untried arm, or the best average so far.

    >>> EpsilonGreedy(0.5).probabilities(Step.from_counts(pulls=[2, 100], totals=[2, 10]))
    [0.75, 0.25]

    Sutton and Barto (2018), Reinforcement Learning, section 2.2.

    Args:
        epsilon: The chance of exploring in a round.
        ties: "first" (the lowest-numbered arm) or "random". Left out, it is "first" in a plain
            `Runner` run, which follows the exact rule, and "random" everywhere else.
    """

    counts_only = True
    shortcut = Leader

    epsilon: float = parameter(probability, 0.1)
    ties: str | None = parameter(one_of(None, "first", "random"), None)
    explored: bool = state(False)
    _exact_rule: bool = state(False)

    def select(self, step: Step, rng: Random) -> int:
        self.explored = rng.random() < self.epsilon
        if self.explored:
            return step.random_arm(rng)
        return self.search.pick(self, step, rng)

    def index(self, step: Step, arm: int) -> float:
        return step.totals[arm] / step.pulls[arm]

    def probabilities(self, step: Step) -> list[float]:
        greedy = best_arm_chances(self.indices(step), step)
        if self.first_wins:
            first = first_best_arm(greedy, step)
            greedy = [float(arm == first) for arm in range(step.n_arms)]
        return with_exploration(greedy, self.epsilon, step)

    @property
    def first_wins(self) -> bool:
        return self._exact_rule if self.ties is None else self.ties == "first"

    def adapt_to_run(self, *, exact_rule: bool, shortcuts: bool) -> None:
        super().adapt_to_run(exact_rule=exact_rule, shortcuts=shortcuts)
        self._exact_rule = exact_rule
