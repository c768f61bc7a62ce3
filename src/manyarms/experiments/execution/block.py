"""The job that engines run: replications, played one after another into tallies."""

import math

import attrs

from manyarms.core import Run, Streams
from manyarms.engine import Loan, Template
from manyarms.experiments.tally import Tally


@attrs.define(eq=False)
class Block:
    """Plays replications `first + tally.count` up to `first + size`.

    Replications are added in order, so continuing a stored tally gives the very same numbers as
    playing the block in one go.
    """

    template: Template[Run]
    key: tuple[int, int]
    first: int
    size: int
    checkpoints: list[int]  # rising, and ending with the number of rounds
    tally: Tally
    _streams: Streams
    done: bool = False
    _run: Run | None = attrs.field(init=False, default=None)
    _checkpoint: int = attrs.field(init=False, default=0)
    # Where the current run stood at the checkpoint before.
    _rounds: int = attrs.field(init=False, default=0)
    _reward: float = attrs.field(init=False, default=0.0)
    _optimal: int = attrs.field(init=False, default=0)

    def work(self, budget: int) -> int:
        played = 0
        while budget > 0 and self.tally.count < self.size:
            run = self.current_run()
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

    def current_run(self) -> Run:
        return self._begin() if self._run is None else self._run

    def _begin(self) -> Run:
        self._run = run = self.template.copy()
        self._checkpoint, self._rounds, self._reward, self._optimal = 0, 0, 0.0, 0
        self._streams.seed(self.key, self.first + self.tally.count)
        run.start(self._streams)
        return run

    def _observe(self, run: Run) -> None:
        tally, checkpoint, step, regret = self.tally, self._checkpoint, run.step, run.regret
        run.tally()
        pulls = tally.pulls[checkpoint]
        for arm in range(step.n_arms):
            pulls[arm] = float(pulls[arm]) + run.pulls(arm)
        if regret is not None:
            tally.regrets[tally.count, checkpoint] = regret.total
            tally.observe(0, checkpoint, regret.total, 1.0 / (tally.count + 1))
        if step.t > self._rounds:
            tally.counts[checkpoint] = count = float(tally.counts[checkpoint]) + 1.0
            weight, rounds = 1.0 / count, step.t - self._rounds
            tally.observe(1, checkpoint, (run.total_reward - self._reward) / rounds, weight)
            if regret is not None:
                tally.observe(2, checkpoint, (regret.optimal - self._optimal) / rounds, weight)
                self._optimal = regret.optimal
            self._rounds, self._reward = step.t, run.total_reward

    def _end(self, run: Run) -> None:
        run.finish(self._streams)
        tally, step, regret, simple_regret = self.tally, run.step, run.regret, run.simple_regret()
        pulls, totals = tally.arm_pulls[tally.count], tally.arm_totals[tally.count]
        undelivered, largest_gap = 0, 0.0
        for arm in range(step.n_arms):
            pulls[arm], totals[arm] = run.pulls(arm), run.arm_total(arm)
            undelivered += step.pending[arm]
            if regret is not None:
                largest_gap = max(largest_gap, regret.gap(arm))
        finals = tally.finals[tally.count]  # in the order of FINALS
        finals[0] = math.nan if regret is None else regret.total
        finals[1] = run.total_reward
        finals[2] = math.nan if regret is None else float(regret.optimal)
        finals[3] = step.t
        finals[4] = undelivered
        finals[5] = math.nan if simple_regret is None else simple_regret
        finals[6] = math.nan if run.recommended is None else float(run.recommended)
        finals[7] = math.nan if regret is None else largest_gap
        tally.count += 1
        self._run = None


@attrs.define(eq=False)
class Series:
    """Several blocks as one job, since starting a job costs as much as playing a small block."""

    blocks: list[Block]
    loan: Loan
    done: bool = False
    _finished: int = attrs.field(init=False, default=0)

    def work(self, budget: int) -> int:
        block = self.blocks[self._finished]
        played = block.work(budget)
        if block.done:
            self._finished += 1
            self.done = self._finished == len(self.blocks)
        return played
