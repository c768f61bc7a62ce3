"""Each public name is listed once, can be imported, and documents its parameters."""

import inspect
import re
import subprocess
import sys

import pytest

import manyarms
from manyarms import checks, core, environments

PACKAGES = [core, checks, environments]


def test_names_and_modules_load_on_first_use():
    code = """
import sys, manyarms
assert "manyarms.experiments" not in sys.modules
assert "compare" in dir(manyarms) and "lazy_exports" not in manyarms.__all__
assert manyarms.compare is sys.modules["manyarms.experiments"].compare
assert manyarms.environments.Bernoulli and manyarms.engine.constant
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_an_unknown_name_is_an_attribute_error():
    for name in ("Runer", "__main__", "a.b"):
        with pytest.raises(AttributeError, match=name):
            getattr(manyarms, name)


@pytest.mark.parametrize("package", PACKAGES, ids=lambda package: package.__name__)
def test_every_public_class_and_function_documents_its_parameters(package):
    undocumented = []
    for name in package.__all__:
        member = getattr(package, name)
        if inspect.isfunction(member) or (inspect.isclass(member) and member is not checks.Rule):
            listed = re.findall(r"^    \*?(\w+):", inspect.getdoc(member) or "", re.M)
            parameters = inspect.signature(member).parameters
            undocumented += [f"{name}: {one}" for one in parameters if one not in listed]
    assert undocumented == []
