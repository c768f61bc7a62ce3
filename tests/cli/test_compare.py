import csv
from pathlib import Path

import pytest
from command_line import assert_refused, manyarms

from manyarms import GeometricDelay, compare
from manyarms.environments import Bernoulli
from manyarms.experiments import Study
from manyarms.policies import UCB1, EpsilonGreedy, Uniform

SMALL = "--rounds 40 --replications 5 --workers 1 --engine python"
STUDY = """
title = "A <small> study"
rounds = 30
replications = 4
environments = ["bernoulli:0.2,0.8", "bernoulli:0.4,0.5"]
policies = ["ucb1", "epsilon-greedy:epsilon=0|0.1|0.5"]
"""


def labels(arguments):
    (found,) = manyarms(f"compare {arguments} {SMALL} --json").json()["comparisons"]
    return {policy["label"] for policy in found["policies"]}


def test_the_numbers_are_those_of_compare():
    typed = "--policy ucb1 --policy epsilon-greedy:0.3 --seed 4 --batch 3 --delay 2"
    found = manyarms(f"compare --rates 30%,50% {typed} {SMALL} --json").json()
    field = [UCB1(), EpsilonGreedy(0.3)]
    expected = compare(Bernoulli([0.3, 0.5]), field, 40, 5, 4, 1, "python", batch=3, delay=2)
    assert found["comparisons"] == [expected.to_dict()]
    text = manyarms(f"compare --rates 30%,50% {typed} {SMALL}").out
    assert text == f"{expected}\n"


@pytest.mark.parametrize(
    ("arms", "fitting"),
    [
        ("--rates 0.3,0.5", {"Thompson"}),
        ("--environment gaussian:0,5", {"GaussianThompson"}),
        ("--environment mine.py:Secretive", {"GaussianThompson"}),
        ("--environment logistic:n_arms=2,n_features=2", {"Thompson", "LinUCB"}),
    ],
)
def test_the_usual_field_fits_the_arms(arms, fitting):
    assert labels(arms) == {"greedy", "epsilon-greedy", "UCB1", *fitting}


def test_one_replication_gives_null_and_never_nan():
    found = manyarms("compare --rates 0.3,0.5 --rounds 9 --replications 1 --json").json()
    assert found["comparisons"][0]["policies"][0]["regret"]["low"] is None


def test_a_study_writes_every_kind_of_file_and_resumes():
    Path("study.toml").write_text(STUDY)
    ran = manyarms(
        "compare study.toml --out kept --workers 1 --engine python --report kept/report.html"
        " --csv runs.csv --csv curves=c.csv --plot a.png --plot sweep=b.pdf --plot my-optimal.SVG"
    )
    assert (ran.status, ran.err) == (0, "")
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")
    assert Path("b.pdf").read_bytes().startswith(b"%PDF")
    assert Path("my-optimal.SVG").read_text("utf-8").count(">Optimal pulls<") == 2
    assert len(list(csv.DictReader(Path("runs.csv").read_text().splitlines()))) == 2 * 4 * 4
    assert "curve" in Path("c.csv").read_text().partition("\n")[0]
    page = Path("kept/report.html").read_text("utf-8")
    assert "manyarms compare study.toml --out kept" in page
    assert "A &lt;small&gt; study" in page
    assert "replications = 4" in page

    more = "compare study.toml --replications 6 --workers 1 --engine python --json"
    resumed = manyarms(f"{more} --out kept").json()
    assert resumed["comparisons"][0]["replications"] == 6
    assert resumed == manyarms(more).json()


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("--report nowhere/report.html", "there is no folder nowhere"),
        ("--report mine.py", "must end in .html"),
        ("--report folder.html", "it is a folder"),
        ("--plot regret.jpg", "must end in .png or .svg or .pdf"),
        ("--plot regrets=a.png", "not 'regrets'"),
        ("--plot sweep.png", "needs a grid"),
        ("--plot regret.png", "needs an environment with `mean`"),
        ("--plot reward=a.png --plot spread=./a.png", "a file of its own"),
        ("--csv nowhere/a.csv", "there is no folder nowhere"),
        ("--out mine.py", "mine.py"),
        ("--workers 0", "workers must be at least 1"),
        ("--replications 1e9", "replications must be at most"),
        ("--log-x", "--log-x needs --plot or --report"),
        ("--plot reward.png --quantiles 5,95", "a quantile must be at least 0 and at most 1"),
        ("--plot reward.png --against gap", "nothing was swept"),
        ("--rank-by regret", "not known for Broken"),
        ("--measure mine.py:Fixd", "did you mean 'Fixed'"),
        ("--measure pulls", "write a measure as my_file.py:function"),
        ("--checkpoints lin", "a count, a list of rounds or 'log'"),
        ("--rates 0.3", "give one of"),
    ],
)
def test_a_mistake_is_refused_before_any_work(typed, words):
    Path("folder.html").mkdir()
    # Had the work begun, the error would be this policy's.
    assert_refused(
        f"compare --environment mine.py:Secretive --policy mine.py:Broken {typed}", words
    )


def test_a_study_file_must_exist_and_keeps_its_policies():
    assert_refused("compare absent.toml", "absent.toml")
    assert_refused("compare study.toml --policy ucb1", "leave out --policy")


def test_a_label_stays_text_in_the_terminal():
    ran = manyarms(f"""compare --rates 0.3 --policy "ucb1:label='[red]x[/b] :smile:'" {SMALL}""")
    assert ran.out.count("[red]x[/b] :smile:") == 2


