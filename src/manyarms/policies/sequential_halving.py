"""Sequential halving."""

import math
from random import Random

import attrs

from manyarms.core import Feedback, Needs, Policy, Step, argmax, argmax_probabilities, state
from manyarms.policies.scores import neglect


@attrs.define
class SequentialHalving(Policy):
    """Splits the rounds into equal phases, drops the worse half after each, and stops at one arm.

    A phase ends when its rewards have arrived; until then the survivors are pulled evenly.

    >>> from manyarms import Runner, environments
    >>> result = Runner(environments.Bernoulli([0, 0, 0.5, 1]), SequentialHalving()).run(80)
    >>> result.recommended, result.pulls
    (3, [10, 10, 30, 30])

    Karnin, Koren and Somekh (2013), Almost optimal exploration in multi-armed bandits; an average
    keeps the rewards of earlier phases.
    """

    needs = Needs(horizon=True, all_arms=True)

    survivors: list[int] = state(list)
    _goal: int = state(0)  # the pulls of each survivor at which this phase ends
    _shuffled: bool = state(False)

    def reset(self, step: Step) -> None:
        self.survivors, self._shuffled = list(range(step.n_arms)), False
        self._goal = self._share(step)

    def select(self, step: Step, rng: Random) -> int:
        if not self._shuffled:  # this order settles ties at the cut
            rng.shuffle(self.survivors)
            self._shuffled = True
        return argmax(neglect(step, self.survivors), rng)

    def update(self, step: Step, feedback: Feedback) -> None:
        if all(step.pulls[arm] >= self._goal for arm in self.survivors):
            ranked = sorted(self.survivors, key=lambda arm: -step.mean(arm))
            self.survivors = ranked[: (len(ranked) + 1) // 2]
            self._goal += self._share(step)

    def probabilities(self, step: Step) -> list[float]:
        return argmax_probabilities(neglect(step, self.survivors))

    def finished(self, step: Step) -> bool:
        return len(self.survivors) == 1

    def recommend(self, step: Step, rng: Random) -> int:
        means = [step.mean(arm) if step.pulls[arm] else -math.inf for arm in self.survivors]
        return self.survivors[argmax(means, rng)]

    def _share(self, step: Step) -> int:
        assert step.rounds is not None
        phases = 1
        while 2**phases < step.n_arms:
            phases += 1
        return max(step.rounds // (phases * len(self.survivors)), 1)
