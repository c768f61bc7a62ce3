"""Thompson sampling for rewards of any size."""

import math
from abc import abstractmethod
from random import Random

import attrs

from manyarms.core import (
    Feedback,
    Policy,
    Step,
    number,
    of_arm,
    one_or_per_arm,
    optional,
    parameter,
    positive,
    state,
    total,
    variates,
)
from manyarms.policies.maths.posterior import gaussian_p_best
from manyarms.policies.priors import check_lengths
from manyarms.policies.scores import averages, best_arm, by_arm


class NormalSampler(Policy):
    """Thompson sampling from independent normal posteriors."""

    @abstractmethod
    def posteriors(self, step: Step) -> tuple[list[float], list[float]]:
        """Each arm's posterior mean and standard deviation."""

    def select(self, step: Step, rng: Random) -> int:
        means, stds = self.posteriors(step)
        draws = [means[arm] + stds[arm] * variates.normal(rng) for arm in range(step.n_arms)]
        return best_arm(draws, step, rng)

    def probabilities(self, step: Step) -> list[float]:
        means, stds = self.posteriors(step)
        arms = step.available_arms()
        return by_arm(gaussian_p_best([means[a] for a in arms], [stds[a] for a in arms]), step)


@attrs.define
class GaussianThompson(NormalSampler):
    """Draws a mean for each arm from a normal posterior, and pulls the arm with the highest.

    With no `prior_std` the prior is flat: the posterior is N(average, std² / pulls), and arms with
    no feedback come first.

    >>> policy, step = GaussianThompson(std=10), Step.from_counts([50, 50], totals=[900, 1000])
    >>> [round(chance, 3) for chance in policy.probabilities(step)]
    [0.159, 0.841]

    Thompson (1933). Each parameter is one number, or one for each arm.

    Args:
        std: The noise of one reward. Left out, it is estimated, so that the rewards' units do not
            matter. The estimate errs on the high side: it is the larger of all arms' pooled
            variance and the arm's own, which counts the spread of the averages as one more
            deviation.
        prior_mean: The mean of a normal prior on an arm's mean.
        prior_std: The standard deviation of that prior.
    """

    std: float | list[float] | None = parameter(optional(one_or_per_arm(positive)), None)
    prior_mean: float | list[float] = parameter(one_or_per_arm(number()), 0.0)
    prior_std: float | list[float] | None = parameter(optional(one_or_per_arm(positive)), None)
    _squares: list[float] = state(list)  # each arm's summed squared deviations,
    _deviations: list[int] = state(list)  # and their number

    def __attrs_post_init__(self) -> None:
        if self.prior_std is None and self.prior_mean != 0.0:
            raise ValueError("prior_mean needs a prior_std, which says how sure of it you are")

    def prepare(self, step: Step) -> None:
        check_lengths(self, step, "std", "prior_mean", "prior_std")

    def reset(self, step: Step) -> None:
        self._squares, self._deviations = [0.0] * step.n_arms, [0] * step.n_arms

    def update(self, step: Step, feedback: Feedback) -> None:
        arm, pulls = feedback.arm, step.pulls[feedback.arm]
        if pulls > 1:  # Welford's method
            deviation = feedback.reward - step.mean(arm)
            self._squares[arm] += deviation * deviation * pulls / (pulls - 1)
            self._deviations[arm] += 1

    def posteriors(self, step: Step) -> tuple[list[float], list[float]]:
        means = averages(step, untried=math.inf)
        stds = self._standard_errors(step, means)
        if self.prior_std is not None:
            for arm in range(step.n_arms):
                centre, width = of_arm(self.prior_mean, arm), of_arm(self.prior_std, arm)
                if step.pulls[arm]:
                    ratio = stds[arm] / width
                    trust = 1.0 / (1.0 + ratio * ratio)  # the data's share of the precision
                    centre += trust * (means[arm] - centre)
                    width = stds[arm] * math.sqrt(trust)
                means[arm], stds[arm] = centre, width
        return means, stds

    def _standard_errors(self, step: Step, means: list[float]) -> list[float]:
        """Of each arm's average; 0 for an arm with no feedback."""
        pulls, arms = step.pulls, range(step.n_arms)
        if self.std is not None:
            return [of_arm(self.std, a) / math.sqrt(pulls[a]) if pulls[a] else 0.0 for a in arms]
        highest = -math.inf
        for arm in arms:
            highest = max(highest, means[arm] if pulls[arm] else highest)
        spread = highest - min(means)
        pooled = total(self._squares) / max(sum(self._deviations), 1)
        errors = [0.0] * step.n_arms
        for arm in arms:
            if pulls[arm]:
                # With a prior, one arm may have rewards before there is any spread.
                extra = (
                    spread if self.prior_std is None else max(spread, of_arm(self.prior_std, arm))
                )
                own = (self._squares[arm] + extra * extra) / (self._deviations[arm] + 1)
                errors[arm] = math.sqrt(max(own, pooled) / pulls[arm])
        return errors
