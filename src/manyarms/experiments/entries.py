"""The policies or environments of a study, each under a label of its own."""

import inspect
import itertools
import math
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Set
from typing import Any

import attrs

from manyarms.core import instance_of

MAX_PAIRS = 1_000  # environments x policies, grids included
_SHOWN = 12  # items of a list in a description


@attrs.frozen
class Entry:
    """A policy or an environment as it was entered in a study."""

    label: str
    description: str
    grid: str | None = None  # the label of the grid that it came from
    values: dict[str, Any] = attrs.field(factory=dict)  # its point on that grid: numbers or text
    plugin: Any = attrs.field(default=None, eq=False, repr=False)  # None in loaded results


@attrs.frozen
class Grid:
    """One policy or environment for each combination of parameter values. See `grid`."""

    points: list[tuple[dict[str, Any], Any]]


def grid(make: Callable[..., Any], /, **values: Iterable[Any]) -> Grid:
    """Sweep parameters: `make` is called with every combination of their values.

    >>> from manyarms.policies import Thompson
    >>> len(grid(Thompson, alpha=[1, 2, 4], beta=[1, 10]).points)
    6
    """
    axes = {}
    for name, options in values.items():
        if isinstance(options, str | Mapping | Set) or not isinstance(options, Iterable):
            raise TypeError(f"a grid needs a list of values for {name}, not {options!r}")
        axes[name] = list(itertools.islice(options, MAX_PAIRS + 1))
    if not axes or not all(axes.values()):
        raise ValueError(f"a grid needs a parameter, and at least one value for each, not {axes}")
    if math.prod(map(len, axes.values())) > MAX_PAIRS:
        raise ValueError(f"a grid takes at most {MAX_PAIRS:,} combinations of {', '.join(axes)}")
    points = [dict(zip(axes, point, strict=True)) for point in itertools.product(*axes.values())]
    return Grid([(point, make(**point)) for point in points])


def describe(value: Any) -> str:
    """A policy, an environment or a parameter in one line, much as it would be typed.

    >>> from manyarms.policies import EpsilonGreedy
    >>> describe(EpsilonGreedy(0.05)), describe(EpsilonGreedy())
    ('EpsilonGreedy(epsilon=0.05)', 'EpsilonGreedy')
    """
    value = _scalar(value)
    if isinstance(value, list | tuple) or _is_numpy(value):
        if len(value) > _SHOWN:
            return f"[{len(value):,} values]"
        return f"[{', '.join(map(describe, value))}]"
    if isinstance(value, float):
        return f"{value:.12g}"
    if value is None or isinstance(value, int | str):
        return repr(value)
    if inspect.isroutine(value) or inspect.isclass(value):
        return value.__name__
    return _call(type(value).__name__, _parameters(value))


def enter(plugins: Any, base: type, name: str) -> list[Entry]:
    """Label a list of `base` instances and grids, or take the labels of a dict."""
    if isinstance(plugins, Mapping):
        given = [(_check_label(label), item) for label, item in plugins.items()]
    elif isinstance(plugins, base | Grid | type):
        given = [(None, plugins)]  # type: ignore[list-item]
    elif isinstance(plugins, Iterable) and not isinstance(plugins, str | Set):
        given = [(None, item) for item in plugins]  # type: ignore[misc]
    else:
        raise TypeError(f"{name} must be a list, or a dict by label, not {plugins!r}")
    if not given:
        raise ValueError(f"{name} must not be empty")
    if len(given) > MAX_PAIRS:
        raise ValueError(f"a study takes at most {MAX_PAIRS:,} {name}, not {len(given):,}")
    items = [item for _, item in given]
    for item in items:
        for plugin in [made for _, made in item.points] if isinstance(item, Grid) else [item]:
            instance_of(base)(f"each of the {name}", plugin)

    entries = []
    for (label, item), default in zip(given, default_labels(items), strict=True):
        stem = label or default
        if not isinstance(item, Grid):
            entries.append(Entry(stem, describe(item), plugin=item))
            continue
        for point, plugin in item.points:
            values = {key: _plain(value) for key, value in point.items()}
            entries.append(Entry(_extend(stem, point), describe(plugin), stem, values, plugin))
    labels = _distinct([entry.label for entry in entries])
    return [attrs.evolve(entry, label=label) for entry, label in zip(entries, labels, strict=True)]


def default_labels(items: list[Any]) -> list[str]:
    """Class names, with the parameters that any plug-in of the same class has changed."""
    plugins = [item.points[0][1] if isinstance(item, Grid) else item for item in items]
    swept = [item.points[0][0] if isinstance(item, Grid) else {} for item in items]
    changed: dict[type, set[str]] = {type(plugin): set() for plugin in plugins}
    for plugin, point in zip(plugins, swept, strict=True):
        changed[type(plugin)] |= _parameters(plugin).keys() - point.keys()
    return _distinct(
        [
            _call(type(plugin).__name__, _parameters(plugin, changed[type(plugin)] - point.keys()))
            for plugin, point in zip(plugins, swept, strict=True)
        ]
    )


def _parameters(plugin: Any, wanted: set[str] | None = None) -> dict[str, Any]:
    """The constructor's arguments that are `wanted`; by default, those that were changed."""
    try:
        declared = inspect.signature(type(plugin)).parameters
    except ValueError:  # a class written in C
        return {}
    found = {}
    for name, parameter in declared.items():
        value = getattr(plugin, name, getattr(plugin, f"_{name}", parameter.empty))
        if value is parameter.empty or inspect.ismethod(value) or describe(value) == "[]":
            continue  # not kept under this name, or state that is still to be learned
        if describe(value) != describe(parameter.default) if wanted is None else name in wanted:
            found[name] = value
    return found


def _call(name: str, arguments: dict[str, Any]) -> str:
    listed = ", ".join(f"{key}={describe(value)}" for key, value in arguments.items())
    return f"{name}({listed})" if listed else name


def _extend(label: str, point: dict[str, Any]) -> str:
    return _call(label, point).replace(f"{label}(", f"{label[:-1]}, ", label.endswith(")"))


def _plain(value: Any) -> Any:
    value = _scalar(value)
    finite = isinstance(value, float) and math.isfinite(value)
    return value if finite or isinstance(value, int | str) else describe(value)


def _is_numpy(value: Any) -> bool:
    return hasattr(type(value), "__array_interface__")


def _scalar(value: Any) -> Any:
    return value.item() if _is_numpy(value) and value.shape == () else value


def _check_label(label: object) -> str:
    text = str(label)
    if not text.strip() or any(unicodedata.category(letter) == "Cc" for letter in text):
        raise ValueError(f"a label must be one line of visible text, not {text!r}")
    return text


def _distinct(labels: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    numbered = []
    for label in labels:
        seen[label] += 1
        numbered.append(label if seen[label] == 1 else f"{label} #{seen[label]}")
    return labels if numbered == labels else _distinct(numbered)
