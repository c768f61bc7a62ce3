"""Tomorrow's traffic: a policy's probabilities, with a burn-in and a floor."""

import numpy as np

from manyarms.abtest.analysis.adjusted import AdjustedCounts
from manyarms.abtest.analysis.evidence import ratio
from manyarms.abtest.reading.counts import Counts
from manyarms.core import Policy, Step, fixed_draws, probabilities_of, promises, provides
from manyarms.engine import replica
from manyarms.experiments import describe
from manyarms.live import Guards
from manyarms.policies import TopTwoThompson
from manyarms.stats import Floats


def splits_from_counts(policy: Policy) -> bool:
    """Whether the counts are all that it takes to know the policy's split."""
    splits = provides(policy, "probabilities") and not provides(policy, "finished")
    return splits and promises(policy, "counts_only")


def made_ready(policy: Policy, step: Step) -> Policy:
    """A copy of the policy that starts from this step."""
    policy = replica(policy)
    policy.needs.check_setting(type(policy).__name__, step)
    with fixed_draws(policy):
        policy.prepare(step)
        policy.reset(step)
    return policy


def tomorrow(
    counts: Counts,
    adjusted: AdjustedCounts,
    arms: list[int],
    *,
    policy: Policy | None,
    split: Floats | None,
    guards: Guards,
    broken: bool,
) -> tuple[list[float], str]:
    """The shares of those `arms` that are to get traffic, and the reason for them."""
    visitors = counts.visitors.sum(axis=0)[arms]
    even = [1 / len(arms)] * len(arms)
    as_it_was = ratio(visitors, visitors.sum()).tolist()
    only_totals = not counts.periods and counts.weighted is None and len(counts.visitors) == 1
    if len(arms) == 1:
        return even, ""
    if policy is None:
        if split is not None:
            return (split[arms] / split[arms].sum()).tolist(), "Tomorrow's split is as declared."
        if only_totals:
            return as_it_was if broken else even, (
                "Totals alone do not move traffic, since they could not show later on which days a "
                "variant had it. Give the counts by day, or ask for a policy with --policy."
            )
        if broken:
            return even, ""
        policy = TopTwoThompson()

    step = adjusted.among(arms).as_step()
    ready = made_ready(policy, step)
    with fixed_draws(ready):  # so that the same counts get the same advice
        shares = guards.shares(probabilities_of(ready, step), visitors.tolist())
    if only_totals and broken and shares[visitors.argmax()] < max(shares):
        # Totals that became level again would hide the days on which they were not.
        return guards.shares(as_it_was, visitors.tolist()), (
            "The split is best left much as it was: evening out uneven totals could crown a false "
            "winner. To move traffic to the leader, give the counts by day."
        )
    why = (
        f"Tomorrow's split is from {describe(policy)}, with at least {100 * guards.floor:.3g}% for "
        "each variant."
    )
    if visitors.min() < guards.burn_in:
        name = counts.names[arms[int(np.argmin(visitors))]]
        why += f" {name} keeps an even share until it has had {guards.burn_in:,} visitors."
    if only_totals or split is not None:
        why += " If you follow it, keep the counts by day, and declare no fixed split."
    return shares, why
