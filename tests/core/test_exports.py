"""Each public name is listed once, can be imported, and documents its parameters."""

import inspect
import re
import subprocess
import sys

import pytest

import manyarms
from manyarms import abtest, checks, core, environments, experiments, live, policies, report

PACKAGES = [manyarms, abtest, checks, core, environments, experiments, live, policies, report]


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


def undocumented(member):
    """The parameters that the docstring does not list, but for those of private attributes."""
    listed = re.findall(r"^    \**(\w+):", inspect.getdoc(member) or "", re.M)
    private = [name[1:] for name in getattr(member, "__annotations__", ()) if name[0] == "_"]
    return set(inspect.signature(member).parameters) - {"self", *listed, *private}


@pytest.mark.parametrize("package", PACKAGES, ids=lambda package: package.__name__)
def test_every_public_class_and_function_documents_its_parameters(package):
    members = [getattr(package, name) for name in package.__all__]
    no_parameters = (checks.Rule, manyarms.InterpretedWarning, manyarms.NotCompilable)
    classes = [one for one in members if inspect.isclass(one) and one not in no_parameters]
    found = classes + [one for one in members if inspect.isfunction(one)]
    if package not in (core, environments, policies):  # users do not call their other methods
        for kind in classes:
            public = [getattr(kind, name) for name in vars(kind) if name[0] != "_"]
            found += [one for one in public if inspect.isfunction(one) or inspect.ismethod(one)]
    assert {one.__qualname__: undocumented(one) for one in found if undocumented(one)} == {}
