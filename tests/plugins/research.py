"""Policies in the style of research code: NumPy, inheritance and formulas from papers."""

import math
from dataclasses import dataclass

import attrs
import numpy as np

from manyarms import IndexPolicy, Needs, Policy, RandomizedPolicy, argmax
from manyarms.policies import UCB1, EpsilonGreedy

TINY = 1e-12


class ArrayUCB(Policy):
    def __init__(self, c=1.5):
        self.c = c

    def reset(self, step):
        self.N = np.zeros(step.n_arms)
        self.Q = np.zeros(step.n_arms)

    def select(self, step, rng):
        if step.t < step.n_arms:
            return step.t
        return np.argmax(self.Q + self.c * np.sqrt(math.log(step.t) / self.N))

    def update(self, step, feedback):
        a = feedback.arm
        self.N[a] += 1
        self.Q[a] += (feedback.reward - self.Q[a]) / self.N[a]


class NormalPosterior(Policy):
    def __init__(self, n_arms=3):
        self.mu = np.zeros(n_arms)
        self.precision = np.ones(n_arms)
        self.visits = np.zeros(n_arms, dtype=int)

    def select(self, step, rng):
        theta = [rng.gauss(m, p**-0.5) for m, p in zip(self.mu, self.precision, strict=True)]
        return int(np.argmax(theta))

    def update(self, step, feedback):
        k, r = feedback.arm, feedback.reward
        self.mu[k] = (self.precision[k] * self.mu[k] + r) / (self.precision[k] + 1)
        self.precision[k] += 1
        self.visits[k] += 1


@attrs.define
class CoolingGreedy(EpsilonGreedy):
    decay: float = 0.995

    def select(self, step, rng):
        self.epsilon *= self.decay
        return super().select(step, rng)


class ClippedUCB(UCB1):
    def __init__(self, ceiling=1):
        super().__init__()
        self.ceiling = ceiling

    def index(self, step, arm):
        return min(self.ceiling, super().index(step, arm))


def bernoulli_kl(p, q):
    p = min(max(p, TINY), 1 - TINY)
    q = min(max(q, TINY), 1 - TINY)
    return p * math.log(p / q) + (1 - p) * math.log((1 - p) / (1 - q))


def upper_bound(mean, level, precision=1e-4):
    low, high = mean, 1
    while high - low > precision:
        middle = (low + high) / 2
        if bernoulli_kl(mean, middle) > level:
            high = middle
        else:
            low = middle
    return low


class BisectedKL(IndexPolicy):
    def index(self, step, arm):
        return upper_bound(step.mean(arm), level=math.log(step.t) / step.pulls[arm])


@attrs.define
class Hedge(RandomizedPolicy):
    needs = Needs(probability=True, rewards=(0, 1))

    gamma: float = 0.1
    weights: list[float] = attrs.field(init=False, factory=list)

    def reset(self, step):
        self.weights = [1] * step.n_arms

    def probabilities(self, step):
        total = sum(w for w in self.weights)
        return [(1 - self.gamma) * w / total + self.gamma / step.n_arms for w in self.weights]

    def update(self, step, feedback):
        estimate = feedback.reward / feedback.probability
        self.weights[feedback.arm] *= math.exp(self.gamma * estimate / step.n_arms)


@attrs.frozen
class PerturbedLeader(Policy):
    eta: float = 0.3

    def select(self, step, rng):
        return argmax((total + rng.expovariate(self.eta) for total in step.totals), rng)


@dataclass
class GammaArm:
    shape: float = 1
    rate: float = 1

    def sample(self, rng):
        return rng.gammavariate(self.shape, 1 / self.rate)

    def observe(self, count):
        self.shape += count
        self.rate += 1


class GammaPoisson(Policy):
    """One small object per arm."""

    def reset(self, step):
        self.arms = [GammaArm() for _ in range(step.n_arms)]

    def select(self, step, rng):
        return max(range(len(self.arms)), key=lambda i: self.arms[i].sample(rng))

    def update(self, step, feedback):
        self.arms[feedback.arm].observe(feedback.reward)


def dot(u, v):
    return sum(a * b for a, b in zip(u, v, strict=True))


@dataclass
class NoisyRegression(Policy):
    needs = Needs(context=True)

    learning_rate: float = 0.05

    def reset(self, step):
        self.w = [[0] * step.n_features for _ in range(step.n_arms)]

    def select(self, step, rng):
        noise = 1 / (1 + step.t) ** 0.5
        scores = [dot(w, step.context) + rng.normalvariate(0, noise) for w in self.w]
        return argmax(scores, rng)

    def update(self, step, feedback):
        w = self.w[feedback.arm]
        error = feedback.reward - dot(w, feedback.context)
        for j, x in enumerate(feedback.context):
            w[j] += self.learning_rate * error * x


class MatrixPerceptron(Policy):
    needs = Needs(context=True)

    def reset(self, step):
        self.W = np.zeros((step.n_arms, step.n_features))

    def select(self, step, rng):
        if rng.random() < 0.1:
            return rng.randrange(step.n_arms)
        rows, columns = self.W.shape
        return np.argmax(
            [sum(self.W[i, j] * step.context[j] for j in range(columns)) for i in range(rows)]
        )

    def update(self, step, feedback):
        self.W[feedback.arm] += 0.1 * feedback.reward * np.array(feedback.context)


class Racing(Policy):
    """Drops arms, stops the run and recommends the survivor."""

    def reset(self, step):
        self.active = list(range(step.n_arms))

    def select(self, step, rng):
        return min(self.active, key=lambda a: step.pulls[a])

    def update(self, step, feedback):
        n = min(step.pulls[a] for a in self.active)
        if n > 0:
            radius = math.sqrt(math.log(n + 1) / n) / 2
            leader = max(step.mean(a) for a in self.active)
            self.active = [a for a in self.active if step.mean(a) + radius >= leader - radius]

    def finished(self, step):
        return len(self.active) == 1

    def recommend(self, step, rng):
        return max(self.active, key=step.mean)
