"""One way to name a policy, an environment or a delay, for the command line and for TOML.

A spec is text, such as `epsilon-greedy:epsilon=0.05` or `my_file.py:MyPolicy:bonus=2`, or a mapping
with that text under `name` and more parameters beside it.
"""

import inspect
import re
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from manyarms.core import Delay, Environment, GeometricDelay, Policy, UniformDelay
from manyarms.core.delays import check_delay
from manyarms.experiments.entries import Grid, default_labels, grid
from manyarms.experiments.specs.names import catalogue, is_module, match, plugin_class, squash
from manyarms.experiments.specs.syntax import parse_arguments, parse_value, percentages

Spec = str | Mapping[str, Any]

_HERE = Path()
_DELAYS: dict[str, type] = {"geometric": GeometricDelay, "uniform": UniformDelay}
_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
_NUMBER_TYPE = r"(<class ')?(int|float)('>)?"
_ARGUMENTS = r"\s*(?::(?P<after>.*)|\((?P<inside>.*)\))?"
_FILE = rf"(?P<source>(?:[^=]*[/\\])?[^=(]+?\.py)(?::(?P<name>[^\W\d][\w-]*))?{_ARGUMENTS}"
_MODULE = rf"(?P<source>[\w.]+):(?P<name>[^\W\d]\w*){_ARGUMENTS}"
_BUILT_IN = rf"(?P<name>[^:(]*?){_ARGUMENTS}"


def parse_policy(spec: Spec, folder: Path = _HERE) -> Policy:
    """The policy that a spec names. Paths start from `folder`.

    >>> parse_policy("Epsilon-Greedy:epsilon=5%").epsilon
    0.05
    """
    return _one(spec, Policy, folder)  # type: ignore[no-any-return]


def parse_environment(spec: Spec, folder: Path = _HERE) -> Environment:
    """The environment that a spec names.

    >>> parse_environment("gaussian:means=0,1,std=2")
    Gaussian(means=[0.0, 1.0], std=2.0)
    """
    return _one(spec, Environment, folder)  # type: ignore[no-any-return]


def parse_delay(spec: Spec | int, folder: Path = _HERE) -> Delay:
    """A number of rounds, or a random delay.

    >>> parse_delay("20"), parse_delay("geometric:mean=20")
    (20, GeometricDelay(mean=20.0))
    """
    if isinstance(spec, str) and isinstance(value := parse_value(spec), int | float):
        return check_delay("delay", value)
    named = isinstance(spec, str | Mapping)
    return check_delay("delay", _one(spec, object, folder) if named else spec)


def parse_policies(specs: Iterable[Spec], folder: Path = _HERE) -> dict[str, Policy | Grid]:
    """Policies by label, ready for `compare`. Alternatives, as in `epsilon=0|0.1`, make a grid.

    >>> list(parse_policies(["ucb1", "epsilon-greedy:epsilon=0,label=Greedy"]))
    ['UCB1', 'Greedy']
    """
    return _many(specs, Policy, folder)


def parse_environments(
    specs: Iterable[Spec], folder: Path = _HERE
) -> dict[str, Environment | Grid]:
    """Environments by label, ready for `Study`."""
    return _many(specs, Environment, folder)


def _many(specs: Iterable[Spec], base: type, folder: Path) -> dict[str, Any]:
    built = [_build(spec, base, folder) for spec in specs]
    defaults = iter(default_labels([item for label, item in built if label is None]))
    labelled: dict[str, Any] = {}
    for given, item in built:
        label = next(defaults) if given is None else str(given)
        if label in labelled:
            raise ValueError(f"the label {label!r} is used twice")
        labelled[label] = item
    return labelled


def _one(spec: Any, base: type, folder: Path) -> Any:
    label, item = _build(spec, base, folder)
    if label is not None or isinstance(item, Grid):
        raise ValueError(f"a label or a grid has no use here: {spec!r}")
    return item


