import pytest
from command_line import assert_refused, manyarms

from manyarms import GeometricDelay, Runner
from manyarms.environments import Gaussian
from manyarms.policies import UCB1


def test_json_follows_the_exact_rule():
    ran = manyarms("run --rates 0.3,0.5,0.4 --rounds 2000 --epsilon 0.1 --seed 0 --json")
    assert '"total_reward": 992,' in ran.out
    assert ran.json()["pulls"] == [65, 1830, 105]
    assert ran.err == ""


@pytest.mark.parametrize(
    "typed",
    [
        "--rates 30%,50%,40% --epsilon 10% --rounds 2,000",
        "--rates '30 %, 50 %, 40 %' --rounds 2e3",
        "--rates '[0.3, 0.5, 0.4]' --policy epsilon-greedy",
        "--rates '.3 .5 .4' --rounds 2_000",
        "--environment bernoulli:0.3,0.5,0.4",
    ],
)
def test_other_spellings_give_the_same_run(typed):
    assert manyarms(f"run {typed} --json").json()["pulls"] == [65, 1830, 105]


def test_every_option_reaches_the_runner():
    found = manyarms(
        "run --environment gaussian:means=0,1,2 --policy ucb1:scale=2 --rounds 90 --seed abc"
        " --batch 7 --delay geometric:mean=5 --slate 2 --json"
    ).json()
    expected = Runner(Gaussian([0, 1, 2]), UCB1(2), 7, GeometricDelay(5), 2).run(90, "abc")
    for name in "total_reward", "pulls", "regret", "undelivered":
        assert found[name] == getattr(expected, name)


def test_the_trace_shows_each_round_and_changes_nothing():
    command = "run --rates 0.3,0.5,0.4 --rounds 10 --epsilon 0.2 --seed 1"
    traced = manyarms(f"{command} --trace").out
    assert traced.endswith(manyarms(command).out)
    rounds = [line.split() for line in traced.splitlines()[1:11]]
    assert [sum(arm == name for _, arm, _, _ in rounds) for name in "012"] == [6, 3, 1]
    assert sum(int(reward) for _, _, reward, _ in rounds) == 5
    recorded = manyarms(f"{command} --trace --json").json()["trace"]
    assert [turn["explored"] for turn in recorded] == [line[3] == "explore" for line in rounds]


def test_no_rounds_and_no_means_print_nothing_invented():
    assert "Total reward: 0 in 0 rounds" in manyarms("run --rates 1 --rounds 0 --trace").out
    assert "Regret" not in manyarms("run --environment mine.py:Secretive").out
    assert manyarms("run --environment mine.py:Secretive --json").json()["regret"] is None


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("", "give either --rates"),
        ("--rates ''", "at least one rate"),
        ("--rates 0.3,1.5", "not 1.5"),
        ("--rates 0.3,nan", "'nan' is not a number"),
        ("--rates 0.3,,0.4", "'' is not a number"),
        ("--rates 1,5%", "% on every rate or on none"),
        ("--rates 0.3 --environment bernoulli:0.3", "give either --rates"),
        ("--rates 0.3 --epsilon 2", "epsilon must be at least 0 and at most 1, not 2"),
        ("--rates 0.3 --epsilon 0.2 --policy ucb1", "either --epsilon or --policy"),
        ("--rates 0.3 --rounds -5", "not -5"),
        ("--rates 0.3 --rounds 2.5", "2.5 is not a whole number"),
        ("--rates 0.3 --rounds 1e999999", "1e999999"),
        ("--rates 0.3 --rounds 1e7 --trace", "at most 1,000,000 rounds"),
        ("--rates 0.3 --delay -1", "not -1"),
        ("--rates 0.3 --engine fast", "'fast'"),
        ("--rates 0.3 --policy tompson", "did you mean 'thompson'"),
        ("--rates 0.3 --policy mine.py:Fixed:arm=-1", "Fixed chose -1"),
        ("--rates 0.3 --policy absent.py:Fixed", "absent.py: No such file"),
        ("--rates 0.3 --round 5", "--rounds"),
    ],
)
def test_bad_input_gets_one_message(typed, words):
    assert_refused(f"run {typed}", words)


def test_a_slate_shares_out_its_pulls_and_the_engine_is_the_one_asked_for():
    shown = manyarms("run --rates 0.3,0.5 --slate 2 --rounds 10").out
    assert shown.count("50.0%") == 2
    assert "always choosing the best slate" in shown
    assert manyarms("run --rates 0.3,0.5 --engine compiled --json").json()["engine"] == "compiled"