def test_epsilon_sets_the_default_explorer_and_greedy_can_be_named():
    def policies(options):
        ran = manyarms(f"compare --rates 0.3, 0.5 0.4 --rounds 5 --replications 2 {options} --json")
        (comparison,) = ran.json()["comparisons"]
        assert comparison["environment"] == "Bernoulli(rates=[0.3, 0.5, 0.4])"
        return {one["policy"] for one in comparison["policies"]}

    assert "EpsilonGreedy(epsilon=0.25)" in policies("--epsilon 25%")
    assert policies("--policy greedy") == {"EpsilonGreedy(epsilon=0)"}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--policy ucb", "did you mean 'ucb1'?"),
        ("--policy ucb1,thompson", "one policy at a time"),
        ("--policy Fixed", "my_file.py:ClassName"),
        ("--policy epsilon-greedy:0,0.1", "a grid is 'epsilon=0|0.1'"),
        ("--policy ucb1 --epsilon 0.2", "--epsilon is for the default policies"),
    ],
)
def test_a_slip_is_told_what_to_type(options, words):
    assert_refused(f"compare --rates 0.3,0.5 {options}", words)


def test_settings_measures_and_ranking_reach_the_study():
    Path("measures.py").write_text("def first(result):\n    return result.pulls[0]\n")
    typed = (
        "compare --rates 0.3,0.5,0.4 --policy ucb1 --policy uniform --replications 3 --slate 2"
        " --rounds '10|2e1' --delay '0|geometric:2' --batch '1|3' --checkpoints 2,5 --json"
        " --engine python --workers 1"
        " --measure measures.py:first --measure 'arm 0=measures.py:first' --rank-by first"
    )
    measures = dict.fromkeys(["first", "arm 0"], lambda result: result.pulls[0])
    settings = {"batch": [1, 3], "delay": [0, GeometricDelay(2)], "slate": 2, "checkpoints": [2, 5]}
    expected = Study(
        [Bernoulli([0.3, 0.5, 0.4])],
        [UCB1(), Uniform()],
        [10, 20],
        3,
        measures=measures,
        **settings,
    ).run(1, "python")
    assert manyarms(typed).json() == expected.ranked_by("first").to_dict()
    lowest = expected.ranked_by("first", lower_is_better=True)
    assert manyarms(f"{typed} --lower-is-better").json() == lowest.to_dict()

    Path("study.toml").write_text(
        """
        environment = "bernoulli:0.3,0.5,0.4"
        policies = ["ucb1", "uniform"]
        replications = 3
        slate = 2
        rounds = [10, 2e1]
        delay = [0, "geometric:2"]
        batch = [1, 3]
        checkpoints = [2, 5]
        rank-by = "first"
        lower-is-better = true
        measures = { first = "measures.py:first", "arm 0" = "measures.py:first" }
        """
    )
    from_file = "compare study.toml --json --engine python --workers 1"
    assert manyarms(from_file).json() == lowest.to_dict()
    by_reward = expected.ranked_by("total_reward").to_dict()
    assert manyarms(f"{from_file} --rank-by total-reward").json() == by_reward


@pytest.mark.parametrize(
    ("typed", "rounds"),
    [
        ("2", [1000, 2000]),
        ("10,100", [10, 100, 2000]),
        ("1,000", 1000),
        ("log", 79),
        ("[7]", [7, 2000]),
    ],
)
def test_checkpoints_as_they_are_typed(typed, rounds):
    command = "compare --rates 0.3 --policy uniform --rounds 2000 --replications 1"
    manyarms(f"{command} --engine python --checkpoints {typed} --csv traffic.csv")
    rows = csv.DictReader(Path("traffic.csv").read_text().splitlines())
    found = [int(row["round"]) for row in rows]
    assert rounds in (found, len(found))


@pytest.mark.parametrize(
    ("kind", "typed", "options"),
    [
        ("regret", "--log-x", {"log_x": True}),
        ("regret", "--log-y", {"log_y": True}),
        ("regret", "--quantiles 10%,90%", {"quantiles": (0.1, 0.9)}),
        ("regret", "--bound", {"bound": True}),
        ("reward", "--log-x", {"log_x": True}),
        ("optimal", "--log-x", {"log_x": True}),
        ("traffic", "--log-x", {"log_x": True}),
        ("sweep", "--log-y", {"log_y": True}),
        ("sweep", "--log-x", {"log_x": True}),
        ("sweep", "--against delay", {"against": "delay"}),
    ],
)
def test_every_option_of_a_plot_reaches_it(kind, typed, options, monkeypatch):
    def drawn_with(panels, file_format):
        passed.extend(draw.keywords.items() for _, draw in panels)
        return b""

    passed = []
    monkeypatch.setattr("manyarms.report.study.render", drawn_with)
    manyarms(f"compare --rates 0.3,0.5 --delay '0|5' {SMALL} --plot {kind}.svg {typed}")
    expected = {key: list(one) if key == "quantiles" else one for key, one in options.items()}
    assert passed
    assert all(item in list(keywords) for item in expected.items() for keywords in passed)


def test_workers_engine_and_cluster_reach_the_study():
    command = "compare --rates 0.3,0.5,0.4 --policy epsilon-greedy --rounds 9 --replications 2"
    (found,) = manyarms(f"{command} --engine compiled --json").json()["comparisons"]
    assert found["policies"][0]["engine"] == "compiled"
    assert_refused(f"{command} --workers 2 --cluster unused", "workers or cluster, not both")


def test_an_export_never_replaces_the_table_that_is_played():
    Path("ads.csv").write_text("a,b\n1,0\n0,1\n")
    assert_refused("compare --environment reward-table:ads.csv --csv ads.csv", "ads.csv")
    assert Path("ads.csv").read_text() == "a,b\n1,0\n0,1\n"
