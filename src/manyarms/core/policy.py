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

    Every method is given `step`, which is what the policy knows. It must not write to it.

    Attributes:
        explored: `select` may set this, and a recorded run then shows it for each choice.
        needs: Its limits. A run outside them stops with an error that names the policy.
        counts_only: True if `select` and `probabilities` depend on the step alone, so that `plan`
            may simulate a day at once. If a subclass overrides a method, write
            `counts_only = True` in it again.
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
        """Called by the runner before `prepare`, with the kind of run. Never compiled.

        Args:
            exact_rule: One generator serves the whole run, and feedback is immediate.
            shortcuts: The runner calls this policy directly, so no wrapper can change its
                parameters or its step between rounds, and scores may be kept from round to round.
        """

    def prepare(self, step: Step) -> None:
        """Do costly set-up once for many replications, such as solving a table. Never compiled.

        Args:
            step: The problem before its first round.
        """

    def reset(self, step: Step) -> None:
        """Build private state for a new run.

        Args:
            step: The problem before its first round, with any past counts.
        """

    @abstractmethod
    def select(self, step: Step, rng: Random) -> int:
        """The arm to pull: one from 0 to `step.n_arms - 1` for which `step.available[arm]`.

        Args:
            step: What is known now.
            rng: The policy's generator, which the seed fixes.
        """

    def update(self, step: Step, feedback: Feedback) -> None:
        """Learn from one `feedback`, which the step already counts.

        Args:
            step: What is known now.
            feedback: The reward, with its arm and the round in which that was chosen.
        """

    def probabilities(self, step: Step) -> Sequence[float]:
        """The chance that `select` returns each arm, so 0 for an absent one.

        It draws nothing, and changes no later choice.

        Args:
            step: What is known now.
        """
        raise NotImplementedError(f"{type(self).__name__} does not give probabilities")

    def finished(self, step: Step) -> bool:
        """Asked before each round: return true to stop the run.

        Args:
            step: What is known now.
        """
        return False

    def recommend(self, step: Step, rng: Random) -> int | None:
        """The arm believed best, or None for no answer. Asked once, when the run ends.

        Args:
            step: What is known now.
            rng: The policy's generator, which the seed fixes.
        """
        raise NotImplementedError(f"{type(self).__name__} does not recommend an arm")
