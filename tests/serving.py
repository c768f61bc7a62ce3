"""What the tests of `Learner` share."""

import inspect
import json
import os
import traceback
from random import Random

import sqlalchemy

from manyarms import Policy, policies

REQUIRED = {"temperature": 0.2, "gamma": 0.1}


def built_ins():
    """One of each built-in policy that a learner takes."""
    for name in policies.__all__:
        cls = getattr(policies, name)
        if isinstance(cls, type) and issubclass(cls, Policy) and not inspect.isabstract(cls):
            parameters = inspect.signature(cls).parameters.values()
            policy = cls(**{p.name: REQUIRED[p.name] for p in parameters if p.default is p.empty})
            if not (policy.needs.arm_features or policy.needs.observation):
                yield policy


def setting(policy, rounds=100):
    """The arguments of a learner that the policy can play on."""
    needs = policy.needs
    return {
        "arms": ["a", "b", "c"][: needs.max_arms],
        "n_features": 2 * needs.context,
        "rounds": rounds if needs.horizon or needs.max_rounds else None,
    }


def serve(learner, days, waiting, features=0):
    """Play these rounds, with rewards that come late and out of order; return the arms shown."""
    shown = []
    for t in days:
        world = Random(t)
        decision = learner.choose([world.random() for _ in range(features)] or None)
        shown.append((decision.arm, decision.probability))
        waiting.append((decision.id, world.random() < (0.6 if decision.arm == "b" else 0.4)))
        if len(waiting) > 3:
            learner.record(*waiting.pop(world.randrange(4)))
    return shown


def connect(store):
    """A connection that owes nothing to the code under test."""
    url = store.replace("postgresql://", "postgresql+psycopg://")
    return sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).begin()


def query(store, statement):
    with connect(store) as connection:
        result = connection.exec_driver_sql(statement)
        return [tuple(row) for row in result] if result.returns_rows else None


def in_forks(count, work):
    """What `work(number)` returns in each of some processes that run at the same time."""
    children = []
    for number in range(count):
        reading, writing = os.pipe()
        if not (pid := os.fork()):
            try:
                with open(writing, "w") as pipe:
                    json.dump(work(number), pipe)
            except BaseException:
                traceback.print_exc()
                os._exit(1)
            os._exit(0)
        os.close(writing)
        children.append((pid, reading))
    answers = []
    for pid, reading in children:
        with open(reading) as pipe:
            answers.append((pipe.read(), os.waitpid(pid, 0)[1]))
    assert [status for _, status in answers] == [0] * count
    return [json.loads(answer) for answer, _ in answers]
