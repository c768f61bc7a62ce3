"""Thompson sampling for rewards of any size."""

import math
from abc import abstractmethod
from random import Random

import attrs

from manyarms.core import Feedback, Policy, Step, argmax, variates
from manyarms.core.arithmetic import total
from manyarms.core.validation import optional, parameter, positive, state
from manyarms.policies.posterior import gaussian_p_best
from manyarms.policies.scores import averages


class NormalSampler(Policy):
    """Thompson sampling from independent normal posteriors."""

    @abstractmethod
    def posteriors(self, step: Step) -> tuple[list[float], list[float]]:
        """Each arm's posterior mean and standard deviation."""

    def select(self, step: Step, rng: Random) -> int:
        means, stds = self.posteriors(step)
        return argmax([means[a] + stds[a] * variates.normal(rng) for a in range(step.n_arms)], rng)

    def probabilities(self, step: Step) -> list[float]:
        means, stds = self.posteriors(step)
        return gaussian_p_best(means, stds)


@attrs.define
class GaussianThompson(NormalSampler):
    """Draws a mean for each arm from a normal posterior, and pulls the arm with the highest.

    Arms with no feedback come first. `std` is the noise of one reward. Left out, it is estimated,
    so that the rewards' units do not matter. The estimate errs on the high side: it is the larger
    of all arms' pooled variance and the arm's own, which counts the spread of the averages as one
    more deviation.

    >>> policy, step = GaussianThompson(std=10), Step.from_counts([50, 50], totals=[900, 1000])
    >>> [round(chance, 3) for chance in policy.probabilities(step)]
    [0.159, 0.841]

    Thompson (1933), with a flat prior: the posterior is N(average, std² / pulls).
    """

    std: float | None = parameter(optional(positive), None)
    _squares: list[float] = state(list)  # each arm's summed squared deviations,
    _deviations: list[int] = state(list)  # and their number

    def reset(self, step: Step) -> None:
        self._squares, self._deviations = [0.0] * step.n_arms, [0] * step.n_arms

    def update(self, step: Step, feedback: Feedback) -> None:
        arm, pulls = feedback.arm, step.pulls[feedback.arm]
        if pulls > 1:  # Welford's method
            deviation = feedback.reward - step.mean(arm)
            self._squares[arm] += deviation * deviation * pulls / (pulls - 1)
            self._deviations[arm] += 1

    def posteriors(self, step: Step) -> tuple[list[float], list[float]]:
        means, pulls = averages(step, untried=math.inf), step.pulls
        if min(pulls) == 0:
            return means, [0.0] * step.n_arms
        if self.std is not None:
            return means, [self.std / math.sqrt(count) for count in pulls]
        spread = max(means) - min(means)
        pooled = total(self._squares) / max(sum(self._deviations), 1)
        stds = []
        for arm, squares in enumerate(self._squares):
            own = (squares + spread * spread) / (self._deviations[arm] + 1)
            stds.append(math.sqrt(max(own, pooled) / pulls[arm]))
        return means, stds
