"""Which measure is fair to all policies, and which leads the replications can carry."""

import math
from collections.abc import Sequence

import numpy as np

from manyarms.experiments.design import Design
from manyarms.experiments.entries import Entry
from manyarms.experiments.results.outcome import Outcome

_TOTALS, _PER_ROUND = ("regret", "total_reward"), ("regret_per_round", "reward_per_round")


def fair_measure(environment: Entry, outcomes: Sequence[Outcome]) -> str:
    """What ranks the policies unless the user says otherwise."""
    first, *others = outcomes
    equally_long = all(np.array_equal(other.rounds, first.rounds) for other in others)
    if not equally_long or np.ptp(first.rounds):
        if others and all(outcome.entry.ends_runs for outcome in outcomes):
            return "rounds"
        if environment.ends_runs:  # making the budget last is part of the problem
            return "total_reward"
    if equally_long:
        return "total_reward" if first.regret is None else "regret"
    # Totals would reward, or punish, a policy for stopping early.
    if all(outcome.simple_regret is not None for outcome in outcomes):
        return "simple_regret"
    return "reward_per_round" if first.regret is None else "regret_per_round"


def cost_of_worst_run(
    leader: Outcome, outcomes: Sequence[Outcome], measure: str, design: Design
) -> float:
    """How much worse than its average the leader would do by settling on the worst arm.

    It is 0 for measures other than regret and reward, of which nothing is known beyond the runs.
    """
    if measure not in (*_TOTALS, *_PER_ROUND) or not (rounds := leader.rounds.mean()):
        return 0.0
    if leader.largest_gap is not None and leader.regret is not None:
        cost = leader.largest_gap.mean() * design.slate * rounds - leader.regret.mean()
    else:
        cost = leader.total_reward.mean() - _lowest_average(outcomes) * design.slate * rounds
    return float(cost if measure in _TOTALS else cost / rounds)


def _lowest_average(outcomes: Sequence[Outcome]) -> float:
    """The lowest average reward of an arm, over all runs of all policies."""
    pulls, totals = np.zeros((2, len(outcomes[0].pulls)))
    for outcome in outcomes:
        if (paid := outcome.arm_totals) is not None:
            pulls += outcome.pulls
            totals += paid.mean(axis=0)
    return float(np.min(totals[pulls > 0] / pulls[pulls > 0], initial=math.inf))
