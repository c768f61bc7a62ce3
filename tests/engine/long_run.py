"""Searches for generated code on which the engines disagree: `python long_run.py MINUTES SEED`."""

import faulthandler
import itertools
import os
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from random import Random

import pytest

sys.path.insert(0, str(Path(__file__).parents[1]))

from generating import batches, forms, programs, studies


def search(seed, counts):
    """Try some of everything, and give each disagreement."""
    rng, every_form = Random(seed), list(itertools.chain(*forms.GROUPS))
    common = batches.run_forms([rng.choice(rng.choice(forms.COMMON)) for _ in range(6)], seed, True)
    slow = [case for case in common if set(case.endings) != {"native"}]
    yield from (f"{case.form}\n  did not run natively: {case.endings}" for case in slow)
    single = batches.run_forms(rng.sample(every_form, 48), seed)
    bodies = [programs.function_body(rng) for _ in range(4)]
    whole = batches.run_forms(bodies, seed, ordinary=rng.random() < 0.5, per_kernel=2)
    counts.update(forms=len(common + single), programs=len(whole), studies=1)
    for case in common + single + whole:
        yield from case.faults[:1]
        for ending, calls in case.endings.items():
            counts[f"calls {ending.partition(':')[0].partition(' for')[0]}"] += calls
    source = programs.policy(rng)
    with pytest.MonkeyPatch.context() as patch:
        ours, theirs, hand_backs = studies.outcomes(source, rng.choice(studies.PLAYS), patch)
    counts["hand-backs in studies"] += hand_backs
    if ours != theirs:
        yield f"{source}\n  auto: {ours}\n  in Python: {theirs}"


def main(minutes, first_seed):
    """Seeds count up from the first. With no minutes, only that one is tried."""
    counts, end = Counter(disagreements=0), time.monotonic() + 60 * minutes
    for seed in itertools.count(first_seed):
        for fault in search(seed, counts):
            counts["disagreements"] += 1
            print(f"\nSeed {seed}:\n{fault}\n", flush=True)
        print(f"Up to seed {seed}: {dict(counts)}", flush=True)
        if time.monotonic() > end:
            return counts["disagreements"] > 0


if __name__ == "__main__":
    faulthandler.enable()
    with tempfile.TemporaryDirectory() as os.environ["MANYARMS_CACHE"]:
        sys.exit(main(float(sys.argv[1]), int(sys.argv[2])))
