"""The one walker reaches all that a plug-in holds, under names that its author would know."""

import functools
import math
import sys
from collections import defaultdict
from random import Random
from types import ModuleType

import attrs
import numpy as np
import pytest

from manyarms.core import attributes, is_own, parts, walk

TREASURE = Random(0)
helpers = ModuleType("helpers")
helpers.used, helpers.unused = TREASURE, Random(1)


@attrs.define
class Slotted:
    held: object = None


class Plain(Slotted):
    pass


class OnClass:
    shared = TREASURE


class Inherits(OnClass):
    pass


class ReadsGlobal:
    @property
    def value(self):
        return [TREASURE.random() for _ in range(2)]


def closure(inner):
    return lambda: inner


@pytest.mark.parametrize(
    ("root", "name"),
    [
        (Slotted([1, {"a": (TREASURE,)}]), "self.held[1]['a'][0]"),
        ({(1, 2): TREASURE}, "self.values()[0]"),
        ({TREASURE: 1}, "self.keys()[0]"),
        ({TREASURE}, "self[...]"),
        (defaultdict(list, a=TREASURE), "self['a']"),
        (Slotted(TREASURE.random), "self.held.__self__"),
        (Slotted(TREASURE.gauss), "self.held.__self__"),
        (functools.partial(print, file=TREASURE), "self.keywords['file']"),
        (Inherits(), "OnClass.shared"),
        (ReadsGlobal(), "TREASURE"),
        (closure(TREASURE), "inner"),
        (lambda given=TREASURE: 0, "the defaults of <lambda>[0][0]"),
        (lambda: helpers.used, "helpers.used"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_held_is_found_once_by_its_name(root, name):
    assert [found for found, value in walk(root) if isinstance(value, Random)] == [name]


def test_a_cycle_ends_and_a_long_list_of_numbers_comes_whole():
    loop = [[0.0] * 10**5]
    loop.append(loop)
    assert [name for name, _ in walk(loop)] == ["self", "self[0]"]


def test_libraries_are_not_looked_into():
    assert is_own(__name__)
    assert not any(map(is_own, ["math", "random", "numpy", "manyarms.core"]))
    assert parts(Random) == parts(Random.gauss) == parts(math) == []
    assert parts(OnClass, follows=lambda module: False) == []
    assert len(list(walk(lambda: np.random.normal(sys.modules)))) < 10


def test_attributes_are_those_in_slots_and_those_in_the_dict():
    both = Plain(1)
    both.extra = 2
    assert attributes(both) == {"held": 1, "extra": 2}
