"""Policies that step outside what compiles. A comment marks each line that may be named for it."""

from collections import deque
from dataclasses import dataclass
from random import Random

from scipy import stats

from manyarms import Policy

CALLS = 0


@dataclass
class Record:
    wins: float = 1.0
    pulls: int = 1


class DictOfObjects(Policy):
    def reset(self, step):
        self.records = {arm: Record() for arm in range(step.n_arms)}  # outside

    def select(self, step, rng):
        return max(self.records, key=lambda a: self.records[a].wins / self.records[a].pulls)

    def update(self, step, feedback):
        self.records[feedback.arm].wins += feedback.reward
        self.records[feedback.arm].pulls += 1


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


class Chatty(Policy):
    def select(self, step, rng):
        arm = rng.randrange(step.n_arms)
        print("round", step.t, "arm", arm)  # outside
        return arm


class DequeWindow(Policy):
    def reset(self, step):
        self.windows = [deque([1.0], maxlen=10) for _ in range(step.n_arms)]  # outside

    def select(self, step, rng):
        return max(range(step.n_arms), key=lambda a: sum(self.windows[a]) / len(self.windows[a]))

    def update(self, step, feedback):
        self.windows[feedback.arm].append(feedback.reward)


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


class SciPyQuantile(Policy):
    def select(self, step, rng):
        wins, pulls = step.totals, step.pulls
        losses = [n - w for n, w in zip(pulls, wins, strict=True)]
        bounds = stats.beta.ppf(0.9, [w + 1 for w in wins], [x + 1 for x in losses])  # outside
        return int(bounds.argmax())
