import itertools
import json
import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from manyarms import Learner
from manyarms.abtest import analyze
from manyarms.abtest.analysis.evidence import Evidence, weigh
from manyarms.abtest.reading import Counts, Metric
from manyarms.policies import EpsilonGreedy, Exp3, Thompson, TopTwoThompson

# One test in the Upworthy Research Archive (Matias and others, 2021).
HEADLINES = {"H1": (3060, 49), "H2": (2982, 20), "H3": (3112, 31), "H4": (3083, 9)}
LOOKS = 96
DRIFTS = {
    "steady": lambda day: 0.05,
    "rising": lambda day: 0.02 + 0.08 * day / LOOKS,
    "weekly": lambda day: 0.05 + 0.03 * math.sin(day * math.tau / 7),
}


def daily(visitors, conversions):
    names = list("ABCDEFGHIJ")[: len(visitors[0])]
    days = range(len(visitors))
    reward = Metric.of_conversions(np.array(conversions, float))
    return Counts(names, np.array(visitors, float), reward, (), list(map(str, days)), days)


def thompson_split(visitors, conversions, rng, floor):
    """Each test's split, from 40 posterior draws: noisy, which adapts all the more wildly."""
    draws = rng.beta(1 + conversions, 1 + visitors - conversions, (40, *visitors.shape))
    n_arms = visitors.shape[1]
    chances = (draws.argmax(axis=2)[..., None] == np.arange(n_arms)).mean(axis=0)
    return floor + (1 - n_arms * floor) * chances


def watch(gaps, adaptive, drift, tests, visitors_per_day=1000):
    """The share of tests that ever declare each winner, and that ever miss a true difference."""
    rng, shape = np.random.default_rng(0), (tests, len(gaps))
    evidence, (visitors, conversions) = Evidence.empty(shape), np.zeros((2, *shape))
    declared, missed = np.zeros(shape, bool), np.zeros(tests, bool)
    for day in range(LOOKS):
        split = np.full(shape, 1 / len(gaps))
        if adaptive:
            split = thompson_split(visitors, conversions, rng, floor=0.01)
        shown = rng.multinomial(visitors_per_day, split)
        won = rng.binomial(shown, DRIFTS[drift](day) + np.array(gaps))
        visitors, conversions = visitors + shown, conversions + won
        evidence.add_day(shown.astype(float), won.astype(float))
        declared |= evidence.standing() > 1
        error = evidence.lead - evidence.weight * np.subtract.outer(gaps, gaps)
        missed |= (abs(error) > evidence.radius()).any(axis=(1, 2))
    return declared.mean(axis=0), missed.mean()


def test_chances_of_being_best_match_published_counts():
    chances = [arm.p_best for arm in analyze(HEADLINES).arms]
    assert chances == pytest.approx([0.9817, 0.0002, 0.0180, 0.0], abs=6e-5)
    # Seven-day retention in the public Cookie Cats test.
    gates = analyze({"gate_30": (44700, 8502), "gate_40": (45489, 8279)})
    assert gates.arms[0].p_best == pytest.approx(0.9992, abs=5e-5)


@pytest.mark.parametrize(
    "counts",
    [HEADLINES, {"A": (0, 0), "B": (10**7, 10**5), "C": (12, 0)}, {"A": (5, 5), "B": (3, 0)}],
)
def test_expected_loss_matches_sampling(counts):
    visitors, won = np.array(list(counts.values())).T
    rates = np.random.default_rng(0).beta(1 + won, 1 + visitors - won, (200_000, len(won)))
    losses = rates.max(axis=1, keepdims=True) - rates
    errors = np.array([arm.expected_loss for arm in analyze(counts).arms]) - losses.mean(axis=0)
    assert (abs(errors) <= 4 * stats.sem(losses) + 1e-7).all()


@pytest.mark.parametrize("drift", DRIFTS)
@pytest.mark.parametrize("adaptive", [False, True], ids=["even", "thompson"])
@pytest.mark.parametrize(("n_arms", "tests"), [(2, 500), (10, 200)])
def test_peeking_at_equal_arms_rarely_finds_a_winner(n_arms, tests, adaptive, drift):
    declared, missed = watch([0.0] * n_arms, adaptive, drift, tests)
    assert declared.sum() <= 0.05 and missed <= 0.05


