"""The contract for a policy."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from random import Random
from typing import ClassVar

import attrs

from manyarms.core.copying import KeepsAttributes
from manyarms.core.needs import Needs
from manyarms.core.step import Feedback, Step


@attrs.define(slots=False, eq=False, repr=False, auto_attribs=False)
class Policy(KeepsAttributes, ABC):
    """Chooses arms. Only `select` is required.

    Every method is given `step`, which is what the learner knows, to read only. Those that may draw
    are given `rng`, a `random.Random` that the run's seed decides.

    Attributes:
        explored: `select` may set this, and a recorded run then shows it for each choice.
        needs: Its limits. Outside them it is refused by name.
        counts_only: A promise that `select` and `probabilities` depend on the step alone, so that
            `plan` may simulate a day at once. A subclass that overrides a method must set it again
            to keep it.
        starts_from_counts: False if it needs more than past counts to pick up where they left off.
        draws_from_probabilities: True if `select` draws from `probabilities` among the available
            arms, as `RandomizedPolicy` does. `probabilities` may then ignore which arms those are.
    """

    explored: bool | None = None

    needs: ClassVar[Needs] = Needs()
    counts_only: ClassVar[bool] = False
    starts_from_counts: ClassVar[bool] = True
    draws_from_probabilities: ClassVar[bool] = False

    def adapt_to_run(self, *, exact_rule: bool, shortcuts: bool) -> None:
        """Hear from the runner, before `prepare`, what kind of run this is. Never compiled.

        Args:
            exact_rule: One generator serves the whole run, and feedback is immediate.
            shortcuts: The runner calls this policy directly, so no wrapper can change its
                parameters or its step between rounds, and scores may be kept from round to round.
        """

    def prepare(self, step: Step) -> None:
        """Do costly work that all replications share, such as solving a table. Never compiled."""

    def reset(self, step: Step) -> None:
        """Build private state for a new run. The step may already hold past counts."""

    @abstractmethod
    def select(self, step: Step, rng: Random) -> int:
        """The arm to pull: one from 0 to `step.n_arms - 1` for which `step.available[arm]`."""

    def update(self, step: Step, feedback: Feedback) -> None:
        """Learn from one `feedback`, which the step already counts."""

    def probabilities(self, step: Step) -> Sequence[float]:
        """The chance that `select` returns each arm, so 0 for an absent one.

        It draws nothing, and changes no later choice.
        """
        raise NotImplementedError(f"{type(self).__name__} does not give probabilities")

    def finished(self, step: Step) -> bool:
        """Asked before each round: return true to stop the run."""
        return False

    def recommend(self, step: Step, rng: Random) -> int | None:
        """The arm believed best, or None for no answer. Asked once, when the run ends."""
        raise NotImplementedError(f"{type(self).__name__} does not recommend an arm")
