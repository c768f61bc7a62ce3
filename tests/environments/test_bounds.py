"""The Lai-Robbins constant."""

import math

import pytest

from manyarms.environments import Bernoulli, Drifting, Gaussian, RandomBernoulli, RandomGaussian
from manyarms.environments.bounds import lai_robbins


def test_the_figure_published_by_smpybandits():
    assert lai_robbins(Bernoulli([0.1, 0.5, 0.9])) == pytest.approx(1.238, abs=0.0005)


@pytest.mark.parametrize(
    ("environment", "constant"),
    [
        (Bernoulli([0.4]), 0),
        (Bernoulli([0.4, 0.4]), 0),
        (Bernoulli([0, 0.5, 1]), 0),  # one failure rules an arm out
        (Bernoulli([0, 0.5, 0.5]), 0.5 / math.log(2)),
        (Bernoulli([0.5, 0.50001]), 2 * 0.25 / 0.00001),  # as for normal arms of that variance
        (Gaussian([1, 0, 0.5, 1], std=3), 2 * 9 / 1 + 2 * 9 / 0.5),
        (Gaussian([0, 1], std=0), 0),
    ],
)
def test_cases_worked_by_hand(environment, constant):
    assert lai_robbins(environment) == pytest.approx(constant, rel=1e-4)


def test_rates_a_rounding_error_apart():
    assert 1e10 < lai_robbins(Bernoulli([0.3, 0.1 + 0.2])) < math.inf


@pytest.mark.parametrize("environment", [RandomBernoulli(), RandomGaussian(), Drifting([0.1, 0.2])])
def test_other_environments_have_no_constant(environment):
    assert lai_robbins(environment) is None
