"""The plug-ins of the tutorial."""

import math

import attrs

from manyarms import (
    Environment,
    IndexPolicy,
    Needs,
    Policy,
    RandomizedPolicy,
    argmax,
    number,
    parameter,
    state,
)


@attrs.define
class MyPolicy(Policy):
    bonus: float = 1.0

    def select(self, step, rng):
        scores = [(step.totals[a] + self.bonus) / (step.pulls[a] + 1) for a in range(step.n_arms)]
        return argmax(scores, rng)


@attrs.define
class Forgetful(Policy):
    rate: float = parameter(number(0, 1), 0.05)
    values: list[float] = state(list)

    def reset(self, step):
        self.values = [1.0] * step.n_arms

    def select(self, step, rng):
        return argmax(self.values, rng)

    def update(self, step, feedback):
        self.values[feedback.arm] += self.rate * (feedback.reward - self.values[feedback.arm])


class RootBonus(IndexPolicy):
    def index(self, step, arm):
        return step.mean(arm) + 1 / math.sqrt(step.pulls[arm])


class Matching(RandomizedPolicy):
    needs = Needs(rewards=(0, 1))

    def probabilities(self, step):
        rates = [(step.totals[a] + 1) / (step.pulls[a] + 2) for a in range(step.n_arms)]
        total = sum(rates)
        return [rate / total for rate in rates]


@attrs.define
class Novelty(Environment):
    """Arm 1 starts out better than arm 0, and wears off."""

    half_life: float = 500.0
    lift: float = state(0.0)

    @property
    def n_arms(self):
        return 2

    def advance(self, t, rng):
        self.lift = 0.5 * 0.5 ** (t / self.half_life)

    def mean(self, arm):
        return 0.5 if arm == 0 else 0.3 + self.lift

    def pull(self, arm, rng):
        return 1.0 if rng.random() < self.mean(arm) else 0.0


if __name__ == "__main__":
    from manyarms import check_environment, check_policy, compare

    policies = [MyPolicy(), Forgetful(), RootBonus(), Matching()]
    for policy in policies:
        check_policy(policy)
    check_environment(Novelty())
    print(compare(Novelty(), policies, rounds=1000, replications=20))