def _build(spec: Spec, base: type, folder: Path) -> tuple[Any, Any]:
    """The label that was asked for, if any, and the plug-in or grid."""
    table: dict[str, Any] = dict(spec) if isinstance(spec, Mapping) else {"name": spec}
    if not isinstance(text := table.pop("name", None), str):
        raise ValueError(f"expected a name, or a table with the key 'name', not {spec!r}")
    greedy = base is Policy and squash(text) == "greedy"  # as `manyarms compare` labels it
    cls, typed = _locate("epsilon-greedy:0" if greedy else text.strip(), base, folder)
    axes = table.pop("grid", {})
    if not isinstance(axes, Mapping):
        raise TypeError(f"grid must be a table of lists, one for each parameter, not {axes!r}")

    given = [(key, each[0] if len(each) == 1 else each, len(each) > 1) for key, each in typed]
    given += [(key, percentages(value), False) for key, value in table.items()]
    given += [(key, percentages(values), True) for key, values in axes.items()]
    fixed: dict[str, Any] = {}
    swept: dict[str, Any] = {}
    for key, value, sweeps in given:
        name = _parameter(cls, key)
        if name in fixed or name in swept:
            raise ValueError(f"the {name} of {cls.__name__} is given twice")
        (swept if sweeps else fixed)[name] = value

    if "grid" in fixed | swept and "grid" not in inspect.signature(cls).parameters:
        raise ValueError(f"write a grid as key=0|1, or as a table under the key 'grid': {spec!r}")
    label = fixed.pop("label", None)
    make = partial(_construct, cls, folder, **fixed)
    return label, grid(make, **swept) if swept else make()


def _locate(text: str, base: type, folder: Path) -> tuple[type, list[tuple[str | None, list[Any]]]]:
    """The class that the text names, and the arguments that follow the name."""
    known = _DELAYS if base is object else catalogue(base)
    parts = re.fullmatch(_FILE, text) or re.fullmatch(_MODULE, text)
    source = parts["source"] if parts else ""
    built_in = squash(source) in map(squash, known)
    if parts and not built_in and (source.endswith(".py") or is_module(source)):
        cls = plugin_class(source, parts["name"], base, folder)
    elif parts := re.fullmatch(_BUILT_IN, text):
        by_class = {cls.__name__: name for name, cls in known.items()}
        what = "delay" if base is object else base.__name__.lower()
        if "," in parts["name"]:
            raise ValueError(f"give one {what} at a time, with a colon before parameters: {text!r}")
        own = "your own class is written my_file.py:ClassName"
        cls = known[match(by_class.get(parts["name"], parts["name"]), known, what, own)]
    else:
        raise ValueError(f"write name:key=value,... or name(key=value, ...), not {text!r}")
    return cls, parse_arguments(parts["after"] or parts["inside"] or "")


def _parameter(cls: type, key: str | None) -> str:
    """The parameter that a key stands for. No key stands for the first."""
    declared = inspect.signature(cls).parameters.values()
    names = [one.name for one in declared if one.kind not in _VARIADIC]
    if key is None:
        if not names:
            raise ValueError(f"{cls.__name__} takes no parameters")
        return names[0]
    if key not in names and any(one.kind is one.VAR_KEYWORD for one in declared):
        return key
    return match(key, [*names, "label", "grid"], f"{cls.__name__} parameter")


def _construct(cls: type, folder: Path, /, **arguments: Any) -> Any:
    tables = {}
    for name, parameter in inspect.signature(cls).parameters.items():
        if name not in arguments:
            if parameter.default is parameter.empty and parameter.kind not in _VARIADIC:
                raise ValueError(f"{cls.__name__} needs a value for {name}")
            continue
        # attrs shows a converter's annotation in the signature, so ask the fields first.
        fields = [inspect.get_annotations(owner).get(name) for owner in cls.__mro__]
        kind, value = str(next(filter(None, fields), parameter.annotation)), arguments[name]
        if isinstance(value, list) and re.fullmatch(_NUMBER_TYPE, kind):
            swept = "|".join(map(str, value))
            raise TypeError(f"{name} must be a number, not {value}; a grid is '{name}={swept}'")
        if isinstance(value, str) and "ndarray" in kind.lower():
            tables[name] = value
        else:
            clues = f"{name} {kind} {type(parameter.default).__mro__}"
            arguments[name] = _argument(name, value, clues, folder)
            if kind.startswith("list[") and not isinstance(value, list):
                arguments[name] = [arguments[name]]
    if tables:
        from manyarms.experiments.specs.datasets import read_arguments  # which loads DuckDB

        arguments |= read_arguments(tables, folder)
    return cls(**arguments)


def _argument(name: str, value: Any, clues: str, folder: Path) -> Any:
    """A value, built in turn if the parameter's name, type or default says that it is a plug-in."""
    if isinstance(value, list):
        return [_argument(name, item, clues, folder) for item in value]
    for base, word in (Policy, "polic(y|ies)"), (Environment, "environments?"):
        if isinstance(value, str | Mapping) and re.search(rf"^{word} |{base.__name__}\b", clues):
            return _one(value, base, folder)
    if isinstance(value, str) and re.fullmatch(r"[\w.%+-]+[:; ]+[\w-]+=.*", value):
        raise ValueError(f"separate parameters with commas, unlike in {name}={value}")
    return value
