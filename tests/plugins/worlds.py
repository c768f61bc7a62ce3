"""Environments, in as many styles as the policies."""

import math
from dataclasses import dataclass

import attrs
import numpy as np

from manyarms import Environment
from manyarms.environments import Bernoulli

HOURS = 24
PRICES = (5, 9, 14.5)


class Fatigue(Bernoulli):
    """An arm wears out as it is pulled, and recovers as it rests."""

    def pull(self, arm, rng):
        reward = super().pull(arm, rng)
        for other in range(self.n_arms):
            if other == arm:
                self.rates[other] *= 0.99
            else:
                self.rates[other] = min(0.9, self.rates[other] + 0.002)
        return reward


class Pricing(Environment):
    def __init__(self):
        self.hour = 0

    @property
    def n_arms(self):
        return len(PRICES)

    def demand(self, price):
        return math.exp(-price / 10) * (0.8 + 0.2 * math.sin(2 * math.pi * self.hour / HOURS))

    def advance(self, t, rng):
        self.hour = t % HOURS

    def pull(self, arm, rng):
        return PRICES[arm] if rng.random() < self.demand(PRICES[arm]) else 0

    def mean(self, arm):
        return PRICES[arm] * self.demand(PRICES[arm])


@dataclass
class WaitingTimes(Environment):
    servers: int = 3

    @property
    def n_arms(self):
        return self.servers

    def reset(self, rng):
        self.speeds = np.array([rng.uniform(0.5, 2) for _ in range(self.servers)])

    def pull(self, arm, rng):
        return -rng.expovariate(self.speeds[arm])

    def mean(self, arm):
        return -1 / self.speeds[arm]


@attrs.define
class Segments(Environment):
    """Visitors of two kinds; its rewards are booleans."""

    rates: list[list[float]] = attrs.Factory(lambda: [[0.2, 0.6, 0.4], [0.7, 0.1, 0.4]])
    segment: int = 0

    n_arms = 3
    n_features = 2

    def advance(self, t, rng):
        self.segment = rng.choices([0, 1], [0.7, 0.3], k=1)[0]

    def context(self):
        return [1 if kind == self.segment else 0 for kind in range(2)]

    def pull(self, arm, rng):
        return rng.random() < self.mean(arm)

    def mean(self, arm):
        return self.rates[self.segment][arm]
