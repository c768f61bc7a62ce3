"""Tries a change on a copy of the policy, so that it is refused now and not during a visit."""

from random import Random

import attrs

from manyarms.core import Feedback, Policy, Step, checked_arm, probabilities_of, provides
from manyarms.engine import replica

_TRIES = 30  # a policy that ignores `available` passes each with a chance of about a half


def rehearse_absent_arms(policy: Policy, step: Step) -> None:
    """Refuse a policy that cannot keep to the arms that are available."""
    name = type(policy).__name__
    policy.needs.check_setting(name, attrs.evolve(step, restricted=True))
    policy, step, rng = _stand_ins(policy, step)
    step.restricted = True
    try:
        for attempt in range(_TRIES):
            for arm in range(step.n_arms):
                step.offer(arm, arm == attempt % step.n_arms)
            if attempt < 2 and provides(policy, "probabilities"):
                probabilities_of(policy, step)
            checked_arm(policy, policy.select(step, rng), step)
    except ValueError as error:
        raise ValueError(f"{name} cannot leave arms out. In a trial, {error}") from error


def rehearse_last_arm(policy: Policy, step: Step) -> None:
    """Let a policy choose, and learn from the arm that it has just been given."""
    policy, step, rng = _stand_ins(policy, step)
    if provides(policy, "probabilities"):
        probabilities_of(policy, step)
    checked_arm(policy, policy.select(step, rng), step)
    lowest, highest = policy.needs.finite_range()
    feedback = Feedback(step.n_arms - 1, min(max(0.0, lowest), highest), step.t, step.context, 1.0)
    step.t += 1
    step.record(feedback.arm, feedback.reward)
    policy.update(step, feedback)


def _stand_ins(policy: Policy, step: Step) -> tuple[Policy, Step, Random]:
    policy, step = replica((policy, step))
    step.context = (1.0,) * step.n_features or None
    return policy, step, Random(0)
