"""A decision and its reward in a store, beside a bare script on the same database.

    python tests/benchmarks/store.py [sqlite] [postgresql] [--decisions 1000000]

The bare script uses the driver alone: it inserts a row and commits, then updates the row and
commits, as durably as the store does. History is filled in by SQL, since serving it would take an
hour. Each figure is the median of rounds in which the store and the script take turns.
"""

import argparse
import sqlite3
import statistics
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from random import Random

sys.path.insert(0, str(Path(__file__).parents[1]))

import postgresql
from serving import query

from manyarms import Learner
from manyarms.policies import EpsilonGreedy, LinUCB, Thompson

CALLS, ROUNDS = 100, 7
SITE = {"window": 0.02, "floor": 0.1, "burn_in": 100}  # so short that each visit closes another
CASES = {
    "EpsilonGreedy, 3 arms": (EpsilonGreedy(), 3, {}),
    "Thompson, 3 arms": (Thompson(), 3, {}),
    "Thompson, 10 arms": (Thompson(), 10, {}),
    "Thompson, 3 arms, visitors, window, floor": (Thompson(), 3, SITE),
    "LinUCB, 3 arms, 5 features": (LinUCB(), 3, {"n_features": 5}),
}


@contextmanager
def database(kind):
    """A store's URL, a connection of the driver's own, and its mark for a parameter."""
    if kind == "postgresql":
        import psycopg

        with postgresql.Server() as server, psycopg.connect(server.url) as connection:
            yield server.url, connection, "%s"
    else:
        with (
            tempfile.TemporaryDirectory() as folder,
            closing(sqlite3.connect(f"{folder}/test.db")) as connection,
        ):
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("PRAGMA synchronous = FULL")
            yield f"sqlite:///{folder}/test.db", connection, "?"


def bare_script(connection, mark):
    connection.execute("CREATE TABLE bare (id bigint PRIMARY KEY, arm text, reward float)")
    connection.commit()
    ids = count()

    def visit():
        connection.execute(f"INSERT INTO bare VALUES ({mark}, 'a', NULL)", [id := next(ids)])
        connection.commit()
        connection.execute(f"UPDATE bare SET reward = 1 WHERE id = {mark}", [id])
        connection.commit()

    return visit


def served(learner, options, rng):
    def visit():
        context = [rng.random() for _ in range(options.get("n_features", 0))] or None
        decision = learner.choose(context, visitor=rng.getrandbits(64) if options is SITE else None)
        try:
            learner.record(decision.id, rng.random() < 0.05)
        except ValueError:  # the machine paused for longer than the window
            assert options is SITE

    return visit


def fill(store, name, decisions):
    """Add closed decisions, in rounds before those that the learner will play."""
    query(
        store,
        "INSERT INTO manyarms_decisions WITH RECURSIVE old(n) AS"
        f" (SELECT 1 UNION ALL SELECT n + 1 FROM old WHERE n < {decisions})"
        " SELECT id, -n, '0123456789abcdef', n, 'u' || n, '0', 0.5, NULL, 0, 1, NULL"
        f" FROM old, manyarms_experiments WHERE name = '{name}'",
    )


def microseconds(*visits):
    spans = [[] for _ in visits]
    for _ in range(ROUNDS):
        for visit, span in zip(visits, spans, strict=True):
            began = time.perf_counter()
            for _ in range(CALLS):
                visit()
            span.append((time.perf_counter() - began) / CALLS * 1e6)
    return map(statistics.median, spans)


def measure(kind, case, history):
    policy, n_arms, options = CASES[case]
    arms = list(map(str, range(n_arms)))
    with database(kind) as (store, connection, mark):
        bare = bare_script(connection, mark)
        for decisions in 1000, history:
            name, each = f"after {decisions}", decisions // n_arms
            past = dict.fromkeys(arms, (each, each // 20)) if policy.starts_from_counts else None
            Learner(policy, arms, store=store, experiment=name, past=past, **options)
            fill(store, name, decisions)
            began = time.perf_counter()
            learner = Learner(policy, arms, store=store, experiment=name, **options)
            opening = (time.perf_counter() - began) * 1e3
            ours, theirs = microseconds(served(learner, options, Random(0)), bare)
            figures = f"{ours:,.0f} | {theirs:,.0f} | {ours / theirs:.1f} | {opening:.0f}"
            print(f"| {kind} | {case} | {decisions:,} | {figures} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=["sqlite", "postgresql"])
    parser.add_argument("--decisions", type=int, default=1_000_000)
    given = parser.parse_args()
    print("| Store | Learner | History | Ours, µs | Bare, µs | Ratio | Opening, ms |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for kind in given.kinds:
        for case in CASES:
            measure(kind, case, given.decisions)
