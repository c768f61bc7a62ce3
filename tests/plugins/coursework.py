"""Policies in the style of a first course: plain classes, loops and lists."""

import math
from dataclasses import dataclass, field
from math import log, sqrt

import attrs

from manyarms import Policy

EXPLORATION = 2
WARM_UP = 20


@attrs.define
class Optimist(Policy):
    bonus: float = 1.0

    def select(self, step, rng):
        return max(
            range(step.n_arms), key=lambda a: (step.totals[a] + self.bonus) / (step.pulls[a] + 1)
        )


class TextbookGreedy(Policy):
    """Its values start as integers and later hold floats."""

    def __init__(self, epsilon=0.1):
        self.epsilon = epsilon
        self.counts = []
        self.values = []

    def reset(self, step):
        self.counts = [0] * step.n_arms
        self.values = [0] * step.n_arms

    def select(self, step, rng):
        if rng.random() > self.epsilon:
            return self.values.index(max(self.values))
        else:
            return rng.randrange(len(self.values))

    def update(self, step, feedback):
        arm = feedback.arm
        self.counts[arm] += 1
        n = self.counts[arm]
        self.values[arm] = ((n - 1) / n) * self.values[arm] + (1 / n) * feedback.reward


class TextbookUCB(Policy):
    def select(self, step, rng):
        for arm in range(step.n_arms):
            if step.pulls[arm] == 0:
                return arm
        best_arm = None
        best_score = float("-inf")
        total = sum(step.pulls)
        for arm, (n, reward) in enumerate(zip(step.pulls, step.totals)):  # noqa: B905
            score = reward / n + sqrt(EXPLORATION * log(total) / n)
            if score > best_score:
                best_arm, best_score = arm, score
        return best_arm


class BetaSampler(Policy):
    """Its attributes first appear in `reset`."""

    def reset(self, step):
        self.alpha = [1 for _ in range(step.n_arms)]
        self.beta = [1 for _ in range(step.n_arms)]

    def select(self, step, rng):
        samples = [rng.betavariate(a, b) for a, b in zip(self.alpha, self.beta, strict=True)]
        return samples.index(max(samples))

    def update(self, step, feedback):
        if feedback.reward == 1:
            self.alpha[feedback.arm] += 1
        else:
            self.beta[feedback.arm] += 1


@dataclass
class Boltzmann(Policy):
    temperature: float = 0.2
    q: list = field(default_factory=list)

    def reset(self, step):
        self.q = [0.0] * step.n_arms

    def select(self, step, rng):
        weights = [math.exp(q / self.temperature) for q in self.q]
        return rng.choices(range(step.n_arms), weights=weights)[0]

    def update(self, step, feedback):
        self.q[feedback.arm] += 0.1 * (feedback.reward - self.q[feedback.arm])


class WinStayLoseShift(Policy):
    def __init__(self):
        self.current = None

    def select(self, step, rng):
        if self.current is None:
            self.current = rng.randint(0, step.n_arms - 1)
        return self.current

    def update(self, step, feedback):
        if not feedback.reward:
            self.current = None


class ShuffledThenCommit(Policy):
    def __init__(self):
        self.queue = []
        self.phase = "explore"
        self.winner = -1

    def select(self, step, rng):
        if self.phase == "explore" and step.t >= WARM_UP * step.n_arms:
            self.phase = "commit"
            self.winner = max(range(step.n_arms), key=step.mean)
        if self.phase == "commit":
            return self.winner
        if not self.queue:
            self.queue = list(range(step.n_arms))
            rng.shuffle(self.queue)
        return self.queue.pop()


def average(numbers):
    return sum(numbers) / len(numbers) if numbers else 1


class RecentHistory(Policy):
    """Keeps every reward in a list per arm."""

    def __init__(self, memory=15):
        self.memory = memory

    def reset(self, step):
        self.history = [[] for _ in range(step.n_arms)]

    def select(self, step, rng):
        scores = [average(rewards[-self.memory :]) for rewards in self.history]
        best = [arm for arm, score in enumerate(scores) if score == max(scores)]
        return rng.choice(best)

    def update(self, step, feedback):
        self.history[feedback.arm].append(feedback.reward)


@dataclass(frozen=True)
class LeastPulledNowAndThen(Policy):
    every: int = 7

    def select(self, step, rng):
        arms = range(step.n_arms)
        if step.t % self.every == 0 or any(n == 0 for n in step.pulls):
            return min(arms, key=lambda a: step.pulls[a])
        return max(arms, key=lambda a: (step.mean(a), -step.pulls[a]))


class Annealing(Policy):
    FLOOR = 0.02

    def __init__(self):
        self.steps = 0
        self.earned = 0

    @property
    def epsilon(self):
        return max(self.FLOOR, 1 / math.sqrt(self.steps + 1))

    @staticmethod
    def estimate(total, count):
        return total / count if count > 0 else math.inf

    def best_arm(self, step):
        estimates = [self.estimate(step.totals[i], step.pulls[i]) for i in range(step.n_arms)]
        return max(enumerate(estimates), key=lambda pair: pair[1])[0]

    def select(self, step, rng):
        self.steps += 1
        self.explored = rng.uniform(0, 1) < self.epsilon
        return rng.randrange(0, step.n_arms) if self.explored else self.best_arm(step)

    def update(self, step, feedback):
        self.earned += feedback.reward
