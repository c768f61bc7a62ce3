"""Top-two Thompson sampling."""

import math
from abc import abstractmethod
from random import Random

import attrs

from manyarms.core import Policy, Step, argmax, kl, parameter, probability
from manyarms.policies.gaussian_thompson import GaussianThompson
from manyarms.policies.maths.allocation import separation
from manyarms.policies.scores import best_arm, best_arm_chances
from manyarms.policies.thompson import BetaSampler

_SMALLEST, _LARGEST = 1e-300, 1e300


# No slots, so that a policy can pair it with a sampler.
@attrs.define(slots=False)
class TopTwo(Policy):
    """Splits pulls between a sampler's choice, the leader, and its closest challenger.

    The challenger is the arm against which the leader has the least evidence.
    """

    leader_share: float = parameter(probability, 0.5)

    @abstractmethod
    def beliefs(self, step: Step) -> tuple[list[float], list[float]]:
        """Each arm's posterior mean, and a second figure that says how sure it is."""

    @abstractmethod
    def evidence_against(self, high: float, high_sure: float, low: float, low_sure: float) -> float:
        """The log-likelihood ratio against the lower of two beliefs being as good as the higher."""

    def select(self, step: Step, rng: Random) -> int:
        leader: int = super().select(step, rng)  # type: ignore[safe-super]
        if rng.random() < self.leader_share:
            return leader
        return best_arm(self._closeness(step, leader), step, rng)

    def probabilities(self, step: Step) -> list[float]:
        leads, means = super().probabilities(step), self.beliefs(step)[0]
        # A leader's challenger is any other arm with as high a mean, if there is one. So going up
        # through the means, each arm collects a share from the leaders at or below its own.
        arms = sorted(step.available_arms(), key=lambda arm: means[arm])
        seconds, collected, start = [0.0] * step.n_arms, 0.0, 0
        for end in range(1, len(arms) + 1):
            if end == len(arms) or means[arms[end]] > means[arms[start]]:
                rivals = len(arms) - start - 1
                for arm in arms[start:end]:
                    seconds[arm] = -leads[arm] / rivals if rivals else 0.0
                    collected -= seconds[arm]
                for arm in arms[start:end]:
                    seconds[arm] += collected
                start = end
        best = arms[-1]
        if len(arms) == 1 or means[best] > means[arms[-2]]:
            for arm, chance in enumerate(best_arm_chances(self._closeness(step, best), step)):
                seconds[arm] += leads[best] * chance
        share = self.leader_share
        return [share * leads[arm] + (1.0 - share) * seconds[arm] for arm in range(step.n_arms)]

    def recommend(self, step: Step, rng: Random) -> int:
        means = self.beliefs(step)[0]
        return argmax([mean if mean < math.inf else -math.inf for mean in means], rng)

    def _closeness(self, step: Step, leader: int) -> list[float]:
        """0 for an arm whose mean is as high as the leader's, and less the further it is behind."""
        means, sure = self.beliefs(step)
        closeness = [0.0] * step.n_arms
        for arm in range(step.n_arms):
            if means[arm] < means[leader]:
                evidence = self.evidence_against(means[leader], sure[leader], means[arm], sure[arm])
                closeness[arm] = -min(max(evidence, _SMALLEST), _LARGEST)
        closeness[leader] = -math.inf
        return closeness


@attrs.define
class TopTwoThompson(TopTwo, BetaSampler):
    """Splits pulls between Thompson's choice and its closest challenger, to find the best sooner.

    >>> step = Step.from_counts(pulls=[500, 500, 500], totals=[400, 300, 100])
    >>> [round(chance, 3) for chance in TopTwoThompson().probabilities(step)]
    [0.5, 0.5, 0.0]

    Russo (2016), Simple Bayesian algorithms for best arm identification. This is the T3C variant of
    Shang and others (2020), on posterior means. The original redraws until another arm wins, which
    takes exponentially longer as evidence grows.

    Args:
        leader_share: The chance of pulling Thompson's choice, and not its challenger.
        alpha: The prior's wins: one number, or one for each arm.
        beta: The prior's losses, likewise.
    """

    counts_only = True

    def beliefs(self, step: Step) -> tuple[list[float], list[float]]:
        rates, counts = [0.0] * step.n_arms, [0.0] * step.n_arms
        for arm in range(step.n_arms):
            wins, losses = self.posterior(step, arm)
            rates[arm], counts[arm] = wins / (wins + losses), wins + losses
        return rates, counts

    def evidence_against(self, high: float, high_sure: float, low: float, low_sure: float) -> float:
        return separation(high, high_sure, low, low_sure, kl)


@attrs.define
class TopTwoGaussianThompson(TopTwo, GaussianThompson):
    """`TopTwoThompson` for rewards of any size, on the posteriors of `GaussianThompson`.

    >>> step = Step.from_counts(pulls=[50, 50, 50], totals=[4000, 3000, 1000])
    >>> [round(chance, 3) for chance in TopTwoGaussianThompson(std=10).probabilities(step)]
    [0.5, 0.5, 0.0]

    Shang and others (2020), Fixed-confidence guarantees for Bayesian best-arm identification; T3C.

    Args:
        std: The noise of one reward. Left out, it is estimated.
        prior_mean: The mean of a normal prior on an arm's mean.
        prior_std: The standard deviation of that prior. Left out, the prior is flat.
        leader_share: The chance of pulling Thompson's choice, and not its challenger.
    """

    def beliefs(self, step: Step) -> tuple[list[float], list[float]]:
        return self.posteriors(step)

    def evidence_against(self, high: float, high_sure: float, low: float, low_sure: float) -> float:
        variance = high_sure * high_sure + low_sure * low_sure
        return (high - low) * (high - low) / (2.0 * variance) if variance else math.inf
