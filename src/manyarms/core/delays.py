"""Feedback that arrives late or in batches."""

import math
from collections.abc import Callable
from random import Random
from typing import Any

import attrs

from manyarms.core.ledger import Ledger
from manyarms.core.step import Feedback
from manyarms.core.validation import MAX_ROUNDS, number, parameter, state, whole

END = -1  # of a chain of rows
MAX_DELAY = 5_000_000  # batches, for a reward that arrives within the run

# A number of rounds, or anything that draws one.
Delay = int | Callable[[Random], int]


def check_delay(name: str, delay: Any) -> Delay:
    """A delay as `Runner` takes it: a whole number of rounds, or a function of `rng`.

    Args:
        name: What to call it in an error.
        delay: What the user gave.
    """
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
    """A memoryless delay of 0 or more rounds.

    Attributes:
        mean: The average number of rounds.
    """

    mean: float = parameter(number(0, MAX_ROUNDS))

    def __call__(self, rng: Random) -> int:
        return int(rng.expovariate(math.log1p(1.0 / self.mean))) if self.mean else 0


@attrs.define
class UniformDelay:
    """A delay that is equally likely to be any whole number of rounds in a range.

    Attributes:
        low: The fewest rounds.
        high: The most.
    """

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
    ledger: Ledger
    capacity: int
    totals: list[float]  # for each arm, all the rewards ever posted
    # Rows are chained in order of choice, one chain for each batch, in a ring that grows as needed.
    _firsts: list[int] = state(lambda: [END])
    _lasts: list[int] = state(lambda: [END])
    _following: list[int] = state(list)
    _spare: int = state(END)  # the chain of delivered rows, which are used again

    def post(self, feedback: Feedback, rng: Random) -> None:
        self.totals[feedback.arm] += feedback.reward
        delay = self.delay(rng)
        if not (delay >= 0 and delay % 1 == 0):
            raise ValueError(f"a delay must be a whole number of rounds, not {delay!r}")
        now, due = feedback.t // self.batch, (feedback.t + int(delay)) // self.batch
        if due >= self.rounds // self.batch:
            return  # it would never arrive
        if due - now >= len(self._firsts):
            if due - now > MAX_DELAY:
                raise ValueError(f"a delay must be at most {MAX_DELAY:,} batches, not {due - now}")
            self._grow(now, 2 * (due - now))
        row, slot = self._keep(feedback), due % len(self._firsts)
        if self._firsts[slot] == END:
            self._firsts[slot] = row
        else:
            self._following[self._lasts[slot]] = row
        self._lasts[slot] = row

    def first_due(self, played: int) -> int:
        """The first row to deliver after `played` rounds, or END."""
        if played % self.batch:
            return END
        slot = (played // self.batch - 1) % len(self._firsts)
        row, self._firsts[slot] = self._firsts[slot], END
        return row

    def next_due(self, delivered: int) -> int:
        row = self._following[delivered]
        self._following[delivered], self._spare = self._spare, delivered
        return row

    def check_room(self, waiting: int) -> None:
        if waiting > self.capacity:
            raise ValueError(
                f"at most {self.capacity:,} rewards can be on their way at once: "
                "use a smaller batch or a shorter delay"
            )

    def _keep(self, feedback: Feedback) -> int:
        row = self._spare
        if row == END:
            self.check_room(len(self._following) + 1)
            self.ledger.append(feedback)
            self._following.append(END)
            return len(self._following) - 1
        self.ledger.replace(row, feedback)
        self._spare, self._following[row] = self._following[row], END
        return row

    def _grow(self, now: int, size: int) -> None:
        firsts, lasts, old = [END] * size, [END] * size, len(self._firsts)
        for batch in range(now, now + old):
            firsts[batch % size] = self._firsts[batch % old]
            lasts[batch % size] = self._lasts[batch % old]
        self._firsts, self._lasts = firsts, lasts
