"""A block of consecutive replications: the unit of work that engines run and stores keep."""

import math
from copy import deepcopy

import attrs

from manyarms.core.loop import Run
from manyarms.core.streams import Streams
from manyarms.experiments.tally import FINALS, Tally


@attrs.define(eq=False)
class Block:
    """An engine job: plays replications `first + tally.count` up to `first + size`.

    Replications are added in order, so continuing a stored tally gives the very same numbers as
    playing the block in one go.
    """

    template: Run
    key: tuple[int, int]
    first: int
    size: int
    checkpoints: list[int]  # rising, and ending with the number of rounds
    tally: Tally
    done: bool = False
    _streams: Streams = attrs.field(init=False, factory=Streams.separate)
    _run: Run | None = attrs.field(init=False, default=None)
    _checkpoint: int = attrs.field(init=False, default=0)
    # Where the current run stood at the checkpoint before.
    _rounds: int = attrs.field(init=False, default=0)
    _reward: float = attrs.field(init=False, default=0.0)
    _optimal: int = attrs.field(init=False, default=0)

    def work(self, budget: int) -> int:
        played = 0
        while budget > 0 and self.tally.count < self.size:
            run = self._begin() if self._run is None else self._run
            before, goal = run.step.t, self.checkpoints[self._checkpoint]
            attempts = min(budget, goal - before)
            if not run.ended:
                run.play(self._streams, attempts)
            budget -= max(attempts, 1)
            played += run.step.t - before
            if run.ended or run.step.t == goal:
                self._observe(run)
                self._checkpoint += 1
                if self._checkpoint == len(self.checkpoints):
                    played += run.rounds - run.step.t
                    self._end(run)
        self.done = self.tally.count == self.size
        return played

    def _begin(self) -> Run:
        self._run = run = deepcopy(self.template)
        self._checkpoint, self._rounds, self._reward, self._optimal = 0, 0, 0.0, 0
        self._streams.seed(self.key, self.first + self.tally.count)
        run.start(self._streams)
        return run

    def _observe(self, run: Run) -> None:
        tally, checkpoint, step, regret = self.tally, self._checkpoint, run.step, run.regret
        run.tally()
        pulls = tally.pulls[checkpoint]
        for arm in range(step.n_arms):
            pulls[arm] += step.pulls[arm] + step.pending[arm]
        if regret is not None:
            tally.observe(0, checkpoint, regret.total, 1.0 / (tally.count + 1))
        if step.t > self._rounds:
            tally.counts[checkpoint] += 1.0
            weight, rounds = 1.0 / tally.counts[checkpoint], step.t - self._rounds
            tally.observe(1, checkpoint, (run.total_reward - self._reward) / rounds, weight)
            if regret is not None:
                tally.observe(2, checkpoint, (regret.optimal - self._optimal) / rounds, weight)
                self._optimal = regret.optimal
            self._rounds, self._reward = step.t, run.total_reward

    def _end(self, run: Run) -> None:
        run.finish(self._streams)
        regret, simple_regret = run.regret, run.simple_regret()
        finals, row = self.tally.finals, self.tally.count * len(FINALS)
        finals[row] = math.nan if regret is None else regret.total
        finals[row + 1] = run.total_reward
        finals[row + 2] = math.nan if regret is None else float(regret.optimal)
        finals[row + 3] = run.step.t
        finals[row + 4] = run.step.t - run.step.received
        finals[row + 5] = math.nan if simple_regret is None else simple_regret
        self.tally.count += 1
        self._run = None
