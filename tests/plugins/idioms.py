"""Policies in the habits of bandit code in the wild: NumPy, SciPy and generators of their own."""

import math
import random
from collections import Counter, defaultdict

import numpy as np
from scipy import stats

from manyarms import Policy
from manyarms.environments import Bernoulli, Gaussian, Linear


class Averages(Policy):
    def reset(self, step):
        self.counts, self.values = np.zeros(step.n_arms), np.zeros(step.n_arms)

    def update(self, step, feedback):
        arm = feedback.arm
        self.counts[arm] += 1
        self.values[arm] += (feedback.reward - self.values[arm]) / self.counts[arm]


class NumPyEpsilonGreedy(Averages):
    def select(self, step, rng):
        if np.random.rand() < 0.1:
            return np.random.randint(step.n_arms)
        return np.argmax(self.values)


class NumPyUCB(Averages):
    def select(self, step, rng):
        if step.t < step.n_arms:
            return step.t
        return np.argmax(self.values + np.sqrt(2 * np.log(step.t) / self.counts))


class NumPyThompson(Policy):
    def reset(self, step):
        self.wins, self.losses = np.ones(step.n_arms), np.ones(step.n_arms)

    def select(self, step, rng):
        return np.argmax(np.random.beta(self.wins, self.losses))

    def update(self, step, feedback):
        self.wins[feedback.arm] += feedback.reward
        self.losses[feedback.arm] += 1 - feedback.reward


class Arm:
    def __init__(self):
        self.a = self.b = 1

    def sample(self):
        return stats.beta.rvs(self.a, self.b)


class SciPyThompson(Policy):
    def reset(self, step):
        self.arms = [Arm() for _ in range(step.n_arms)]

    def select(self, step, rng):
        return np.argmax([arm.sample() for arm in self.arms])

    def update(self, step, feedback):
        self.arms[feedback.arm].a += feedback.reward
        self.arms[feedback.arm].b += 1 - feedback.reward


class Eliminating(Averages):
    def reset(self, step):
        super().reset(step)
        self.active = np.arange(step.n_arms)

    def select(self, step, rng):
        if step.t % 100 == 99:
            values = self.values[self.active]
            self.active = np.delete(self.active, np.where(values < values.max() - 0.5)[0])
        return self.active[np.argmin(self.counts[self.active])]


class Preferences(Policy):
    def __init__(self):
        self.generator = np.random.default_rng(3)

    def reset(self, step):
        self.liking, self.average = np.zeros(step.n_arms), 0

    def select(self, step, rng):
        weights = np.exp(self.liking - self.liking.max())
        self.chances = weights / weights.sum()
        return self.generator.choice(step.n_arms, p=self.chances)

    def update(self, step, feedback):
        self.average += (feedback.reward - self.average) / step.t
        others, change = np.arange(step.n_arms) != feedback.arm, feedback.reward - self.average
        self.liking[feedback.arm] += 0.1 * change * (1 - self.chances[feedback.arm])
        self.liking[others] -= 0.1 * change * self.chances[others]


class Counters(Policy):
    def reset(self, step):
        self.pulls, self.rewards = Counter(), defaultdict(list)

    def score(self, arm, t):
        try:
            bonus = math.sqrt(2 * math.log(t + 1) / self.pulls[arm])
        except ZeroDivisionError:
            return float("inf")
        return np.mean(self.rewards[arm][-30:]) + bonus

    def select(self, step, rng):
        scores = {arm: self.score(arm, step.t) for arm in range(step.n_arms)}
        best = max(scores.values())
        return random.choice([arm for arm, score in scores.items() if score == best])

    def update(self, step, feedback):
        self.pulls[feedback.arm] += 1
        self.rewards[feedback.arm].append(feedback.reward)


def divergence(p, q):
    tiny = np.finfo(float).eps
    p, q = min(max(p, tiny), 1 - tiny), np.clip(q, tiny, 1 - tiny)
    return p * np.log(p / q) + (1 - p) * np.log((1 - p) / (1 - q))


class RecursiveKL(Policy):
    def __upper(self, p, level, low, high, depth=0):
        middle = (low + high) / 2
        if depth > 12:
            return middle
        if divergence(p, middle) > level:
            return self.__upper(p, level, low, middle, depth + 1)
        return self.__upper(p, level, middle, high, depth + 1)

    def select(self, step, rng):
        if 0 in step.pulls:
            return step.pulls.index(0)
        means, level = map(step.mean, range(step.n_arms)), np.log(step.t)
        pairs = zip(list(means), step.pulls, strict=True)
        return np.argmax([self.__upper(p, level / n, p, 1.0) for p, n in pairs])


class NormalGamma(Policy):
    def reset(self, step):
        self.beliefs = [(0.0, 1.0, 1.0, 1.0)] * step.n_arms

    def select(self, step, rng):
        draws = []
        for mean, weight, shape, rate in self.beliefs:
            precision = np.random.gamma(shape, 1 / rate)
            draws.append(np.random.normal(loc=mean, scale=1 / np.sqrt(weight * precision)))
        return draws.index(max(draws))

    def update(self, step, feedback):
        (mean, n, shape, rate), x = self.beliefs[feedback.arm], feedback.reward
        rate += n * (x - mean) ** 2 / (2 * (n + 1))
        self.beliefs[feedback.arm] = ((n * mean + x) / (n + 1), n + 1, shape + 0.5, rate)


class DictOfModels(Policy):
    def reset(self, step):
        size = step.n_features
        self.models = {
            arm: {"A": np.identity(size), "b": np.zeros(size), "n": 0} for arm in range(step.n_arms)
        }

    def select(self, step, rng):
        x, scores = np.array(step.context), {}
        for arm, model in self.models.items():
            inverse = np.linalg.inv(model["A"])
            scores[arm] = inverse @ model["b"] @ x + 0.5 * np.sqrt(x @ inverse @ x)
        return max(scores, key=scores.get)

    def update(self, step, feedback):
        x, model = np.array(feedback.context), self.models[feedback.arm]
        model["A"] += np.outer(x, x)
        model["b"] += feedback.reward * x
        model["n"] += 1


class DiagonalLogistic(Policy):
    def reset(self, step):
        self.weights = np.zeros((step.n_arms, step.n_features))
        self.precisions = np.ones_like(self.weights)

    def select(self, step, rng):
        return np.random.normal(self.weights, self.precisions**-0.5).dot(step.context).argmax()

    def update(self, step, feedback):
        arm, x = feedback.arm, np.array(feedback.context)
        chance = 1 / (1 + np.exp(-self.weights[arm, :] @ x))
        self.precisions[arm, :] += chance * (1 - chance) * x**2
        self.weights[arm] -= (chance - (feedback.reward > 0)) * x / self.precisions[arm]


COINS = Bernoulli([0.1 + 0.08 * arm for arm in range(10)])
PORTS = [
    *((cls, COINS) for cls in (NumPyEpsilonGreedy, NumPyUCB, NumPyThompson, SciPyThompson)),
    *((cls, COINS) for cls in (Eliminating, Preferences, Counters, RecursiveKL)),
    (NormalGamma, Gaussian([0.2 * arm for arm in range(10)])),
    *((cls, Linear(5, 5)) for cls in (DictOfModels, DiagonalLogistic)),
]
