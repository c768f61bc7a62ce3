"""Feedback that arrives late or in batches."""

import math
from collections.abc import Callable
from random import Random
from typing import Any

import attrs

from manyarms.core.step import Feedback
from manyarms.core.validation import MAX_ROUNDS, number, parameter, state, whole

# A number of rounds, or anything that draws one.
Delay = int | Callable[[Random], int]


def check_delay(name: str, delay: Any) -> Delay:
    return delay if callable(delay) else whole()(name, delay)


@attrs.frozen
class _FixedDelay:
    rounds: int

    def __call__(self, rng: Random) -> int:
        return self.rounds


def _as_function(delay: Delay) -> Callable[[Random], int]:
    return delay if callable(delay) else _FixedDelay(delay)


@attrs.define
class GeometricDelay:
    """A memoryless delay of 0 or more rounds, `mean` on average."""

    mean: float = parameter(number(0, MAX_ROUNDS))

    def __call__(self, rng: Random) -> int:
        return int(rng.expovariate(math.log1p(1.0 / self.mean))) if self.mean else 0


@attrs.define
class UniformDelay:
    """A delay from `low` to `high` rounds, both included."""

    low: int = parameter(whole())
    high: int = parameter(whole())

    def __attrs_post_init__(self) -> None:
        if self.low > self.high:
            raise ValueError(f"low must be at most high ({self.high}), not {self.low}")

    def __call__(self, rng: Random) -> int:
        return rng.randint(self.low, self.high)


@attrs.define
class Mailbox:
    """Holds feedback until its delay has passed and a batch ends."""

    batch: int
    delay: Callable[[Random], int] = attrs.field(converter=_as_function)
    rounds: int
    # A ring: what is due after batch `b` waits in slot `b % len(slots)`.
    slots: list[list[Feedback]] = state(lambda: [[]])

    def post(self, feedback: Feedback, rng: Random) -> None:
        delay = self.delay(rng)
        if not (delay >= 0 and delay % 1 == 0):
            raise ValueError(f"a delay must be a whole number of rounds, not {delay!r}")
        now, due = feedback.t // self.batch, (feedback.t + int(delay)) // self.batch
        if due < self.rounds // self.batch:  # anything later never arrives
            if due - now >= len(self.slots):
                self._grow(now, 2 * (due - now))
            self.slots[due % len(self.slots)].append(feedback)

    def due(self, played: int) -> list[Feedback]:
        """The slot to deliver, and then clear, when a batch ends after `played` rounds."""
        return self.slots[(played // self.batch - 1) % len(self.slots)]

    def _grow(self, now: int, size: int) -> None:
        slots: list[list[Feedback]] = [[] for _ in range(size)]
        for batch in range(now, now + len(self.slots)):
            slots[batch % size] = self.slots[batch % len(self.slots)]
        self.slots = slots
