"""Packages import one another only through `__all__`."""

import ast
from importlib import import_module
from pathlib import Path

import pytest

import manyarms

ROOT = Path(manyarms.__file__).parent
PACKAGES = {path.parent.name for path in ROOT.glob("*/__init__.py")}


def names_used(source):
    """The full name of all that is imported, and of attributes read from a package's own name."""
    nodes, bound = list(ast.walk(ast.parse(source))), {}
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
            if node.module == "manyarms":
                bound |= {alias.asname or alias.name: alias.name for alias in node.names}
    for node in nodes:
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in bound:
            yield f"manyarms.{bound[node.value.id]}.{node.attr}"


def trespasses(source, home):
    for name in names_used(source):
        top, package, inner = [*name.split(".", 2), "", ""][:3]
        crosses = top == "manyarms" and package in PACKAGES - {home} and inner
        if crosses and inner not in getattr(import_module(f"manyarms.{package}"), "__all__", ()):
            yield name


def test_every_import_between_packages_is_of_a_public_name():
    found = [
        f"{path.relative_to(ROOT)}: {name}"
        for path in sorted(ROOT.rglob("*.py"))
        for name in trespasses(path.read_text("utf-8"), path.relative_to(ROOT).parts[0])
    ]
    assert not found, "\n".join(found)


@pytest.mark.parametrize(
    "source",
    [
        "from manyarms.core.loop import Run",
        "from manyarms.core import loop",
        "import manyarms.core.loop",
        "def late():\n    from manyarms import core as c\n    return c.loop",
    ],
)
def test_the_check_finds_each_way_round(source):
    assert list(trespasses(source, "cli"))
    assert not list(trespasses(source, "core"))
