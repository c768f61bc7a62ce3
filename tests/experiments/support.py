"""Plug-ins and helpers that the tests of studies share."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import numpy as np

from manyarms import Environment, Policy, compare
from manyarms.environments import Bernoulli
from manyarms.experiments import MEASURES
from manyarms.experiments.tally import CURVES

ARMS = Bernoulli([0.3, 0.5, 0.4])


class Always(Policy):
    def __init__(self, arm=0):
        self.arm = arm

    def select(self, step, rng):
        return self.arm


class Stopper(Policy):
    """Plays at random for 1 to `longest` rounds, then recommends the last arm that it pulled."""

    def __init__(self, longest=20):
        self.longest = longest
        self.stop = 1

    def select(self, step, rng):
        if step.t == 0:
            self.stop = rng.randint(1, self.longest)
        return rng.randrange(step.n_arms)

    def finished(self, step):
        return step.t == self.stop

    def recommend(self, step, rng):
        return step.last_arm


class Secretive(Environment):
    """Pays up to its arm's number plus one, and does not tell its means."""

    n_arms = 2

    def pull(self, arm, rng):
        return (arm + 1) * rng.random()


def quick(environment, policies, rounds=30, replications=12, **options):
    return compare(
        environment, policies, rounds, replications, workers=1, engine="python", **options
    )


def bits(comparison):
    """Every number in a comparison, exactly."""
    found = {}
    for label, outcome in comparison.items():
        arrays = {measure: getattr(outcome, measure) for measure in MEASURES}
        arrays |= {measure: outcome.values(measure) for measure in outcome.own_measures}
        arrays |= {"traffic": outcome.traffic, "pulls": outcome.pulls}
        for name in CURVES:
            if curve := outcome.curve(name):
                arrays[f"{name} curve"] = np.array(
                    [curve.rounds, curve.mean, curve.low, curve.high]
                )
        found |= {(label, name): a.tobytes() for name, a in arrays.items() if a is not None}
    return found


@contextmanager
def script(path, *arguments):
    """A Python process, ended afterwards together with any workers that it started."""
    process = subprocess.Popen(
        [sys.executable, path, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    with process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)
