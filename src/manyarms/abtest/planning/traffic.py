"""How each design splits a day's visitors, in many simulated tests at once."""

from collections.abc import Callable
from copy import deepcopy
from random import Random
from typing import Any, NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from manyarms.abtest.analysis.split import made_ready
from manyarms.abtest.planning import sampling
from manyarms.abtest.planning.setting import Known, Setting
from manyarms.core import Policy, Run, Runner, Step, Streams, probabilities_of, state, total
from manyarms.engine import Loan, Template, execute
from manyarms.environments import Bernoulli
from manyarms.live import Guards
from manyarms.stats import Floats

Indices = NDArray[np.intp]

_ROUNDS_PER_SPLIT = 200  # about what one call of `probabilities` costs, as the engine counts work


class Day(NamedTuple):
    """Each array is variant x test."""

    visitors: Floats
    wins: Floats
    due: Floats  # the visitors on average, from which gains are reckoned
    named: Floats | None = None  # 1 for the variant that a policy has stopped its own test on


# From the day's number, and what is known in some of the tests, to that day in those tests.
Serve = Callable[[int, Known, Indices], Day]


def evenly(setting: Setting) -> Serve:
    rng, n_arms = setting.generator(), setting.beliefs.n_arms

    def serve(day: int, known: Known, tests: Indices) -> Day:
        return _drawn(np.full((n_arms, len(tests)), 1 / n_arms), tests, setting, rng)

    return serve


def by_cohort(policy: Policy, guards: Guards, setting: Setting) -> Serve:
    """Split each day as `analyze` would advise with this policy, so that cost follows days."""
    rng, step = setting.generator(), setting.first_step()
    policy = made_ready(policy, step)

    def serve(day: int, known: Known, tests: Indices) -> Day:
        known = known.after(setting.beliefs)
        columns = (*known.adjusted(setting.beliefs.sign).for_policies(), known.visitors)
        pulls, totals, visitors = (np.ascontiguousarray(each.T) for each in columns)

        def job() -> _Splits:
            shares = np.zeros(pulls.shape)
            return _Splits(policy, guards, deepcopy(step), pulls, totals, visitors, shares)

        units = (
            (setting.days - day) * len(tests) * _ROUNDS_PER_SPLIT
        )  # all that compiling speeds up
        return _drawn(execute(job, units, setting.engine)[0].shares.T, tests, setting, rng)

    return serve


def _drawn(shares: Floats, tests: Indices, setting: Setting, rng: np.random.RandomState) -> Day:
    visitors = sampling.allot(setting.visitors_per_day, shares, rng)
    wins = rng.binomial(visitors.astype(int), setting.rates[:, tests]).astype(float)
    return Day(visitors, wins, setting.visitors_per_day * shares)


@attrs.define(eq=False)
class _Splits:
    """An engine job: one day's split in each test. Arrays are test x variant."""

    policy: Policy
    guards: Guards
    step: Step
    pulls: Floats
    totals: Floats
    visitors: Floats
    shares: Floats
    count: int = 0
    done: bool = False

    def work(self, budget: int) -> int:
        step, first = self.step, self.count
        self.count = min(first + 1 + budget // _ROUNDS_PER_SPLIT, len(self.shares))
        visitors = [0.0] * step.n_arms
        for row in range(first, self.count):
            for arm in range(step.n_arms):
                step.pulls[arm] = int(self.pulls[row][arm])
                step.totals[arm] = float(self.totals[row][arm])
                visitors[arm] = float(self.visitors[row][arm])
            step.t = step.received = sum(step.pulls)
            split = self.guards.shares(probabilities_of(self.policy, step), visitors)
            for arm in range(step.n_arms):
                self.shares[row][arm] = split[arm]
        self.done = self.count == len(self.shares)
        return (self.count - first) * _ROUNDS_PER_SPLIT


def by_visitor(policy: Policy, setting: Setting) -> Serve:
    """Play the policy on the one loop, with feedback at the end of each day."""
    batch, rates = setting.visitors_per_day, np.ascontiguousarray(setting.rates.T)
    past = setting.first_step() if policy.starts_from_counts else None
    # The loop ends a batch when `t` is a multiple of it, so the first day must start on one.
    start = -(-past.t // batch) * batch if past else 0
    environment = _Counting(rates[0])
    run = Runner(environment, policy, batch, setting.delay * batch).set_up(start + setting.visitors)
    if past:
        run.step = attrs.evolve(past, t=start, rounds=run.rounds)

    def job() -> _Runs:
        blank = [np.zeros((len(rates) * setting.days, rates.shape[1])) for _ in Day._fields]
        streams = Streams.for_replications(run)
        design = Template(run), setting.key, rates, batch, setting.days
        return _Runs(*design, blank[0], blank[1], blank[2], streams, streams.loan())

    units = len(rates) * setting.visitors
    done, _ = execute(job, units, setting.engine, lambda _: setting.progress(0.0))

    def serve(day: int, known: Known, tests: Indices) -> Day:
        rows = tests * setting.days + day
        visitors = done.visitors[rows].T
        return Day(visitors, done.conversions[rows].T, visitors, done.named[rows].T)

    return serve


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

    template: Template[Run]
    key: tuple[int, int]
    rates: Floats
    batch: int
    days: int
    visitors: Floats
    conversions: Floats
    named: Floats
    _streams: Streams
    loan: Loan
    done: bool = False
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
        self._run = run = self.template.copy()
        environment: Any = run.environment
        for arm in range(run.step.n_arms):
            environment.rates[arm] = float(self.rates[self._row // self.days][arm])
        self._streams.seed(self.key, self._row // self.days)
        run.start(self._streams)
        return run

    def _end_day(self, run: Run) -> None:
        environment: Any = run.environment
        if run.ended:  # the policy has stopped its test, so the rest go to the arm that it names
            if run.recommended is None:
                run.finish(self._streams)
            if run.recommended is None:
                raise ValueError(f"{type(run.policy).__name__} stopped, but has no `recommend`")
            environment.visitors[run.recommended] += self.batch - total(environment.visitors)
            self.named[self._row][run.recommended] = 1.0
        for arm in range(run.step.n_arms):
            self.visitors[self._row][arm] = environment.visitors[arm]
            self.conversions[self._row][arm] = environment.conversions[arm]
            environment.visitors[arm] = environment.conversions[arm] = 0.0
        self._row, self._today = self._row + 1, 0
        if self._row % self.days == 0:
            self._run = None
