"""Track-and-Stop."""

import math
from random import Random

import attrs

from manyarms.core import (
    Needs,
    Policy,
    Step,
    argmax,
    argmax_probabilities,
    kl,
    number,
    one_of,
    optional,
    parameter,
    positive,
)
from manyarms.policies.maths.allocation import optimal_shares, separation
from manyarms.policies.scores import averages, neglect, times_chosen


@attrs.define
class TrackAndStop(Policy):
    """Pulls the arms in the shares that would find the best soonest, and stops when it is sure.

    If it stops, its arm is the best with chance at least 1 - `delta`.

    >>> from manyarms import Runner, environments
    >>> result = Runner(environments.Bernoulli([0, 1]), TrackAndStop()).run(1000)
    >>> result.recommended, result.rounds
    (1, 9)

    Garivier and Kaufmann (2016), Optimal best arm identification with fixed confidence; with direct
    tracking, and Chernoff's stopping rule.

    Args:
        delta: The most chance of stopping on a wrong arm.
        threshold: The evidence needed. "proven" keeps the guarantee: it is the paper's
            `ln(2 t (arms - 1) / delta)` or, given `std`, a bound from a normal mixture.
            "heuristic" is the `ln((ln t + 1) / delta)` of the paper's experiments, which stops
            sooner and has no proof.
        std: The (sub-Gaussian) noise of one reward. Left out, rewards are 0 or 1.
    """

    needs = Needs(binary=True, all_arms=True, instead="TrackAndStop(std=...)")

    delta: float = parameter(number(0, 1, strict=True), 0.05)
    threshold: str = parameter(one_of("proven", "heuristic"), "proven")
    std: float | None = parameter(optional(positive), None)

    def __attrs_post_init__(self) -> None:
        if self.std is not None:
            vars(self).update(needs=Needs(all_arms=True))

    def select(self, step: Step, rng: Random) -> int:
        return argmax(self._shortfalls(step), rng)

    def probabilities(self, step: Step) -> list[float]:
        return argmax_probabilities(self._shortfalls(step))

    def finished(self, step: Step) -> bool:
        if min(step.pulls) == 0:
            return False
        means, pulls = averages(step, untried=0.0), step.pulls
        best = means.index(max(means))
        return all(
            separation(means[best], pulls[best], means[arm], pulls[arm], self.divergence)
            > self._evidence_needed(step, pulls[best], pulls[arm])
            for arm in range(step.n_arms)
            if arm != best
        )

    def recommend(self, step: Step, rng: Random) -> int:
        return argmax(averages(step, untried=-math.inf), rng)

    def divergence(self, p: float, q: float) -> float:
        if self.std is None:
            return kl(p, q)
        score = (p - q) / self.std
        return 0.5 * score * score

    def _shortfalls(self, step: Step) -> list[float]:
        """How far each arm is behind its share. Any arm far behind sqrt(t) pulls comes first."""
        arms = range(step.n_arms)
        fewest = min(times_chosen(step, arm) for arm in arms)
        if min(step.pulls) == 0 or fewest < math.sqrt(step.t) - step.n_arms / 2:
            return neglect(step, arms)
        half = 0.5 if self.std is None else 0.0  # a win and a loss, to keep divergences finite
        means = [(step.totals[arm] + half) / (step.pulls[arm] + 2.0 * half) for arm in arms]
        shares = optimal_shares(means, self.divergence)
        return [step.t * shares[arm] - times_chosen(step, arm) for arm in arms]

    def _evidence_needed(self, step: Step, pulls: int, other_pulls: int) -> float:
        if self.threshold == "heuristic":
            return math.log((math.log(step.received) + 1.0) / self.delta)
        odds = (step.n_arms - 1) / self.delta
        if self.std is None:
            return math.log(2.0 * step.received * odds)
        # Ville's inequality, for each arm's likelihood ratio mixed over a N(0, std²) shift.
        mixing = 0.5 * math.log((1.0 + pulls) * (1.0 + other_pulls))
        return (1.0 + 1.0 / min(pulls, other_pulls)) * (math.log(odds) + mixing)
