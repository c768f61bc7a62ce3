from pathlib import Path

import pytest

PLUGINS = """\
import warnings

from manyarms import Environment, InterpretedWarning, Policy


class Fixed(Policy):
    def __init__(self, arm=0):
        self.arm = arm

    def select(self, step, rng):
        return self.arm


class Broken(Policy):
    def select(self, step, rng):
        return {}["missing"]


class Grumbling(Fixed):
    def prepare(self, step):
        warnings.warn("line 3 kept this run interpreted", InterpretedWarning)


class Endless(Fixed):
    def select(self, step, rng):
        if step.t == 0:
            print("started", flush=True)
        return 0


class Secretive(Environment):
    n_arms = 2

    def pull(self, arm, rng):
        return rng.random()
"""


@pytest.fixture(autouse=True)
def folder_with_plugins(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(PLUGINS)
