"""Policies that step outside what compiles. A comment marks each line that may be named for it."""

from random import Random

from manyarms import Policy

CALLS = 0


class HugeInteger(Policy):
    def select(self, step, rng):
        return (step.t * 6364136223846793005123456789 >> 70) % step.n_arms  # outside


class GrowingInteger(Policy):
    """Its history outgrows 64 bits only while it runs."""

    def reset(self, step):
        self.history = 1

    def select(self, step, rng):
        return self.history % 1009 % step.n_arms

    def update(self, step, feedback):
        self.history = 2 * self.history + int(feedback.reward)  # outside


class Antithetic(Random):
    def random(self):
        return 1.0 - super().random()


class OwnGenerator(Policy):
    def __init__(self):
        self.generator = Antithetic(7)

    def select(self, step, rng):
        return int(self.generator.random() * step.n_arms) % step.n_arms  # outside


class GlobalCounter(Policy):
    def select(self, step, rng):
        global CALLS  # outside
        CALLS += 1  # outside
        return CALLS % step.n_arms


class Eliminating(Policy):
    def reset(self, step):
        self.active = set(range(step.n_arms))  # outside

    def select(self, step, rng):
        return min(self.active, key=step.pulls.__getitem__)
