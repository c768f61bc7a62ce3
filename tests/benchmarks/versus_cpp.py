"""`compare` beside hand-written C++. Needs g++. Arguments pick policies, or `plug-ins`."""

import math
import runpy
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from timing import bernoulli, header, per_round, row

from manyarms import Policy
from manyarms.environments import Linear
from manyarms.policies import KLUCB, UCB1, EpsilonGreedy, LinUCB, Thompson

POLICIES = {
    "epsilon-greedy": EpsilonGreedy(0.1),
    "ucb1": UCB1(),
    "thompson": Thompson(),
    "kl-ucb": KLUCB(),
    "linucb": LinUCB(),
}
# Arms, lowest and highest rate, rounds.
PROBLEMS = {
    **{f"{arms} arms": (arms, None, 10_000) for arms in (3, 10, 50)},
    "1,000 arms": (1000, None, 10_000),
    "10 arms at 2.0% to 2.2%": (10, (0.02, 0.022), 10_000),
    "10 equal arms": (10, (0.5, 0.5), 10_000),
    "10 arms, 100 rounds": (10, None, 100),
    "10 arms, 10 million rounds": (10, None, 10_000_000),
}


class TextbookEpsilonGreedy(Policy):
    def __init__(self, epsilon=0.1):
        self.epsilon = epsilon

    def reset(self, step):
        self.counts = [0] * step.n_arms
        self.values = [0] * step.n_arms

    def select(self, step, rng):
        if rng.random() < self.epsilon:
            return rng.randrange(step.n_arms)
        return max(range(step.n_arms), key=lambda arm: self.values[arm])

    def update(self, step, feedback):
        arm = feedback.arm
        self.counts[arm] += 1
        self.values[arm] += (feedback.reward - self.values[arm]) / self.counts[arm]


class TextbookUCB1(Policy):
    def select(self, step, rng):
        if step.t < step.n_arms:
            return step.t
        return max(
            range(step.n_arms),
            key=lambda arm: (
                step.totals[arm] / step.pulls[arm]
                + math.sqrt(2 * math.log(step.t) / step.pulls[arm])
            ),
        )


@cache
def built():
    folder, source = tempfile.TemporaryDirectory(), Path(__file__).with_name("loop.cpp")
    program = Path(folder.name, "loop")
    subprocess.run(["g++", "-O3", "-march=native", source, "-o", program], check=True)
    return program, folder


@cache
def baseline(name, arms, span, rounds):
    def run(replications):
        command = [built()[0], name, arms, rounds, replications, *(span or ())]
        return float(subprocess.check_output([str(part) for part in command]).split()[0])

    first = run(max(1, 20_000 // rounds))
    if first * rounds > 3e8:
        return first
    return min(run(int(0.2e9 / first / rounds) + 1) for _ in range(3))


def cell(name, arms, span, rounds):
    if name == "linucb" and span:
        return ""
    environment = Linear(arms, 10) if name == "linucb" else bernoulli(arms, span)
    ours = per_round(environment, POLICIES[name], rounds)
    return f"{baseline(name, arms, span, rounds) / ours:.1f} ({ours:,.0f} ns)"


def built_ins(names=POLICIES):
    header("Problem", *(type(POLICIES[name]).__name__ for name in names))
    for label, problem in PROBLEMS.items():
        row(label, *(cell(name, *problem) for name in names))


def plug_ins():
    written = runpy.run_path(str(Path(__file__).parents[1] / "plugins" / "idioms.py"))
    header("Written as a plug-in", *(f"{arms} arms" for arms in (3, 10, 50)))
    for label, name, policy in (
        ("Epsilon-greedy, with lists", "epsilon-greedy", TextbookEpsilonGreedy()),
        ("UCB1, with `math`", "ucb1", TextbookUCB1()),
        ("Epsilon-greedy, with NumPy", "epsilon-greedy", written["NumPyEpsilonGreedy"]()),
        ("UCB1, with NumPy", "ucb1", written["NumPyUCB"]()),
        ("Thompson sampling, with NumPy", "thompson", written["NumPyThompson"]()),
    ):
        ratios = (
            baseline(name, arms, None, 10_000) / per_round(bernoulli(arms), policy)
            for arms in (3, 10, 50)
        )
        row(label, *(f"{ratio:.2f}" for ratio in ratios))


if __name__ == "__main__":
    plug_ins() if sys.argv[1:] == ["plug-ins"] else built_ins(sys.argv[1:] or POLICIES)