@pytest.mark.parametrize("adaptive", [False, True], ids=["even", "thompson"])
@pytest.mark.parametrize("gaps", [[0.0, 0.01], [0.0, 0.1, 0.4]])
def test_intervals_cover_true_differences_at_every_look(gaps, adaptive):
    declared, missed = watch(gaps, adaptive, "rising", tests=500)
    assert missed <= 0.05
    assert declared[:-1].sum() <= 0.01


def test_a_real_winner_is_found():
    declared, _ = watch([0.0, 0.01], False, "weekly", tests=200)
    assert declared[1] > 0.97


def test_a_variant_that_had_the_good_days_does_not_win():
    visitors, conversions = [[9000, 1000], [1000, 9000]], [[270, 20], [110, 900]]
    found = analyze(daily(visitors, conversions))
    assert (found.leader, found.verdict) == ("A", "go on")
    assert found.differences[0].lead.mean == pytest.approx(0.01)
    assert found.arms[1].p_best > 0.999 and found.arms[0].share > 0.8
    assert "trust the leads" in " ".join(found.notes)


def test_uneven_totals_get_no_verdict_unless_the_split_was_constant():
    totals = {"A": (9000, 270), "B": (1000, 100)}
    found = analyze(totals)
    assert (found.verdict, found.winner) == (None, None)
    # Levelling would hide the imbalance, so 9 to 1 holds for all that is above the floors.
    assert [arm.share for arm in found.arms] == pytest.approx([0.82, 0.18])
    assert analyze(totals, constant_split=True).winner == "B"
    assert analyze(daily([[9000, 1000]], [[270, 100]])).verdict is None


def test_following_the_split_from_totals_alone_gives_few_false_winners():
    rng, tests, false = np.random.default_rng(0), 60, 0
    for _ in range(tests):
        (visitors, won), split, winner = np.zeros((2, 2)), [0.5, 0.5], None
        for day in range(16):
            shown = rng.multinomial(1000, split)
            visitors, won = visitors + shown, won + rng.binomial(shown, 0.5 if day == 1 else 0.02)
            found = analyze({"A": (visitors[0], won[0]), "B": (visitors[1], won[1])})
            split, winner = [arm.share for arm in found.arms], winner or found.winner
        false += winner is not None
    assert false <= 0.05 * tests


def test_traffic_moves_to_the_leader_from_totals_as_from_days():
    visitors, conversions = zip(*HEADLINES.values(), strict=True)
    by_day = analyze(daily([visitors], [conversions])).arms[0].share
    assert by_day == analyze(HEADLINES).arms[0].share > 0.8


@pytest.mark.parametrize("won", [8279, 8400, 8430])
def test_a_test_of_fixed_size_is_told_what_one_look_shows(won):
    found = analyze({"gate_30": (44700, 8502), "gate_40": (45489, won)})
    table = [[8502, 44700 - 8502], [won, 45489 - won]]
    significant = stats.chi2_contingency(table, correction=False).pvalue < 0.05
    assert found.verdict == "go on"
    assert ("gate_30 wins the ordinary z-test" in " ".join(found.notes)) == significant


def test_logged_probabilities_undo_a_shifting_split():
    rng = np.random.default_rng(0)
    late = np.arange(40_000) >= 20_000
    chance_of_b = np.where(late, 0.9, 0.1)
    is_b = rng.random(len(late)) < chance_of_b
    log = pd.DataFrame(
        {"arm": np.where(is_b, "B", "A"), "reward": rng.random(len(late)) < 0.05 + 0.1 * late}
    )
    log["probability"] = np.where(is_b, chance_of_b, 1 - chance_of_b)
    (difference,) = analyze(log).differences
    assert -0.04 < difference.lead.low < 0 < difference.lead.high < 0.04

    log["reward"] |= ~is_b & (rng.random(len(late)) < 0.06)
    assert analyze(log).winner == "A"


