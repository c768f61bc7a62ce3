"""How the cost of a round, and of its probabilities, grows with the arms. Linear growth is 10x."""

import inspect
import time
from random import Random

from timing import header, row

from manyarms import Runner, policies
from manyarms.core import provides
from manyarms.environments import Bernoulli, Budgeted, Logistic, SharedLinear

FEW, MANY = 500, 5000


def problem(policy, arms):
    if policy.needs.context:
        return Logistic(arms, 3)
    if policy.needs.arm_features:
        return SharedLinear(arms, 3)
    rng = Random(0)
    rates = [rng.random() for _ in range(arms)]
    return Budgeted(rates, 1.0, 10**9) if policy.needs.observation else Bernoulli(rates)


def milliseconds(method, *arguments):
    method(*arguments)  # the first call may fill a search
    began, calls = time.process_time(), 0
    while time.process_time() < began + 0.02:
        method(*arguments)
        calls += 1
    return 1e3 * (time.process_time() - began) / calls


def costs(policy, arms):
    """Of `select` and of `probabilities`, interpreted: the worse of no counts and past counts."""
    found = []
    for pulls in (0, 5 * policy.starts_from_counts):
        runner, rng = Runner(problem(policy, arms), policy), Random(0)
        run = runner.set_up(10**6)
        step, player = run.step, run.policy
        for arm in range(arms):
            for _ in range(pulls):
                step.record(arm, float(rng.random() < 0.5))
        step.t, step.context = step.received, (1.0, 0.5, -1.0)
        step.arm_features = [(1.0, rng.random(), 0.0) for _ in range(arms)]
        player.reset(step)
        found.append(milliseconds(player.select, step, rng))
        weighs = provides(player, "probabilities")
        found.append(milliseconds(player.probabilities, step) if weighs else 0.0)
    return max(found[::2]), max(found[1::2])


if __name__ == "__main__":
    header("Policy", f"select at {MANY:,} arms, ms", "Growth", "probabilities, ms", "Growth")
    for name in policies.__all__:
        cls = getattr(policies, name)
        if not inspect.isabstract(cls) and not cls.needs.max_arms:
            few, many = costs(cls(), FEW), costs(cls(), MANY)
            row(name, many[0], many[0] / few[0], many[1], many[1] / (few[1] or 1))
