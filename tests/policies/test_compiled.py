"""Options and kinds of round that the checks of each built-in, with its defaults, do not reach."""

import pytest

from manyarms import GeometricDelay, Runner, policies
from manyarms.environments import Bernoulli, Gaussian, Linear, Poisson, SharedLinear, Sleeping

SLEEPING = Sleeping([0.2, 0.6, 0.4, 0.6], awake=0.7)
LATE_SLATES = {"slate": 2, "delay": GeometricDelay(3)}


@pytest.mark.parametrize(
    ("policy", "environment", "options"),
    [
        (policies.EpsilonGreedy(ties="first"), SLEEPING, LATE_SLATES),
        (policies.UCB1(), SLEEPING, LATE_SLATES),
        (policies.KLUCB(3, "poisson"), Poisson([0.1, 2, 2.2]), {"delay": 2}),
        (policies.BayesUCB([1, 2, 3, 4]), SLEEPING, {}),
        (policies.IDS(beta=[1, 2, 3, 4]), SLEEPING, {}),
        (policies.Restarting(policies.Exp3IX(), threshold=2), SLEEPING, LATE_SLATES),
        (policies.TopTwoGaussianThompson(None, [0, 1], [1, 2]), Gaussian([0, 1], [1, 2]), {}),
        (policies.TrackAndStop(std=1), Gaussian([0, 1, 0.5]), {}),
        (policies.Gittins(0.5), Bernoulli([0.2, 0.6]), {"batch": 5}),
        (policies.LinUCB(), Linear(4, 3), {"slate": 2}),
        (policies.SharedLinearThompson(), SharedLinear(4, 3), LATE_SLATES),
    ],
    ids=lambda value: type(value).__name__,
)
def test_it_compiles_and_equals_the_interpreter(policy, environment, options):
    runner = Runner(environment, policy, **options)
    compiled = runner.run(80, engine="compiled", replication=0)
    assert compiled.engine == "compiled"
    assert compiled == runner.run(80, engine="python", replication=0)
