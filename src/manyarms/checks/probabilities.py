"""Whether a policy's `probabilities` are those of its `select`."""

import math
from collections.abc import Sequence
from random import Random
from typing import Any

import attrs
from scipy.special import bdtr, bdtrc

from manyarms.checks.rules import CheckFailed, Rule, blame
from manyarms.core import Policy, Step, Survey, checked_chances
from manyarms.engine import generators_in, get_state, replica, reseed

SAMPLES = 400
FALSE_ALARM = 1e-10  # for each of the few dozen counts tested
SLACK = 0.002  # for probabilities found by quadrature


def checked_probabilities(policy: Policy, given: Any, step: Step) -> list[float]:
    """The chances of `select`, if what `probabilities` has `given` is sound."""
    with blame(Rule.SUM_TO_ONE, policy):
        chances = [float(chance) for chance in given]
    if len(chances) != step.n_arms or min(chances) < 0 or not abs(sum(chances) - 1) < 1e-6:
        detail = f"{type(policy).__name__} gave {chances} for {step.n_arms} arms in round {step.t}"
        raise CheckFailed(Rule.SUM_TO_ONE, detail)
    try:
        return list(checked_chances(policy, chances, step))
    except ValueError as error:
        raise CheckFailed(Rule.AVAILABLE_ARMS, str(error)) from None


@attrs.define
class Poll:
    """Asks copies of a policy to choose, and holds the counts against its probabilities."""

    rounds: tuple[int, ...]  # in which to ask
    rng: Random = attrs.Factory(lambda: Random(0))
    # The likeliest arm of each round polled. Pooled, these show errors too small for one round.
    favourites: list[tuple[float, int]] = attrs.Factory(list)

    def take(self, policy: Policy, step: Step, chances: Sequence[float]) -> None:
        sources = [self.rng, *Survey.of(policy).outside]
        before = repr(list(map(get_state, sources)))
        choices = [replica(policy).select(step, self.rng)]
        holds_generators = bool(generators_in(policy, copied=True))
        if not holds_generators and repr(list(map(get_state, sources))) == before:
            choices *= SAMPLES  # no draw, so every copy would choose the same
        for number in range(len(choices), SAMPLES):
            copy = replica(policy)
            for place, held in enumerate(
                generators_in(copy, copied=True) if holds_generators else ()
            ):
                reseed(held, place, step.t, number)  # or each copy would repeat one draw
            choices.append(copy.select(step, self.rng))
        counts = [choices.count(arm) for arm in range(step.n_arms)]
        for arm, (chance, count) in enumerate(zip(chances, counts, strict=True)):
            _compare(policy, f"arm {arm} in round {step.t}", chance, count, SAMPLES)
        self.favourites.append((max(chances), counts[chances.index(max(chances))]))

    def conclude(self, policy: Policy) -> None:
        # Unequal chances give a count with thinner tails than the binomial (Hoeffding, 1956).
        if self.favourites:
            chances, counts = zip(*self.favourites, strict=True)
            chance = math.fsum(chances) / len(chances)
            _compare(policy, "its likeliest arm", chance, sum(counts), SAMPLES * len(counts))


def _compare(policy: Policy, what: str, chance: float, count: int, samples: int) -> None:
    as_few = bdtr(count, samples, max(chance - SLACK, 0.0))
    as_many = bdtrc(count - 1, samples, min(chance + SLACK, 1.0))
    if min(as_few, as_many) < FALSE_ALARM:
        name = type(policy).__name__
        detail = f"{name} gives {what} a chance of {chance:.3f}"
        raise CheckFailed(Rule.MATCH_CHOICES, f"{detail}, but chose it {count} times in {samples}")
