"""Plays a generated policy through `compare`, where a kernel may hand it back at any round."""

import warnings

from exactness import exactly

from generating.batches import define
from manyarms import Policy, Runner
from manyarms.engine import driver
from manyarms.engine.runtime.machine import Machine
from manyarms.environments import Bernoulli
from manyarms.experiments import compare

ROUNDS, REPLICATIONS = 150, 8


def _study(cls, engine):
    arguments = Bernoulli([0.2, 0.5, 0.8]), [cls()], ROUNDS, REPLICATIONS
    outcome = compare(*arguments, workers=1, engine=engine)["Generated"]
    return outcome.total_reward.tolist(), outcome.regret.tolist()


def _run(cls, engine):
    runner = Runner(Bernoulli([0.2, 0.5, 0.8]), cls())
    result = runner.run(ROUNDS * REPLICATIONS, seed=1, engine=engine)
    return result.pulls, exactly(vars(result.policy))


def outcomes(source, play, patch):
    """What `auto` and the interpreter give, and how often a kernel stopped and handed back.

    `patch` is a `MonkeyPatch`, with which compiling is made to pay however short the study is.
    """
    cls, run, endings = define(source, Policy=Policy)["Generated"], Machine.run, []

    def noted(*arguments):
        endings.append(run(*arguments))
        return endings[-1]

    patch.setattr(driver.History, "affords", lambda *_: True)
    patch.setattr(Machine, "run", noted)
    found = []
    for engine in ("auto", "python"):
        with warnings.catch_warnings(action="ignore"):
            try:
                found.append(play(cls, engine))
            except Exception as error:
                found.append(repr(error))
    return *found, sum(bool(ending and not ending.learned) for ending in endings)


PLAYS = [_study, _run]
