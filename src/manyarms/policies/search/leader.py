"""The search for an index that changes only when its own arm gets feedback."""

import math
from random import Random

import attrs

from manyarms.core import Step, break_tie, podium, state
from manyarms.policies.search.ranking import Ranking
from manyarms.policies.search.scan import Search, SearchingPolicy

_NEVER = -2  # a count of feedback that no step follows on from


@attrs.define
class Leader(Search):
    """Stays with the last winner while its index beats a ceiling on all the others."""

    leader: int = state(0)
    ceiling: float = state(math.inf)
    scores: list[float] = state(list)  # up to date for all but the leader
    others: int = state(_NEVER)  # how much feedback for other arms they reflect
    ranking: Ranking = state(Ranking)

    def reset(self, policy: SearchingPolicy, step: Step) -> None:
        self.leader, self.others = 0, _NEVER
        self.ranking.reset(policy, step)

    def pick(self, policy: SearchingPolicy, step: Step, rng: Random) -> int:
        if step.restricted:
            return self.ranking.pick(policy, step, rng)
        leader = self.leader
        pulls = step.pulls[leader]
        if step.received - pulls != self.others:
            self._catch_up(policy, step, step.received - pulls)
        score = policy.index(step, leader) if pulls else math.inf
        if not score > self.ceiling:
            self.scores[leader] = score
            first, ties, self.ceiling = podium(self.scores)
            self.leader = first if policy.first_wins else break_tie(self.scores, first, ties, rng)
            self.others = step.received - step.pulls[self.leader]
        return self.leader

    def _catch_up(self, policy: SearchingPolicy, step: Step, others: int) -> None:
        arm = step.last_arm
        if others == self.others + 1 and arm != self.leader:
            self.scores[arm] = score = policy.index(step, arm)
            self.ceiling = max(self.ceiling, score)
        else:
            self.scores, self.ceiling = policy.indices(step), math.inf
        self.others = others
