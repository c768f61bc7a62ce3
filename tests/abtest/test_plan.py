import itertools
import json
import math

import attrs
import numpy as np
import pytest
from scipy import stats

from manyarms import Policy, compare
from manyarms.abtest import plan
from manyarms.abtest.planning.beliefs import Beliefs
from manyarms.abtest.planning.traffic import Setting, by_cohort, by_visitor
from manyarms.core.streams import stream_key
from manyarms.environments import Bernoulli
from manyarms.live import Guards
from manyarms.policies import LUCB, UCB1, EpsilonGreedy, LinUCB, Thompson

SMALL = {"visitors_per_day": 200, "days": 4, "replications": 40}
GUESS = {"baseline": 0.2, "lift": 0.5}
PILOT = {"A": (300, 30), "B": (310, 36), "C": (300, 30)}


def setting(rates, runs, visitors_per_day, days, delay=0):
    beliefs = Beliefs.from_lift(0.5, 0.1, len(rates))
    return Setting(beliefs, np.tile(rates, (runs, 1)), visitors_per_day, days, delay, (1, 2))


def assert_matches(found, published, rounding):
    """Within three standard errors, plus rounding."""
    assert abs(found.mean - published) <= 3 * found.margin / 1.96 + rounding


def test_feit_and_bermans_table():
    # Feit and Berman (2019), Test & Roll, table 1: rates of 0.68 with a deviation of 0.03.
    found = plan(
        baseline=0.68,
        lift=0.03 * math.sqrt(2) / 0.68,
        detect=0.02,
        visitors_per_day=100_000,
        days=1,
        replications=20_000,
    )
    for name, size, conversions, wrong in [
        ("fixed test", "18,468", 69_060, 0.036),
        ("Test & Roll", "2,284", 69_536, 0.100),
    ]:
        assert f"test {size} visitors" in found[name].description
        assert_matches(found[name].conversions, conversions, 0.5)
        assert_matches(found[name].ends_on_best, 1 - wrong, 0.0005)
    assert_matches(found["fixed test"].false_winner, 0.05, 0)
    assert found["Test & Roll"].false_winner.mean == 1
    assert found.recommended == "Test & Roll"
    assert "proves nothing" in found.finding


@pytest.mark.parametrize(
    ("policy", "delay"), [(Thompson(), 0), (Thompson(), 2), (EpsilonGreedy(0.2), 1), (UCB1(), 0)]
)
def test_cohorts_agree_with_the_one_loop(policy, delay):
    rates, batch, days, runs = np.array([0.2, 0.35, 0.3]), 30, 8, 500
    world = setting(rates, runs, batch, days, delay)
    (loop,) = compare(
        Bernoulli(rates), [policy], batch * days, runs, workers=1, batch=batch, delay=batch * delay
    ).values()
    regret = sum(day.visitors for day in by_cohort(policy, Guards(), world)) @ (0.35 - rates)
    assert stats.ttest_ind(regret, loop.regret).pvalue > 0.003
    assert regret.std() == pytest.approx(loop.regret.std(), rel=0.15)


def test_visitor_by_visitor_is_the_run_that_compare_plays():
    rates = [0.2, 0.35, 0.3]
    (loop,) = compare(Bernoulli(rates), [Thompson()], 240, 5, batch=30, delay=30).values()
    world = attrs.evolve(setting(rates, 5, 30, 8, delay=1), key=stream_key(0))
    days = list(by_visitor(Thompson(), world))
    assert all((day.visitors.sum(axis=1) == 30).all() for day in days)
    assert sum(day.conversions for day in days).sum(axis=1).tolist() == loop.total_reward.tolist()


def test_true_rates_are_drawn_and_not_set_to_the_observed_ones():
    found = plan({"A": (100, 10), "B": (100, 14)}, visitors_per_day=1, days=1, replications=2000)
    assert "no test" in found["Test & Roll"].description
    chance = stats.beta(11, 91).expect(stats.beta(15, 87).sf)
    assert_matches(found["Test & Roll"].ends_on_best, chance, 0)
    assert found["Test & Roll"].bad_case.mean < 0 < found["Test & Roll"].gain.mean


