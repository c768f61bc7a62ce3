"""One way to name a policy, an environment or a delay, for the command line and for TOML.

A spec is text, such as `epsilon-greedy:epsilon=0.05` or `my_file.py:MyPolicy:bonus=2`, or a mapping
with that text under `name` and more parameters beside it.
"""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from manyarms.core import Delay, Environment, GeometricDelay, Policy, UniformDelay, check_delay
from manyarms.experiments.entries import (
    Grid,
    check_count,
    count_of,
    default_labels,
    grid,
    parameters_of,
)
from manyarms.experiments.specs import names, syntax
from manyarms.experiments.specs.arguments import (
    declared_types,
    is_required,
    parameter_named,
    plugin_base,
)

Spec = str | Mapping[str, Any]

_HERE = Path()
_DELAYS: dict[str, type] = {"geometric": GeometricDelay, "uniform": UniformDelay}


def parse_policy(spec: Spec, folder: Path = _HERE) -> Policy:
    """The policy that a spec names.

    >>> parse_policy("Epsilon-Greedy:epsilon=5%").epsilon
    0.05

    Args:
        spec: Text, or a mapping with that text under "name" and more parameters beside it.
        folder: Where paths start from.
    """
    return _one(spec, Policy, folder)  # type: ignore[no-any-return]


def parse_environment(spec: Spec, folder: Path = _HERE) -> Environment:
    """The environment that a spec names.

    >>> parse_environment("gaussian:means=0,1,std=2").means
    [0.0, 1.0]

    Args:
        spec: As for `parse_policy`.
        folder: Where paths start from.
    """
    return _one(spec, Environment, folder)  # type: ignore[no-any-return]


def parse_delay(spec: Spec | int, folder: Path = _HERE) -> Delay:
    """A number of rounds, or a random delay.

    >>> parse_delay("20"), parse_delay("geometric:mean=20")
    (20, GeometricDelay(mean=20.0))

    Args:
        spec: A whole number, or as for `parse_policy`.
        folder: Where paths start from.
    """
    if isinstance(spec, str) and isinstance(value := syntax.parse_value(spec), int | float):
        return check_delay("delay", value)
    named = isinstance(spec, str | Mapping)
    return check_delay("delay", _one(spec, object, folder) if named else spec)


def parse_delays(specs: Any, folder: Path = _HERE) -> Delay | list[Delay]:
    """One delay, or the delays of a sweep, ready for `Study`.

    >>> parse_delays("0|10"), len(parse_delays("geometric:mean=1|10|100"))
    ([0, 10], 3)

    Args:
        specs: A spec, which may have alternatives, or a list of specs.
        folder: Where paths start from.
    """
    if isinstance(specs, str) and "|" in specs and specs.lstrip()[:1].isdigit():
        specs = syntax.split(specs, "|")
    elif isinstance(specs, Mapping) or (isinstance(specs, str) and "|" in specs):
        _, built = _build(specs, object, folder)
        return [delay for _, delay in built.points] if isinstance(built, Grid) else built
    if isinstance(specs, list):
        return [parse_delay(spec, folder) for spec in specs]
    return parse_delay(specs, folder)


def parse_measures(specs: Mapping[str, str], folder: Path = _HERE) -> dict[str, Callable[..., Any]]:
    """Measures by name, ready for `compare`.

    Args:
        specs: For each name, a function written `my_file.py:function` or `module:function`.
        folder: Where paths start from.
    """
    if not isinstance(specs, Mapping):
        raise TypeError('measures must be a table, with lines such as name = "my_file.py:function"')
    measures = {}
    for label, spec in specs.items():
        source, _, name = str(spec).strip().rpartition(":")
        if not (source.endswith(".py") or names.is_module(source)):
            raise ValueError(f"write a measure as my_file.py:function, not {names.quoted(spec)}")
        members = vars(names.load_module(source, folder))
        functions = [key for key, member in members.items() if callable(member)]
        measures[label] = members[names.match(name, functions, f"function in {source}")]
    return measures


def parse_policies(specs: Iterable[Spec], folder: Path = _HERE) -> dict[str, Policy | Grid]:
    """Policies by label, ready for `compare`. Alternatives, as in `epsilon=0|0.1`, make a grid.

    >>> list(parse_policies(["ucb1", "epsilon-greedy:epsilon=0,label=Greedy"]))
    ['UCB1', 'Greedy']

    Args:
        specs: Each as for `parse_policy`, which may also have a `label` and a grid.
        folder: Where paths start from.
    """
    return _many(specs, Policy, folder)


def parse_environments(
    specs: Iterable[Spec], folder: Path = _HERE
) -> dict[str, Environment | Grid]:
    """Environments by label, ready for `Study`.

    Args:
        specs: As for `parse_policies`.
        folder: Where paths start from.
    """
    return _many(specs, Environment, folder)


def _many(specs: Iterable[Spec], base: type, folder: Path) -> dict[str, Any]:
    built, count = [], 0
    for spec in specs:
        built.append(_build(spec, base, folder))
        count += count_of(built[-1][1])
        check_count(count, "policies" if base is Policy else "environments")
    defaults = iter(default_labels([item for label, item in built if label is None]))
    labelled: dict[str, Any] = {}
    for given, item in built:
        label = next(defaults) if given is None else str(given)
        if label in labelled:
            raise ValueError(f"the label {label!r} is used twice")
        labelled[label] = item
    return labelled


