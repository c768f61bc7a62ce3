from pathlib import Path

import pytest
from command_line import assert_refused, manyarms

from manyarms.abtest import analyze

HOSTILE = "<script>[red]$5 or $6\x1b[31m"
PLAN = "plan --visitors-per-day 50 --days 3 --replications 20"
REPLAY = "replay log.csv --policy epsilon-greedy --replications 10 --workers 1"


@pytest.fixture(autouse=True)
def tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("test.csv").write_text(f"page,shown,paid\nA,1000,30\n{HOSTILE},1000,90\n")
    rows = [f"{('A', HOSTILE)[i % 2]},{int(i % 3 == 0)}\n" for i in range(300)]
    Path("log.csv").write_text("arm,reward\n" + "".join(rows))


def test_analyze_prints_what_the_function_returns():
    found = manyarms("analyze test.csv --reward paid --floor 2% --json").json()
    assert found == analyze("test.csv", reward="paid", floor=0.02).to_dict()
    assert {"name", "visitors", "conversions", "p_best", "share"} <= found["arms"][0].keys()
    assert found["winner"] == HOSTILE


def test_plan_takes_percentages_and_a_plug_in():
    Path("mine.py").write_text(
        "from manyarms import Policy\n"
        "class First(Policy):\n"
        "    def select(self, step, rng):\n"
        "        return 0\n"
    )
    found = manyarms(f"{PLAN} --baseline 20% --lift 30% --policy mine.py:First --json").json()
    assert found["designs"][-1]["name"] == "First"
    assert found["designs"][0]["conversions"]["mean"] == pytest.approx(30)
    assert found["recommended"] in [design["name"] for design in found["designs"]]


def test_replay_values_a_split_of_ones_own():
    fixed = manyarms(f"{REPLAY} --split A=100% --json").json()["fixed"]
    values = {each["name"]: each["snips"]["mean"] for each in fixed}
    assert values["A=100%"] == values["always A"] == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("command", "charts"),
    [("analyze test.csv --reward paid", 2), (f"{PLAN} test.csv --reward paid", 2), (REPLAY, 1)],
)
def test_names_stay_text_in_the_terminal_and_the_report(command, charts):
    status, out, _ = manyarms(f"{command} --report report.html")
    page = Path("report.html").read_text("utf-8")
    assert status == 0 and "\x1b" not in out and "<script>" not in page
    assert command.startswith("plan") or ("<script>[red]" in out and "&lt;script&gt;" in page)
    assert page.count("<img") == charts


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("analyze test.csv", "It could be 'paid': name it with --reward"),
        ("analyze missing.csv", "missing.csv: No such file"),
        ("analyze test.csv --reward paid --report test.csv", "must end in .html"),
        (PLAN, "both a baseline rate and a plausible lift"),
        (f"{REPLAY} --split A", "as in old=10%,new=90%"),
    ],
)
def test_bad_input_gets_one_message(command, words):
    assert_refused(command, words)
