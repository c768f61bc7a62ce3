"""What a search is, the plain one, and when a policy may use another."""

from abc import ABC, abstractmethod
from random import Random
from typing import Any, ClassVar

import attrs

from manyarms.core import Step, promises
from manyarms.policies.families import IndexPolicy
from manyarms.policies.scores import best_arm, first_best_arm


class Search(ABC):
    """Finds a policy's best arm. Each kind of search says what it asks of the policy."""

    @abstractmethod
    def reset(self, policy: Any, step: Step) -> None:
        """Forget any earlier run."""

    @abstractmethod
    def pick(self, policy: Any, step: Step, rng: Random) -> int:
        """The available arm with the highest index."""


@attrs.define
class Scan(Search):
    """Scores every arm in every round."""

    def reset(self, policy: "SearchingPolicy", step: Step) -> None:
        """There is nothing to forget."""

    def pick(self, policy: "SearchingPolicy", step: Step, rng: Random) -> int:
        if policy.first_wins:
            return first_best_arm(policy.indices(step), step)
        return best_arm(policy.indices(step), step, rng)


# No slots, so that a policy can pair it with another base.
@attrs.define(slots=False)
class SearchingPolicy(IndexPolicy):
    """An index policy that has a quicker search than the scan.

    It takes the `shortcut` only while the runner calls it directly, and none of its methods is
    overridden. So a wrapper, a mix-in or a subclass that changes anything gets the scan.
    """

    shortcut: ClassVar[type[Search]] = Scan

    # This is `state(Scan)`, spelled out so that type checkers do not take it for a parameter.
    search: Search = attrs.field(
        factory=Scan, init=False, repr=False, eq=False, on_setattr=attrs.setters.NO_OP
    )

    @property
    def first_wins(self) -> bool:
        """Whether a tie goes to the lowest-numbered arm, and not to a random one."""
        return False

    def adapt_to_run(self, *, exact_rule: bool, shortcuts: bool) -> None:
        self.search = self.shortcut() if shortcuts and promises(self, "shortcut") else Scan()

    def reset(self, step: Step) -> None:
        self.search.reset(self, step)

    def select(self, step: Step, rng: Random) -> int:
        return self.search.pick(self, step, rng)


def stamp(step: Step, arm: int) -> int:
    """A number that rises whenever the arm is chosen or gets feedback."""
    return 2 * step.pulls[arm] + step.pending[arm]


def others_stamp(step: Step, arm: int) -> int:
    """The sum of all other arms' stamps, when each round has one pull."""
    return step.t + step.received - stamp(step, arm)
