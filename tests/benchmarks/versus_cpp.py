"""`compare` beside hand-written C++. Needs g++. Arguments pick tables or policies by name."""

import math
import runpy
import subprocess
import sys
import tempfile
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
}
# Name, arms, lowest and highest rate, rounds.
HEADLINE = [(f"{arms} arms", arms, None, 10_000) for arms in (3, 10, 50)]
OTHERS = [
    ("10 arms at 2.0% to 2.2%", 10, (0.02, 0.022), 10_000),
    ("10 equal arms", 10, (0.5, 0.5), 10_000),
    ("1,000 arms", 1000, None, 10_000),
    ("10 arms, 100 rounds", 10, None, 100),
    ("10 arms, 10 million rounds", 10, None, 10_000_000),
]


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


def baseline(program, name, arms, span, rounds):
    def run(replications):
        command = [program, name, arms, rounds, replications, *(span or ())]
        return float(subprocess.check_output([str(part) for part in command]).split()[0])

    first = run(max(1, 20_000 // rounds))
    replications = max(1, int(0.3e9 / first / rounds))
    return min(run(replications) for _ in range(3 if first * rounds < 1e9 else 1))


def against(program, problems, names):
    header("Policy", "Problem", "manyarms, ns", "C++, ns", "Times as fast")
    for name in names:
        for problem, arms, span, rounds in problems:
            if name == "linucb":
                ours = per_round(Linear(arms, 10), LinUCB(), rounds)
            else:
                ours = per_round(bernoulli(arms, span), POLICIES[name], rounds)
            theirs = baseline(program, name, arms, span, rounds)
            row(name, problem, ours, theirs, f"{theirs / ours:.2f}")


def plug_ins(program):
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
            baseline(program, name, arms, None, 10_000) / per_round(bernoulli(arms), policy)
            for arms in (3, 10, 50)
        )
        row(label, *(f"{ratio:.2f}" for ratio in ratios))


def main(wanted):
    tables = wanted & {"headline", "others", "plug-ins"} or {"headline", "others", "plug-ins"}
    names = [name for name in (*POLICIES, "linucb") if name in wanted] or [*POLICIES, "linucb"]
    with tempfile.TemporaryDirectory() as folder:
        program, source = Path(folder, "loop"), Path(__file__).with_name("loop.cpp")
        subprocess.run(["g++", "-O3", "-march=native", source, "-o", program], check=True)
        if "headline" in tables:
            against(program, HEADLINE, names)
        if "others" in tables:
            against(program, OTHERS, [name for name in names if name != "linucb"])
        if "plug-ins" in tables:
            plug_ins(program)


if __name__ == "__main__":
    main(set(sys.argv[1:]))
