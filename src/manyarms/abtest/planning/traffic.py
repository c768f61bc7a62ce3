"""Many simulated experiments at once, day by day: each day's visitors and conversions."""

from collections import deque
from collections.abc import Callable, Iterator
from copy import deepcopy
from random import Random
from typing import Any, NamedTuple

import attrs
import numpy as np

from manyarms.abtest.analysis.split import made_ready
from manyarms.abtest.planning import luck
from manyarms.abtest.planning.beliefs import Beliefs
from manyarms.core import Policy, Runner, Step
from manyarms.core.arithmetic import total
from manyarms.core.loop import Run
from manyarms.core.streams import Streams
from manyarms.core.validation import state
from manyarms.engine import execute
from manyarms.environments import Bernoulli
from manyarms.live import Guards
from manyarms.stats import Floats

_ROUNDS_PER_SPLIT = 200  # about what one call of `probabilities` costs, as the engine counts work


class Day(NamedTuple):
    """Each array is experiment x variant."""

    visitors: Floats
    conversions: Floats
    named: Floats  # 1 for the variant that a policy has stopped its own test on


@attrs.frozen(eq=False)
class Setting:
    """What every design is up against."""

    beliefs: Beliefs
    rates: Floats  # experiment x variant: the truth
    visitors_per_day: int
    days: int
    delay: int  # days
    key: tuple[int, int]
    engine: str = "auto"
    progress: Callable[[float], None] = lambda share: None  # of one design, since the last call

    @property
    def visitors(self) -> int:
        return self.visitors_per_day * self.days

    def generator(self) -> np.random.RandomState:
        return luck.generator(*self.key, 1)

    def first_step(self) -> Step:
        past = self.beliefs
        step = Step.from_counts(past.visitors.tolist(), past.conversions.tolist())
        step.rounds = step.t + self.visitors
        return step


def by_cohort(policy: Policy, guards: Guards, setting: Setting) -> Iterator[Day]:
    """Split each day's visitors by the policy's `probabilities`, so that cost follows days."""
    rates, rng, step = setting.rates, setting.generator(), setting.first_step()
    policy = made_ready(policy, step)
    pulls, totals, pending = np.zeros((3, *rates.shape))
    pulls += setting.beliefs.visitors
    totals += setting.beliefs.conversions
    waiting: deque[Day] = deque()

    def job() -> _Splits:
        return _Splits(
            policy, guards, deepcopy(step), pulls, totals, pending, np.zeros(rates.shape)
        )

    for days_left in range(setting.days, 0, -1):
        units = days_left * len(rates) * _ROUNDS_PER_SPLIT  # all that compiling would speed up
        shares = execute(job, units, setting.engine)[0].shares
        sums = shares.sum(axis=1)
        if not ((shares >= 0).all() and np.allclose(sums, 1, rtol=0, atol=1e-6)):
            raise ValueError(f"the probabilities of {type(policy).__name__} must sum to 1")
        visitors = luck.allot(setting.visitors_per_day, shares, rng)
        conversions = rng.binomial(visitors.astype(int), rates)
        waiting.append(Day(visitors, conversions.astype(float), np.zeros(rates.shape)))
        setting.progress(1 / setting.days)
        yield waiting[-1]
        pending += visitors
        if len(waiting) > setting.delay:
            seen, converted, _ = waiting.popleft()
            pending -= seen
            pulls += seen
            totals += converted