def _one(spec: Any, base: type, folder: Path, depth: int = 0) -> Any:
    label, item = _build(spec, base, folder, depth)
    if label is not None or isinstance(item, Grid):
        raise ValueError(f"a label or a grid has no use here: {names.quoted(spec)}")
    return item


def _build(spec: Spec, base: type, folder: Path, depth: int = 0) -> tuple[Any, Any]:
    """The label that was asked for, if any, and the plug-in or grid."""
    syntax.check_depth(depth)
    table: dict[str, Any] = dict(spec) if isinstance(spec, Mapping) else {"name": spec}
    if not isinstance(text := table.pop("name", None), str):
        raise ValueError(f"expected a name, or a table with the key 'name': {names.quoted(spec)}")
    greedy = base is Policy and names.squash(text) == "greedy"  # as `manyarms compare` labels it
    cls, arguments = _locate("epsilon-greedy:0" if greedy else text.strip(), base, folder)
    typed = syntax.parse_arguments(arguments)
    axes = table.pop("grid", {})
    if not isinstance(axes, Mapping):
        raise TypeError(f"grid must be a table of lists, one for each parameter, not {axes!r}")

    given = [(key, each[0] if len(each) == 1 else each, len(each) > 1) for key, each in typed]
    given += [(key, syntax.percentages(value), False) for key, value in table.items()]
    given += [(key, syntax.percentages(values), True) for key, values in axes.items()]
    fixed: dict[str, Any] = {}
    swept: dict[str, Any] = {}
    for key, value, sweeps in given:
        name = parameter_named(cls, key)
        if name in fixed or name in swept:
            raise ValueError(f"the {name} of {cls.__name__} is given twice")
        (swept if sweeps else fixed)[name] = value

    if "grid" in fixed | swept and "grid" not in parameters_of(cls):
        raise ValueError("write a grid as key=0|1, or as a table under the key 'grid'")
    label = fixed.pop("label", None)
    if swept and depth:
        raise ValueError(f"a grid has no use within another spec: {names.quoted(spec)}")
    make = partial(_construct, cls, folder, depth, **fixed)
    return label, grid(make, **swept) if swept else make()


def _locate(text: str, base: type, folder: Path) -> tuple[type, str]:
    """The class that the text names, and the text of its arguments."""
    known = _DELAYS if base is object else names.catalogue(base)
    spellings = {
        names.squash(one): cls for key, cls in known.items() for one in (key, cls.__name__)
    }
    word, arguments = syntax.split_word(text)
    if names.squash(word) in spellings:
        return spellings[names.squash(word)], arguments

    source, rest = syntax.split_name(text)
    name, arguments = syntax.split_word(rest[1:])
    has_class = rest.startswith(":") and name.replace("-", "_").isidentifier()
    if source.endswith(".py") and not has_class:
        return names.plugin_class(source, None, base, folder), rest
    if has_class and (source.endswith(".py") or names.is_module(source)):
        return names.plugin_class(source, name, base, folder), arguments

    what = "delay" if base is object else base.__name__.lower()
    if "," in word:
        advice = f"give one {what} at a time, with a colon before parameters"
        raise ValueError(f"{advice}: {names.quoted(text)}")
    raise names.unknown(word, known, what, "your own class is written my_file.py:ClassName")


def _construct(cls: type, folder: Path, depth: int, /, **arguments: Any) -> Any:
    files = {}
    for name, parameter in parameters_of(cls).items():
        if name not in arguments:
            if is_required(parameter):
                raise ValueError(f"{cls.__name__} needs a value for {name}")
            continue
        types, value = declared_types(cls, parameter), arguments[name]
        if isinstance(value, list) and types in (["int"], ["float"]):
            swept = "|".join(map(str, value[:5]))
            raise TypeError(f"{name} must be one number; a grid is '{name}={swept}'")
        if isinstance(value, str) and "ndarray" in map(str.lower, types):
            files[name] = value
            continue
        if isinstance(value, str) and os.path.isfile(value):  # a plug-in's own data
            from manyarms.tables import files_read

            files_read.add(Path(value).resolve())
        if types[:1] == ["list"] and not isinstance(value, list) and value is not None:
            value = [value]
        arguments[name] = _argument(name, value, plugin_base(parameter, types), folder, depth)
    if files:
        from manyarms.experiments.specs.datasets import read_arguments  # which loads DuckDB

        arguments |= read_arguments(files, folder)
    return cls(**arguments)


def _argument(name: str, value: Any, base: type | None, folder: Path, depth: int) -> Any:
    """A value, built in turn if the parameter takes a plug-in of this `base`."""
    if isinstance(value, list):
        return [_argument(name, item, base, folder, depth) for item in value]
    if base is not None and isinstance(value, str | Mapping):
        return _one(value, base, folder, depth + 1)
    if isinstance(value, str) and re.fullmatch(r"[\w.%+-]+[:; ]+[\w-]+=.*", value):
        raise ValueError(f"separate parameters with commas, unlike in {name}={value[:200]}")
    return value
