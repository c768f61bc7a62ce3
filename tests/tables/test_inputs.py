"""No output of a command overwrites one of its inputs."""

from pathlib import Path

import pytest
from command_line import manyarms

TABLE = "a,b\n1,0\n0,1\n1,1\n"
PLUGIN = """
from manyarms import Policy

class Mine(Policy):
    def __init__(self, path):
        self.path = path

    def select(self, step, rng):
        return 0
"""
SMALL = "--rounds 3 --replications 2 --workers 1 --engine python"


@pytest.mark.parametrize(
    "command",
    [
        f"compare --environment reward-table:ads.csv --csv ads.csv {SMALL}",
        f"compare --environment reward-table:ads.csv --csv link.csv {SMALL}",
        f"compare study.toml --csv ./ads.csv {SMALL}",
        f"compare --rates 0.1,0.2 --policy mine.py:Mine:path=ads.csv --csv ads.csv {SMALL}",
        "analyze ads.html --report ads.html",
    ],
)
def test_an_input_is_never_overwritten(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    inputs = [Path("ads.csv"), Path("ads.html")]
    for path in inputs:
        path.write_text(TABLE)
    Path("link.csv").hardlink_to("ads.csv")
    Path("study.toml").write_text('environments = ["reward-table:ads.csv"]\npolicies = ["ucb1"]\n')
    Path("mine.py").write_text(PLUGIN)
    done = manyarms(command)
    assert done.status == 2
    assert "it is an input" in done.err
    assert [path.read_text() for path in inputs] == [TABLE] * 2
