import json

from command_line import assert_refused, manyarms

from manyarms import Environment, Policy
from manyarms.experiments import catalogue, parse_environment, parse_policy


def test_the_list_is_complete_and_its_lines_can_be_pasted():
    listed, text = manyarms("list --json").json(), manyarms("list").out
    specs = {line.strip().partition(":")[0]: line.strip() for line in text.splitlines()}
    groups = ("policies", Policy, parse_policy), ("environments", Environment, parse_environment)
    for key, base, parse in groups:
        assert [entry["name"] for entry in listed[key]] == list(catalogue(base))
        for name, cls in catalogue(base).items():
            if "?" not in specs[name]:
                assert repr(parse(specs[name])) == repr(cls())
    assert specs["gaussian"] == "gaussian:means=?,std=1"


def test_one_built_in_is_described_in_full():
    assert "Auer" in manyarms("list UCB1").out
    assert manyarms("list bernoulli --json").json()["parameters"] == {"rates": None}
    assert_refused("list bernouli", "did you mean 'bernoulli'")


def test_a_sound_plug_in_passes():
    assert manyarms("check --policy mine.py:Fixed") == (0, "Fixed passed every check.\n", "")


def test_a_broken_rule_is_named_with_status_1():
    status, out, _ = manyarms("check --policy mine.py:Fixed:arm=-1 --json")
    assert (status, json.loads(out)["rule"]) == (1, "valid arms")
    assert "chose -1" in json.loads(out)["broken"]["valid arms"]
    status, out, _ = manyarms("check --policy mine.py:Broken")
    assert status == 1
    assert 'mine.py", line 16' in out


def test_check_needs_something_to_check():
    assert_refused("check", "give --policy")
