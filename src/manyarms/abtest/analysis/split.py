"""A day's traffic split: a policy's probabilities, with a burn-in and a floor."""

from copy import deepcopy

from manyarms.core import Policy, Step
from manyarms.core.plugins import promises, provides


def splits_from_counts(policy: Policy) -> bool:
    """Whether the counts are all that it takes to know the policy's split."""
    splits = provides(policy, "probabilities") and not provides(policy, "finished")
    return splits and promises(policy, "counts_only")


def made_ready(policy: Policy, step: Step) -> Policy:
    """A copy of the policy that starts from this step."""
    policy = deepcopy(policy)
    policy.needs.check_setting(type(policy).__name__, step)
    policy.prepare(step)
    policy.reset(step)
    return policy
