"""`Leader`'s search when arms can be absent, so that any arm may be the best one left."""

import math
from random import Random

import attrs

from manyarms.core import Step, state
from manyarms.policies.search.scan import Scan, Search, SearchingPolicy


@attrs.define
class Ranking(Search):
    """Keeps the arms in order of their index, and takes the first that is available."""

    order: list[int] = state(list)  # best first; empty until it is needed
    scores: list[float] = state(list)
    pulls: list[int] = state(list)  # the feedback that each score reflects
    received: int = state(0)  # its sum

    def reset(self, policy: SearchingPolicy, step: Step) -> None:
        self.order.clear()

    def pick(self, policy: SearchingPolicy, step: Step, rng: Random) -> int:
        if not self.order:
            self._sort(policy, step)
        while self.received < step.received:
            self._move_one(policy, step)
        order, scores, first = self.order, self.scores, 0
        while not step.available[order[first]]:
            first += 1
        top, end = scores[order[first]], first + 1
        while end < step.n_arms and scores[order[end]] == top:
            end += 1
        if end == first + 1 and top > -math.inf:
            return order[first]
        return Scan().pick(policy, step, rng)  # which knows how ties are broken

    def _sort(self, policy: SearchingPolicy, step: Step) -> None:
        scores = self.scores = policy.indices(step)
        self.order = sorted(range(step.n_arms), key=lambda arm: -scores[arm])
        self.pulls, self.received = step.pulls.copy(), step.received

    def _move_one(self, policy: SearchingPolicy, step: Step) -> None:
        """Put an arm that has had feedback in its new place. Most such arms are near the front."""
        order, scores, place = self.order, self.scores, 0
        while self.pulls[order[place]] == step.pulls[order[place]]:
            place += 1
        arm = order[place]
        self.received += step.pulls[arm] - self.pulls[arm]
        self.pulls[arm] = step.pulls[arm]
        scores[arm] = score = policy.index(step, arm)
        while place > 0 and scores[order[place - 1]] < score:
            order[place] = order[place - 1]
            place -= 1
        while place + 1 < step.n_arms and scores[order[place + 1]] > score:
            order[place] = order[place + 1]
            place += 1
        order[place] = arm
