"""Set up one run, play it on an engine, and report it."""

from collections.abc import Callable
from copy import deepcopy
from random import Random
from typing import Any

import attrs

from manyarms.core.delays import Delay, Mailbox, check_delay
from manyarms.core.environment import Environment
from manyarms.core.ledger import Round, Trace
from manyarms.core.loop import Run, Uses
from manyarms.core.plugins import promises, provides
from manyarms.core.policy import Policy
from manyarms.core.regret import Regret
from manyarms.core.step import Step
from manyarms.core.streams import Seed, Streams, check_seed, stream_key
from manyarms.core.validation import MAX_ARMS, instance_of, parameter, whole
from manyarms.engine import execute


@attrs.frozen
class Result:
    """How a run went. Results of the same run are equal whichever engine played it."""

    total_reward: float
    pulls: list[int]
    regret: float | None  # pseudo-regret; None when the environment has no `mean`
    rounds: int  # rounds played: the stopping time, if the run ended early
    undelivered: int  # rewards that never reached the policy
    recommended: int | None
    simple_regret: float | None  # the recommended arm's gap to the best
    trace: list[Round] | None = attrs.field(repr=False)
    policy: Policy = attrs.field(eq=False, repr=False)  # as it ended
    engine: str = attrs.field(eq=False)


@attrs.define
class Runner:
    """Plays a policy against an environment, leaving both objects as they were.

    A reward reaches the policy `delay` rounds late, and then only when a batch of `batch` rounds
    ends.

    >>> from manyarms.environments import Bernoulli
    >>> from manyarms.policies import EpsilonGreedy
    >>> Runner(Bernoulli([0.3, 0.5, 0.4]), EpsilonGreedy(0.2)).run(10, seed=1).pulls
    [6, 3, 1]
    """

    environment: Environment = parameter(instance_of(Environment))
    policy: Policy = parameter(instance_of(Policy))
    batch: int = parameter(whole(1), 1)
    delay: Delay = parameter(check_delay, 0)

    def run(
        self,
        rounds: int,
        seed: Seed = 0,
        engine: str = "auto",
        *,
        rng: Random | None = None,
        replication: int | None = None,
        record: bool = False,
        probabilities: bool = False,
        progress: Callable[[int], None] | None = None,
    ) -> Result:
        """Play one run on `Random(seed)`, or on the caller's own `rng`.

        `replication` replays that replication of `compare(..., seed=seed)` instead. `record` keeps
        every round in `Result.trace`, and `probabilities` adds the chance of each choice to it.
        `progress` is called with the number of rounds played since its last call.
        """
        streams = _streams(seed, rng, replication)

        def job() -> _Job:
            shared = replication is None
            return _Job(self.set_up(rounds, shared, record, probabilities), streams)

        done, ran = execute(job, whole()("rounds", rounds), engine, progress)
        run, step = done.run, done.run.step
        run.policy.adapt_to_run(exact_rule=False, shortcuts=False)  # it is the caller's from now on
        return Result(
            total_reward=run.total_reward,
            pulls=[seen + unseen for seen, unseen in zip(step.pulls, step.pending, strict=True)],
            regret=None if run.regret is None else run.regret.total,
            rounds=step.t,
            undelivered=sum(step.pending),
            recommended=run.recommended,
            simple_regret=run.simple_regret(),
            trace=None if run.trace is None else run.trace.rounds(),
            policy=run.policy,
            engine=ran,
        )

    def set_up(
        self, rounds: int, shared: bool = False, record: bool = False, probabilities: bool = False
    ) -> Run:
        """A run that has not started, on copies of the environment and the policy."""
        copies: dict[int, Any] = {}
        environment, policy, delay = deepcopy((self.environment, self.policy, self.delay), copies)
        rounds = whole()("rounds", rounds)
        n_arms = whole(1, MAX_ARMS)("n_arms", environment.n_arms)
        step = Step.from_counts([0] * n_arms, [0.0] * n_arms, rounds, environment.n_features)
        immediate = self.batch == 1 and delay == 0
        for part in reversed(copies.values()):  # wrapped policies first, then their wrappers
            if isinstance(part, Policy):
                part.adapt_to_run(exact_rule=shared and immediate, shortcuts=part is policy)
        uses = _uses(environment, policy, step, probabilities)
        policy.prepare(step)
        return Run(
            environment,
            policy,
            step,
            rounds,
            uses,
            regret=Regret() if provides(environment, "mean") else None,
            mailbox=None if immediate else Mailbox(self.batch, delay, rounds),
            trace=Trace() if record or probabilities else None,
        )


def _streams(seed: Seed, rng: Random | None, replication: int | None) -> Streams:
    if rng is not None:
        if seed != 0 or replication is not None:
            raise ValueError("rng takes the place of seed and replication: pass only one")
        return Streams.shared(rng)
    if replication is None:
        return Streams.shared(Random(check_seed(seed)))
    streams = Streams.separate()
    streams.seed(stream_key(seed), whole()("replication", replication))
    return streams


def _uses(environment: Environment, policy: Policy, step: Step, probabilities: bool) -> Uses:
    name, needs, world = type(policy).__name__, policy.needs, type(environment).__name__
    if provides(environment, "context") != (step.n_features > 0):
        raise TypeError(f"{world} must define both n_features and context(), or neither")
    needs.check_setting(name, step)
    if paid := environment.reward_range:
        low, high = (0, 1) if needs.binary else needs.rewards
        if paid[0] < low or paid[1] > high:
            raise needs.refusal(name, f"those of {world} ({paid[0]:g} to {paid[1]:g})")
    if (probabilities or needs.probability) and not provides(policy, "probabilities"):
        raise ValueError(f"{name} does not give the probabilities that this run needs")
    lowest, highest = needs.finite_range()
    return Uses(
        exhaustion=provides(environment, "exhausted"),
        stopping=provides(policy, "finished"),
        advance=provides(environment, "advance"),
        context=step.n_features > 0,
        probability=probabilities or needs.probability,
        rejection=provides(environment, "accepts"),
        moving_means=provides(environment, "mean") and not promises(environment, "stationary"),
        update=provides(policy, "update"),
        recommend=provides(policy, "recommend"),
        binary=needs.binary,
        lowest=lowest,
        highest=highest,
    )


@attrs.define
class _Job:
    """A run, in the slices that an engine asks for."""

    run: Run
    streams: Streams
    started: bool = False
    done: bool = False

    def work(self, budget: int) -> int:
        run = self.run
        if not self.started:
            run.start(self.streams)
            self.started = True
        before = run.step.t
        run.play(self.streams, min(budget, run.rounds - before))
        if run.ended or run.step.t == run.rounds:
            run.finish(self.streams)
            self.done = True
        return run.step.t - before
