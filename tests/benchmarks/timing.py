"""What the benchmarks share: problems, and the time of a round through `compare`."""

import time

from manyarms import compare
from manyarms.environments import Bernoulli


def bernoulli(arms, span=None):
    """The problems of `loop.cpp`."""
    if span is None and arms == 3:
        return Bernoulli([0.3, 0.5, 0.4])
    low, high = span or (0.05, 0.95)
    return Bernoulli([low + (high - low) * arm / (arms - 1) for arm in range(arms)])


def seconds(work, repeats=1):
    """The quickest of a few tries, since noise only ever adds time."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def per_round(environment, policy, rounds=10_000, engine="compiled", target=0.4, **options):
    """Nanoseconds a round, warm, on one worker, in a study that lasts about `target` seconds."""

    def study(replications):
        compare(environment, [policy], rounds, replications, workers=1, engine=engine, **options)

    compare(environment, [policy], min(rounds, 100), 1, workers=1, engine=engine, **options)
    replications = 1
    while (took := seconds(lambda: study(replications))) < target / 2:  # noqa: B023
        replications = max(2 * replications, min(int(replications * target / took), 10**6))
    if took < 2 * target:
        took = min(took, seconds(lambda: study(replications), repeats=2))
    return took / (rounds * replications) * 1e9


def row(*cells):
    shown = [f"{c:,.{1 if c < 100 else 0}f}" if isinstance(c, float) else str(c) for c in cells]
    print("|", " | ".join(shown), "|", flush=True)


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))
