"""The one loop. Both engines run this very code."""

import math
import operator

import attrs

from manyarms.core.delays import END, Mailbox
from manyarms.core.environment import Environment
from manyarms.core.ledger import Trace
from manyarms.core.policy import Policy
from manyarms.core.regret import Regret
from manyarms.core.step import Feedback, Step
from manyarms.core.streams import Streams


@attrs.frozen(kw_only=True)
class Uses:
    """The optional parts of a round that this run needs. The rest cost nothing."""

    exhaustion: bool
    stopping: bool
    advance: bool
    context: bool
    probability: bool
    rejection: bool
    moving_means: bool
    update: bool
    recommend: bool
    binary: bool
    lowest: float  # the rewards that the policy takes
    highest: float


@attrs.define
class Run:
    """A run in progress. It owns its environment and its policy."""

    environment: Environment
    policy: Policy
    step: Step
    rounds: int
    uses: Uses
    regret: Regret | None
    mailbox: Mailbox | None
    trace: Trace | None
    total_reward: float = 0.0
    ended: bool = False  # early, by the policy or the environment
    recommended: int | None = None

    def start(self, streams: Streams) -> None:
        self.environment.reset(streams.world)
        self.policy.reset(self.step)
        if self.regret is not None:
            self.regret.gaps = [0.0] * self.step.n_arms
            if not self.uses.moving_means:
                self.regret.survey(self.environment)

    def play(self, streams: Streams, attempts: int) -> None:
        """Play this many rounds, counting rejected ones too."""
        environment, policy, step, uses = self.environment, self.policy, self.step, self.uses
        opening = uses.exhaustion or uses.stopping or uses.advance or uses.context
        listening = uses.update or self.mailbox is not None or self.trace is not None
        for _ in range(attempts):
            if opening and not self._open_round(streams):
                break
            if uses.probability:
                choice, chance = self._select_with_chance(streams)
            else:
                choice, chance = policy.select(step, streams.policy), None
            try:
                arm = operator.index(choice)
            except TypeError:
                arm = -1
            if not 0 <= arm < step.n_arms:
                raise invalid_arm(policy, choice, step.n_arms)
            if uses.rejection and not environment.accepts(arm, streams.world):
                continue
            if uses.moving_means and self.regret is not None:
                self.regret.survey(environment)
                self.regret.add(arm, 1)

            paid = environment.pull(arm, streams.rewards)
            try:
                reward = float(paid * 1.0)  # `float` alone would take the text "1"
            except (TypeError, OverflowError):
                reward = math.nan
            if not uses.lowest <= reward <= uses.highest or (uses.binary and 0.0 < reward < 1.0):
                raise invalid_reward(policy, paid)

            step.t += 1
            self.total_reward += reward
            if listening:
                self._deliver(Feedback(arm, reward, step.t - 1, step.context, chance), streams)
            else:
                step.record(arm, reward)

    def _open_round(self, streams: Streams) -> bool:
        """Move the world on, unless the run is over."""
        environment, step, uses = self.environment, self.step, self.uses
        exhausted = uses.exhaustion and environment.exhausted()
        if exhausted or (uses.stopping and self.policy.finished(step)):
            self.ended = True
            return False
        if uses.advance:
            environment.advance(step.t, streams.world)
        if uses.context:
            step.context = self._context()
        return True

    def _select_with_chance(self, streams: Streams) -> tuple[int, float | None]:
        policy, step = self.policy, self.step
        chances = policy.probabilities(step)
        if len(chances) != step.n_arms:
            raise ValueError(f"there must be {step.n_arms} probabilities, not {chances}")
        choice = policy.select(step, streams.policy)
        try:
            return choice, float(chances[choice])
        except (TypeError, IndexError):  # no arm at all, as `play` will say
            return choice, None

    def _deliver(self, latest: Feedback, streams: Streams) -> None:
        """Hand the policy any feedback that is due."""
        step, mailbox, arm = self.step, self.mailbox, latest.arm
        if self.trace is not None:
            self.trace.append(latest)
            self.trace.explored.append(self.policy.explored)
        if mailbox is None:
            step.record(arm, latest.reward)
            self.policy.update(step, latest)
            return
        step.pending[arm] += 1
        mailbox.post(latest, streams.delays)
        row = mailbox.first_due(step.t)
        while row != END:
            feedback = mailbox.ledger.read(row)
            step.pending[feedback.arm] -= 1
            step.record(feedback.arm, feedback.reward)
            self.policy.update(step, feedback)
            row = mailbox.next_due(row)

    def _context(self) -> tuple[float, ...]:
        # A copy, so that a policy which keeps it finds it unchanged.
        context, size = self.environment.context(), self.step.n_features
        if len(context) != size:
            raise ValueError(f"n_features is {size}, but the context is {context}")
        return tuple(float(context[feature]) for feature in range(size))

    def tally(self) -> None:
        """Bring `regret` up to date."""
        if self.regret is not None and not self.uses.moving_means:
            self.regret.recount(self.step)

    def finish(self, streams: Streams) -> None:
        self.tally()
        if self.uses.recommend:
            choice = self.policy.recommend(self.step, streams.policy)
            if choice is None or not 0 <= choice < self.step.n_arms:
                raise invalid_arm(self.policy, choice, self.step.n_arms)
            self.recommended = operator.index(choice)

    def simple_regret(self) -> float | None:
        """How far the recommended arm falls short of the best."""
        if self.regret is None or self.recommended is None:
            return None
        return self.regret.gaps[self.recommended]


def invalid_arm(policy: Policy, choice: object, n_arms: int) -> Exception:
    error = ValueError if hasattr(choice, "__index__") else TypeError
    name = type(policy).__name__
    return error(f"{name} chose {choice!r}, but an arm is a whole number from 0 to {n_arms - 1}")


def invalid_reward(policy: Policy, reward: object) -> Exception:
    name = type(policy).__name__
    try:
        policy.needs.check_reward(name, reward)
    except (TypeError, ValueError) as error:
        return error
    return policy.needs.refusal(name, repr(reward))