@attrs.define(eq=False)
class _Splits:
    """An engine job: one day's split in each experiment."""

    policy: Policy
    guards: Guards
    step: Step
    pulls: Floats
    totals: Floats
    pending: Floats
    shares: Floats
    count: int = 0
    done: bool = False

    def work(self, budget: int) -> int:
        step, first = self.step, self.count
        self.count = min(first + 1 + budget // _ROUNDS_PER_SPLIT, len(self.shares))
        for row in range(first, self.count):
            for arm in range(step.n_arms):
                step.pulls[arm] = int(self.pulls[row][arm])
                step.totals[arm] = float(self.totals[row][arm])
                step.pending[arm] = int(self.pending[row][arm])
            step.received = sum(step.pulls)
            step.t = step.received + sum(step.pending)
            split = self.guards.split(self.policy, step)
            for arm in range(step.n_arms):
                self.shares[row][arm] = split[arm]
        self.done = self.count == len(self.shares)
        return (self.count - first) * _ROUNDS_PER_SPLIT


def by_visitor(policy: Policy, setting: Setting) -> Iterator[Day]:
    """Play the policy on the one loop, with feedback at the end of each day."""
    batch, rates = setting.visitors_per_day, setting.rates
    past = setting.first_step() if policy.starts_from_counts else None
    # The loop ends a batch when `t` is a multiple of it, so the first day must start on one.
    start = -(-past.t // batch) * batch if past else 0
    world = _Counting(rates[0])
    run = Runner(world, policy, batch, setting.delay * batch).set_up(start + setting.visitors)
    if past:
        run.step = attrs.evolve(past, t=start, rounds=run.rounds)

    def job() -> _Runs:
        blank = [np.zeros((len(rates) * setting.days, rates.shape[1])) for _ in Day._fields]
        return _Runs(run, setting.key, rates, batch, setting.days, blank[0], blank[1], blank[2])

    units = len(rates) * setting.visitors
    done, _ = execute(job, units, setting.engine, lambda rounds: setting.progress(rounds / units))
    for day in range(setting.days):
        rows = slice(day, None, setting.days)
        yield Day(done.visitors[rows], done.conversions[rows], done.named[rows])


@attrs.define
class _Counting(Bernoulli):
    """Counts the day's visitors and conversions, of which the policy may not have heard yet."""

    stationary = True

    visitors: list[float] = state(list)
    conversions: list[float] = state(list)

    def reset(self, rng: Random) -> None:
        self.visitors, self.conversions = [0.0] * self.n_arms, [0.0] * self.n_arms

    def pull(self, arm: int, rng: Random) -> float:
        reward = super().pull(arm, rng)
        self.visitors[arm] += 1.0
        self.conversions[arm] += reward
        return reward


@attrs.define(eq=False)
class _Runs:
    """An engine job: one run for each row of `rates`, with a row of counts for each day of it."""

    template: Run
    key: tuple[int, int]
    rates: Floats
    batch: int
    days: int
    visitors: Floats
    conversions: Floats
    named: Floats
    done: bool = False
    _streams: Streams = attrs.field(init=False, factory=Streams.separate)
    _run: Run | None = attrs.field(init=False, default=None)
    _row: int = attrs.field(init=False, default=0)
    _today: int = attrs.field(init=False, default=0)  # visitors so far

    def work(self, budget: int) -> int:
        left = budget
        while left > 0 and self._row < len(self.visitors):
            run = self._begin() if self._run is None else self._run
            attempts = min(left, self.batch - self._today)
            if not run.ended:
                run.play(self._streams, attempts)
            left -= attempts
            self._today += attempts
            if self._today == self.batch:
                self._end_day(run)
        self.done = self._row == len(self.visitors)
        return budget - left

    def _begin(self) -> Run:
        self._run = run = deepcopy(self.template)
        world: Any = run.environment
        for arm in range(run.step.n_arms):
            world.rates[arm] = float(self.rates[self._row // self.days][arm])
        self._streams.seed(self.key, self._row // self.days)
        run.start(self._streams)
        return run

    def _end_day(self, run: Run) -> None:
        world: Any = run.environment
        if run.ended:  # the policy has stopped its test, so the rest go to the arm that it names
            if run.recommended is None:
                run.finish(self._streams)
            if run.recommended is None:
                raise ValueError(f"{type(run.policy).__name__} stopped, but has no `recommend`")
            world.visitors[run.recommended] += self.batch - total(world.visitors)
            self.named[self._row][run.recommended] = 1.0
        for arm in range(run.step.n_arms):
            self.visitors[self._row][arm] = world.visitors[arm]
            self.conversions[self._row][arm] = world.conversions[arm]
            world.visitors[arm] = world.conversions[arm] = 0.0
        self._row, self._today = self._row + 1, 0
        if self._row % self.days == 0:
            self._run = None
