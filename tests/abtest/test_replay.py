import json

import attrs
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from manyarms import Policy, compare
from manyarms.abtest import replay
from manyarms.abtest.reading.log import Log, read_log
from manyarms.abtest.replaying.estimators import Sums
from manyarms.environments import Bernoulli
from manyarms.policies import EpsilonGreedy, LinUCB

RATES = np.array([0.1, 0.3, 0.2])
GREEDY = {"policies": {"greedy": EpsilonGreedy(0.1)}, "replications": 10, "workers": 1}


def logged(rows, seed=0, split=(1 / 3, 1 / 3, 1 / 3), then=None):
    """A log whose split changes halfway, if `then` is given."""
    rng = np.random.default_rng(seed)
    chances = np.repeat([split, then or split], rows // 2, axis=0)
    arms = rng.multinomial(1, chances).argmax(axis=1)
    return pd.DataFrame(
        {
            "arm": np.array(["A", "B", "C"])[arms],
            "reward": (rng.random(rows) < RATES[arms]).astype(int),
            "probability": chances[np.arange(rows), arms],
        }
    )


def as_log(frame):
    arms = frame["arm"].map("ABC".index).to_numpy()
    rewards = frame[["reward"]].to_numpy(float)
    return Log(list("ABC"), arms, rewards, frame["probability"].to_numpy(), np.empty(0), [])


def test_estimators_follow_their_formulas():
    frame = logged(2000, split=(0.7, 0.1, 0.2), then=(0.2, 0.3, 0.5))
    frame["reward"] = frame["reward"] * np.arange(2000.0) + 5
    split = np.array([0.5, 0.3, 0.2])
    found = Sums.of(as_log(frame)).value("split", split)

    weights = frame["arm"].map(dict(zip("ABC", split, strict=True))) / frame["probability"]
    model = frame.groupby("arm")["reward"].mean()
    robust = split @ model + weights * (frame["reward"] - frame["arm"].map(model))
    for estimate, terms in (found.ips, weights * frame["reward"]), (found.doubly_robust, robust):
        assert estimate.mean == pytest.approx(terms.mean())
        # No reward is below the usual one, so that end is the normal interval's.
        assert estimate.mean - estimate.low == pytest.approx(1.96 * terms.sem(), rel=1e-4)
        assert estimate.high - estimate.mean > 1.96 * terms.sem()
    assert found.snips.mean == pytest.approx(np.average(frame["reward"], weights=weights))
    assert found.effective_sample_size == pytest.approx(weights.sum() ** 2 / (weights**2).sum())


def test_estimators_recover_a_known_value_and_cover_it():
    split, runs = np.array([0.1, 0.8, 0.1]), 300
    logs = (logged(2000, seed, (0.7, 0.1, 0.2), (0.2, 0.3, 0.5)) for seed in range(runs))
    values = [Sums.of(as_log(frame)).value("split", split) for frame in logs]
    for name in "ips", "snips", "doubly_robust":
        means, lows, highs = np.array([attrs.astuple(getattr(v, name)) for v in values]).T
        assert abs(means.mean() - split @ RATES) < 3 * stats.sem(means)
        covered = ((lows < split @ RATES) & (split @ RATES < highs)).sum()
        assert stats.binomtest(covered, runs, 0.95, "less").pvalue > 0.003


@pytest.mark.parametrize(("sigma", "sign"), [(1.0, 1), (1.5, -1), (2.0, 1)])
def test_intervals_cover_on_revenue_with_a_heavy_tail(sigma, sign):
    rng, runs, rows, covered = np.random.default_rng(0), 400, 6000, []
    truth = sign * 0.05 * np.exp(sigma**2 / 2)
    for _ in range(runs):
        revenue = sign * (rng.random((rows, 1)) < 0.05) * rng.lognormal(0, sigma, (rows, 1))
        log = Log(["A", "B"], rng.integers(2, size=rows), revenue, np.full(rows, 0.5), revenue, [])
        values = [Sums.of(log).value("", np.array(split)) for split in ([1, 0], [0.5, 0.5])]
        assert not any(value.too_thin for value in values)
        found = [each for v in values for each in (v.ips, v.snips, v.doubly_robust)]
        covered.append([each.low < truth < each.high for each in found])
    assert stats.binomtest(np.sum(covered, axis=0).min(), runs, 0.95, "less").pvalue > 0.003


def test_a_few_amounts_are_too_thin_where_as_many_conversions_are_not():
    frame = logged(600)
    amounts = frame.assign(reward=frame["reward"] * np.arange(1, 601))
    thin = [Sums.of(as_log(f)).value("A", np.eye(3)[0]).too_thin for f in (frame, amounts)]
    assert thin == [False, True]


@pytest.mark.parametrize("split", [(1 / 3, 1 / 3, 1 / 3), (0.6, 0.15, 0.25)])
def test_replay_recovers_what_a_learning_policy_earns(split):
    rows, rounds = 2000, round(2000 * min(split))
    (truth,) = compare(Bernoulli(RATES), GREEDY["policies"], rounds, 500, workers=1).values()
    found = [replay(logged(rows, seed, split), **GREEDY)["greedy"] for seed in range(40)]
    assert stats.ttest_ind([v.value.mean for v in found], truth.reward_per_round).pvalue > 0.003
    assert sum(v.value.low < truth.reward_per_round.mean() < v.value.high for v in found) >= 35
    assert np.mean([v.effective_sample_size for v in found]) == pytest.approx(rounds, rel=0.04)


def test_rejection_sampling_undoes_uneven_logging():
    frame = logged(20_000, split=(0.8, 0.1, 0.1), then=(0.7, 0.2, 0.1))
    found = replay(frame, **GREEDY | {"policies": {"random": EpsilonGreedy(1.0)}})
    assert found.logged.high < found["random"].value.low < RATES.mean() < found["random"].value.high
    assert "'always B' would have earned clearly more" in found.finding


def test_uniform_logging_is_never_assumed_against_the_evidence():
    def bare(**splits):
        return logged(3000, **splits).drop(columns="probability")

    assert "Traffic looks even" in " ".join(replay(bare(), **GREEDY).notes)
    with pytest.raises(ValueError, match="clearly uneven"):
        replay(bare(split=(0.6, 0.2, 0.2)))
    vouched = replay(bare(split=(0.6, 0.2, 0.2)), constant_split=True, **GREEDY)["even split"]
    assert vouched.ips.low < RATES.mean() < vouched.ips.high
    with pytest.raises(ValueError, match="changes along the log"):  # though even in total
        replay(bare(split=(0.5, 1 / 6, 1 / 3), then=(1 / 6, 0.5, 1 / 3)), constant_split=True)
    with pytest.raises(ValueError, match=r"'A' was shown 1.8. times as often"):
        replay(bare(split=(0.6, 0.2, 0.2)).assign(probability=1 / 3))


def test_a_thin_log_is_called_thin():
    found = replay(logged(60), **GREEDY)
    assert "too thin to tell" in found.finding
    assert all(each.too_thin for each in found.learning + found.fixed)
    json.dumps(found.to_dict(), allow_nan=False)


def test_a_variant_that_was_withdrawn_cannot_be_valued():
    found = replay(logged(6000, then=(0.5, 0.5, 0.0)), **GREEDY)
    assert [found[f"always {name}"].too_thin for name in "ABC"] == [False, False, True]


def test_logs_are_read_in_time_order():
    frame = logged(200).assign(time=pd.date_range("2026-03-01", periods=200, freq="7h"))
    shuffled = frame.sample(frac=1, random_state=0)
    apart = shuffled.assign(date=shuffled["time"].dt.date, time=shuffled["time"].dt.time)
    for table in shuffled, apart, frame.drop(columns="time"):
        assert read_log(table, {}, [], False).arms.tolist() == as_log(frame).arms.tolist()


class Sign(Policy):
    def select(self, step, rng):
        return int(step.context[0] > 0)


def test_policies_see_each_rows_context():
    rng = np.random.default_rng(0)
    arm, x = rng.integers(2, size=1000), rng.normal(size=1000)
    frame = pd.DataFrame({"arm": arm, "x": x, "reward": np.where(arm == (x > 0), 2.5, -1.0)})
    found = replay(frame, [Sign(), LinUCB()], context=["x"], replications=10, workers=1)
    assert found["Sign"].value.mean == pytest.approx(2.5)
    assert found["LinUCB"].value.low > found["always 1"].snips.high


def test_a_linear_policy_gets_an_intercept():
    rng = np.random.default_rng(0)
    arm, age = rng.integers(2, size=1600), rng.integers(18, 70, size=1600)
    frame = pd.DataFrame({"arm": arm, "age": age, "reward": arm == (age >= 44)})
    found = replay(frame, [LinUCB()], context="age", replications=10, workers=1, engine="python")
    assert found["LinUCB"].value.mean > 0.85  # a line through the origin can earn only a half


class Told(Policy):
    """Shows the arm that pays 1 in just the rounds in which it knows of every earlier reward."""

    def select(self, step, rng):
        return int(sum(step.pending) == 0)


def test_options_reach_the_replay():
    def earned(table, policy, **options):
        settings = {"replications": 10, "workers": 1, "engine": "python"} | options
        return replay(table, {"it": policy}, **settings)["it"].value.mean

    sure = pd.DataFrame({"A": [0] * 40, "B": [1] * 40})
    assert earned(sure, Told()) == 1
    assert earned(sure, Told(), batch=4) == 0.25
    assert earned(sure, Told(), delay=3) == 1 / 40
    told = []
    first = earned(sure, EpsilonGreedy(1.0), progress=lambda *both: told.append(both))
    assert told[-1][0] == told[-1][1] > 0
    assert earned(sure, EpsilonGreedy(1.0)) == first
    assert earned(sure, EpsilonGreedy(1.0), seed=1) != first
    assert earned(sure, EpsilonGreedy(1.0), replications=11) != first


def test_columns_can_be_named():
    frame = logged(300, split=(0.6, 0.2, 0.2))
    named = frame.set_axis(["Seite", "Kauf", "Los"], axis=1).assign(Folge=range(300, 0, -1))
    log = read_log(named, {"arm": "Seite", "reward": "Kauf", "probability": "Los"}, [], False)
    assert log.probabilities.tolist() == frame["probability"].tolist()
    columns = {"arm": "Seite", "reward": "Kauf", "probability": "Los", "time": "Folge"}
    assert read_log(named, columns, [], False).rewards[::-1, 0].tolist() == frame["reward"].tolist()


def test_a_user_who_keeps_their_variant_is_one_decision():
    frame = logged(200).assign(user_id=range(200))
    again = pd.concat([frame, frame.assign(reward=frame.index < 10)]).astype({"reward": int})
    log = read_log(again, {}, [], False)
    assert log.rewards[:, 0].tolist() == (frame["reward"] | (frame.index < 10)).tolist()
    afresh = pd.concat([frame, logged(200, seed=1).assign(user_id=range(200))])
    assert len(read_log(afresh, {}, [], False).arms) == 400


@pytest.mark.parametrize("label", [None, "Total", "Average"])
def test_a_row_of_totals_is_no_visitor(label):
    table = pd.DataFrame(np.random.default_rng(0).lognormal(size=(50, 2)), columns=["A", "B"])
    table.loc[50] = table.mean() if label == "Average" else table.sum()
    log = read_log(table.assign(id=[*map(str, range(50)), label]), {}, [], False)
    assert log.rewards.tolist() == table[:50].to_numpy().tolist()
    assert any(note.startswith("Set aside data row 51") for note in log.notes)


def test_a_table_of_every_reward_is_replayed_whole():
    table = pd.DataFrame(np.random.default_rng(0).random((600, 3)) < RATES, columns=list("CAB"))
    found = replay(table, splits={"half": {"A": 0.5, "C": 0.5}}, **GREEDY)
    assert found["greedy"].effective_sample_size == 600
    assert found["always A"].ips.mean == pytest.approx(table["A"].mean())
    assert found["half"].snips.mean == pytest.approx(table[["A", "C"]].mean(axis=None))


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (logged(900).sort_values("arm"), {}, "sorted by variant"),
        (logged(90), {"splits": {"new": {"D": 1}}}, "never shows 'D'"),
        (logged(90), {"splits": {"new": {"A": 0.5}}}, "must add up to 1"),
        (logged(90), {"context": ["reward"]}, "must not hold the variant or the reward"),
        (logged(90).assign(x="red"), {"context": "x"}, "data row 1 .* not a number"),
        (logged(90).assign(reward=np.inf), {}, "data row 1 .* 'inf' under 'reward'"),
        (logged(90).assign(visitors=5), {"visitors": "visitors"}, "this is a summary"),
        (logged(90), {"replications": 10**9}, "replications of 90 rows must be at most"),
    ],
)
def test_bad_input_is_refused(table, options, message):
    with pytest.raises(ValueError, match=message):
        replay(table, **options)


def test_a_log_of_harm_is_replayed_to_avoid_it():
    log = logged(3000).rename(columns={"reward": "unsubscribed"})
    found = replay(log, reward="unsubscribed", **GREEDY)
    assert found.logged.mean == pytest.approx(1 - log["unsubscribed"].mean())
    assert found.finding.startswith("Lower is better") and "'always A'" in found.finding
    as_it_is = replay(log, reward="unsubscribed", lower_is_better=False, **GREEDY)
    assert "'always B'" in as_it_is.finding