def test_a_variant_starved_of_traffic_is_not_beaten_by_a_drift():
    early = pd.DataFrame({"arm": ["A", "B"] * 2000, "reward": [1, 1] * 40 + [0, 0] * 1960})
    late = pd.DataFrame({"arm": "B", "reward": [1] * 2000 + [0] * 18_000})
    log = pd.concat([early.assign(probability=0.5), late.assign(probability=0.99999)])
    assert analyze(log).verdict == "go on"


def test_constant_probabilities_say_what_the_counts_say():
    log = pd.DataFrame({"arm": [*"AAAB"] * 500, "reward": [1] * 200 + [0] * 1800})
    weighted = analyze(log.assign(probability=np.where(log["arm"] == "A", 0.75, 0.25)))
    plain = analyze(log, constant_split=True)
    assert weighted.differences[0].lead.high == pytest.approx(plain.differences[0].lead.high)


def test_a_learner_log_is_read_as_it_is(tmp_path):
    learner = Learner(Thompson(), ["=old", "new"], log=tmp_path / "log.csv", seed=0)
    for _ in range(30):
        decision = learner.choose()
        learner.record(decision.id, 0)
    found = analyze(tmp_path / "log.csv")
    assert [arm.name for arm in found.arms] == ["=old", "new"]
    assert sum(arm.visitors for arm in found.arms) == 30


def test_the_split_has_a_floor_and_a_burn_in_for_each_arm():
    def shares(counts, **options):
        return [arm.share for arm in analyze(counts, **{"policy": Thompson()} | options).arms]

    assert shares({"A": (199, 150), "B": (1, 0)}) == [0.5, 0.5]
    clear = {"A": (100, 80), "B": (100, 0), "C": (100, 0)}
    assert shares(clear) == pytest.approx([13 / 15, 1 / 15, 1 / 15])
    assert shares(clear, floor=0.02) == pytest.approx([0.96, 0.02, 0.02])
    assert shares(clear, burn_in=101) == pytest.approx([1 / 3] * 3)
    assert shares(clear, floor=0, policy=TopTwoThompson()) == pytest.approx([0.5, 0.25, 0.25])
    assert shares(clear, floor=0, policy=EpsilonGreedy(0.3)) == pytest.approx([0.8, 0.1, 0.1])
    with pytest.raises(ValueError, match="floor is at most 1/3"):
        shares(clear, floor=0.4)
    with pytest.raises(ValueError, match=r"Exp3.* cannot give a split from counts alone"):
        shares(clear, policy=Exp3(0.1))


def test_the_order_of_variants_changes_nothing():
    tied = {"A": (500, 20), "B": (500, 20), "C": (500, 9)}
    found = [
        analyze(dict(order), policy=Thompson()).to_dict()
        for order in itertools.permutations(tied.items())
    ]
    assert all(each == found[0] for each in found)
    assert found[0]["arms"][0]["share"] == pytest.approx(found[0]["arms"][1]["share"])


@pytest.mark.parametrize(
    "counts",
    [
        {"A": (0, 0), "B": (0, 0)},
        {"A": (500, 0), "B": (500, 0)},
        {"A": (500, 500), "B": (500, 500)},
        {"A": (10**12, 10**9), "B": (10**12, 10**9)},
        daily([[100, 0], [0, 100]], [[90, 0], [0, 1]]),
    ],
)
def test_no_evidence_means_go_on(counts):
    found = analyze(counts)
    assert found.verdict == "go on" and found.finding in " ".join(str(found).split())
    assert sum(arm.share for arm in found.arms) == pytest.approx(1)
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["winner"] is None


def test_adjusted_rates_recover_gaps_under_drift():
    visitors = np.array([[800.0, 100, 100], [100, 800, 100], [0, 500, 500]])
    conversions = visitors * np.add.outer([0.1, 0.3, 0.2], [0.0, 0.02, 0.05])
    rates = weigh(visitors, conversions).adjusted_rates(visitors.sum(0), conversions.sum(0))
    assert rates - rates[0] == pytest.approx([0.0, 0.02, 0.05])
    assert rates @ visitors.sum(0) == pytest.approx(conversions.sum())