def test_neither_order_nor_names_change_the_advice():
    first = plan(PILOT, **SMALL).to_dict()
    for order in itertools.permutations(PILOT.values()):
        assert plan(dict(zip("XYZ", order, strict=True)), **SMALL).to_dict() == first
    assert plan(PILOT, seed=1, **SMALL).to_dict() != first
    assert json.loads(json.dumps(first, allow_nan=False))["designs"][0]["gain"]["mean"] == 0


def test_with_plenty_of_traffic_bandits_gain_and_the_stop_rule_stays_honest():
    found = plan(
        baseline=0.05, lift=0.2, variants=3, visitors_per_day=10**6, days=5, replications=200
    )
    for name in "even split, stop early", "epsilon-greedy", "Thompson", "top-two Thompson":
        assert found[name].gain.low > 0
        assert found[name].ends_on_best.mean > 0.95
        assert found[name].declares_winner.mean > 0.6
        assert found[name].false_winner.mean <= 0.05


def test_results_that_come_too_late_gain_nothing():
    found = plan(**GUESS, **SMALL, delay=4)
    assert found.recommended == "even split"
    for name in "fixed test", "Thompson":
        assert abs(found[name].gain.mean) <= 2 * found[name].gain.margin + 1e-9
        assert found[name].days_to_decision.mean > 4


class Optimist(Policy):
    def select(self, step, rng):
        scores = [(step.totals[a] + 1) / (step.pulls[a] + 1) for a in range(step.n_arms)]
        return rng.choice([arm for arm, score in enumerate(scores) if score == max(scores)])


def test_a_plug_in_joins_and_changes_no_other_design():
    alone = plan(**GUESS, **SMALL)
    joined = plan(**GUESS, **SMALL, policies=[Optimist(), Thompson()])
    assert joined.designs[:-2] == alone.designs
    assert [each.name for each in joined.designs[-2:]] == ["Optimist", "Thompson (as given)"]
    assert joined["Optimist"].gain.low > 0


def test_a_plug_in_starts_from_the_past_counts():
    found = plan({"A": (999, 10), "B": (1000, 500)}, **SMALL, policies=[Optimist()])
    assert found["Optimist"].gain == found["Test & Roll"].gain


def test_a_policy_that_stops_declares_its_own_winner():
    found = plan(**GUESS, **SMALL, policies={"hasty": LUCB(tolerance=0.9)})["hasty"]
    assert found.false_winner.mean == 1
    assert found.days_to_decision.mean < 4


def test_a_policy_that_stops_must_name_a_variant():
    class Quitter(Optimist):
        def finished(self, step):
            return step.t > 10

    with pytest.raises(ValueError, match="Quitter stopped, but has no `recommend`"):
        plan(**GUESS, **SMALL, policies=[Quitter()])


def test_progress_runs_to_the_end():
    seen = []
    plan(**GUESS, **SMALL, policies=[Optimist()], progress=lambda *told: seen.append(told))
    assert seen == sorted(seen) and seen[-1][0] == seen[-1][1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"baseline": 0.1}, "both a baseline rate and a plausible lift"),
        ({"past": PILOT, **GUESS}, "not both"),
        ({"past": {"A": (10, 1), "B": (0, 0)}}, "'B' has had no visitors"),
        ({"baseline": 4, "lift": 0.1}, "baseline must be above 0 and below 1"),
        ({"baseline": 0.2, "lift": 10}, "a lift of 1000% is not plausible"),
        ({**GUESS, "variants": 51}, "variants must be at most 50"),
        ({**GUESS, "days": 0}, "days must be at least 1"),
        ({**GUESS, "replications": 10**7}, "replications of 4 days and 2 variants must be at most"),
        ({**GUESS, "policies": [LinUCB()]}, "LinUCB needs a context"),
        ({**GUESS, "policies": [Optimist()], "visitors_per_day": 10**8}, "visitor by visitor"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        plan(**SMALL | options)
