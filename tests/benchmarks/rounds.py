"""What slates cost beside single rounds, and the time and memory of a run at its limits."""

import subprocess
import sys

from timing import bernoulli, header, per_round, row

from manyarms.environments import Sleeping
from manyarms.policies import KLUCB, UCB1, EpsilonGreedy, Thompson, Uniform

LIMITS = {
    "5 million pulls recorded": "Runner(coins, Uniform()).run(5 * 10**6, record=True)",
    "10^9 recorded": "Runner(coins, Uniform()).run(10**9, record=True)",
    "20,000 of 996 features": "Runner(Linear(2, 996), Uniform()).run(20000, record=True)",
    "A batch of 5 million": "Runner(coins, Uniform(), batch=5 * 10**6).run(10**7)",
    "A batch of 10^8": "Runner(coins, Uniform(), batch=10**8).run(10**9)",
    "Delays up to 5 million": "Runner(coins, Uniform(), 1, UniformDelay(0, 4999999)).run(10**7)",
    "10 million weights": "Runner(Linear(10**5, 100), Uniform()).run(10)",
    "10 million arm features": "Runner(SharedLinear(10**5, 100), Uniform()).run(1)",
    "Slates of 100 from 100,000": "Runner(RandomBernoulli(10**5), Uniform(), slate=100).run(10)",
}
CAPPED = """
import resource, time
resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
from manyarms import Runner, UniformDelay
from manyarms.environments import *
from manyarms.policies import Uniform
coins, outcome = Bernoulli([0.3, 0.5]), "played"
try:
    {}
except ValueError:
    outcome = "refused"
megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
print(outcome, f"{{time.process_time():.1f}}", f"{{megabytes:.0f}}")
"""


def slates():
    header("Policy", "Arms", "One arm, ns", "Sleeping, ns", "Slate of 2, x", "Slate of 4, x")
    for policy in (Uniform(), EpsilonGreedy(), UCB1(), KLUCB(), Thompson()):
        for arms in (10, 50):
            environment = bernoulli(arms)
            single = per_round(environment, policy)
            sleeping = per_round(Sleeping(environment.rates, 0.8), policy)
            ratios = [per_round(environment, policy, slate=k) / single for k in (2, 4)]
            row(type(policy).__name__, arms, single, sleeping, *ratios)


def limits():
    header("Under a cap of 4 GB", "Outcome", "CPU, s", "Memory, MB")
    for name, statement in LIMITS.items():
        command = [sys.executable, "-c", CAPPED.format(statement)]
        ran = subprocess.run(command, capture_output=True, text=True)
        row(name, *(ran.stdout.split() or [f"failed: {ran.stderr[-200:]!r}", "", ""]))


if __name__ == "__main__":
    for table in (slates, limits):
        if table.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            table()
