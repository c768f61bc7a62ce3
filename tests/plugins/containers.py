"""Policies that keep their state in dicts and deques, or that call SciPy."""

from collections import deque
from dataclasses import dataclass

from scipy import stats

from manyarms import Policy


@dataclass
class Record:
    wins: float = 1.0
    pulls: int = 1


class DictOfObjects(Policy):
    def reset(self, step):
        self.records = {arm: Record() for arm in range(step.n_arms)}

    def select(self, step, rng):
        return max(self.records, key=lambda a: self.records[a].wins / self.records[a].pulls)

    def update(self, step, feedback):
        self.records[feedback.arm].wins += feedback.reward
        self.records[feedback.arm].pulls += 1


class DequeWindow(Policy):
    def reset(self, step):
        self.windows = [deque([1.0], maxlen=10) for _ in range(step.n_arms)]

    def select(self, step, rng):
        return max(range(step.n_arms), key=lambda a: sum(self.windows[a]) / len(self.windows[a]))

    def update(self, step, feedback):
        self.windows[feedback.arm].append(feedback.reward)


class SciPyQuantile(Policy):
    def select(self, step, rng):
        wins, pulls = step.totals, step.pulls
        losses = [n - w for n, w in zip(pulls, wins, strict=True)]
        bounds = stats.beta.ppf(0.9, [w + 1 for w in wins], [x + 1 for x in losses])
        return int(bounds.argmax())
