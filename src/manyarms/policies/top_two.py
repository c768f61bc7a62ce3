"""Top-two Thompson sampling."""

import math
from random import Random

import attrs

from manyarms.core import Step, argmax
from manyarms.core.validation import parameter, probability
from manyarms.policies.divergence import kl
from manyarms.policies.scores import challengers
from manyarms.policies.thompson import BetaSampler


@attrs.define
class TopTwoThompson(BetaSampler):
    """Splits pulls between Thompson's choice and its closest challenger, to find the best sooner.

    The challenger is the arm against which the leader has the least evidence.

    >>> step = Step.from_counts(pulls=[500, 500, 500], totals=[400, 300, 100])
    >>> [round(chance, 3) for chance in TopTwoThompson().probabilities(step)]
    [0.5, 0.5, 0.0]

    Russo (2016), Simple Bayesian algorithms for best arm identification. This is the T3C variant of
    Shang and others (2020), on posterior means. The original redraws until another arm wins, which
    takes exponentially longer as evidence grows.
    """

    counts_only = True

    leader_share: float = parameter(probability, 0.5)

    def evidence(self, step: Step) -> tuple[list[int], list[float]]:
        return step.pulls, step.totals

    def select(self, step: Step, rng: Random) -> int:
        leader = super().select(step, rng)
        if rng.random() < self.leader_share:
            return leader
        return argmax(self._closeness(step, leader), rng)

    def probabilities(self, step: Step) -> list[float]:
        leads = super().probabilities(step)
        seconds = challengers(leads, lambda leader: self._closeness(step, leader))
        share = self.leader_share
        return [share * leads[arm] + (1.0 - share) * seconds[arm] for arm in range(step.n_arms)]

    def recommend(self, step: Step, rng: Random) -> int:
        return argmax([self._rate(step, arm) for arm in range(step.n_arms)], rng)

    def _rate(self, step: Step, arm: int) -> float:
        return (self.alpha + step.totals[arm]) / (self.alpha + self.beta + step.pulls[arm])

    def _closeness(self, step: Step, leader: int) -> list[float]:
        """For each arm, the log-likelihood ratio of its being at least as good as the leader."""
        closeness = [0.0] * step.n_arms
        p, m = self._rate(step, leader), self.alpha + self.beta + step.pulls[leader]
        for arm in range(step.n_arms):
            q, n = self._rate(step, arm), self.alpha + self.beta + step.pulls[arm]
            if q < p:
                pooled = (m * p + n * q) / (m + n)
                closeness[arm] = -m * kl(p, pooled) - n * kl(q, pooled)
        closeness[leader] = -math.inf
        return closeness
