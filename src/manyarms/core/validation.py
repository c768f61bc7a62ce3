"""Checks on what users pass in. Every error names the value."""

import math
from collections.abc import Callable, Iterable, Mapping, Set, Sized
from itertools import islice
from numbers import Integral, Real
from typing import Any, TypeVar

import attrs
from attrs.setters import NO_OP

T = TypeVar("T")
Check = Callable[[str, Any], T]

MAX_ARMS = 100_000
MAX_ROUNDS = 10**12
MAX_NUMBERS = 10**7  # in the means, weights or features of all arms together


def number(low: float = -math.inf, high: float = math.inf, *, strict: bool = False) -> Check[float]:
    """A check for a finite number, which it gives back as a float.

    Args:
        low: The lowest value allowed.
        high: The highest.
        strict: Exclude both ends.
    """

    def check(name: str, value: Any) -> float:
        is_number = isinstance(value, float | int | Real)
        if not is_number:
            raise TypeError(f"{name} must be a number, not {value!r}")
        inside = low < value < high if strict else low <= value <= high
        if not (
            inside and (abs(value) < 2**1023 if isinstance(value, int) else math.isfinite(value))
        ):
            above, below = ("above", "below") if strict else ("at least", "at most")
            limits = [f"{above} {low:g}"] * (low > -math.inf)
            limits += [f"{below} {high:g}"] if high < math.inf else ["finite"]
            raise ValueError(f"{name} must be {' and '.join(limits)}, not {value}")
        return float(value)

    return check


def whole(low: int = 0, high: int = MAX_ROUNDS) -> Check[int]:
    """A check for a whole number, which it gives back as an int.

    Args:
        low: The lowest value allowed.
        high: The highest.
    """

    def check(name: str, value: Any) -> int:
        if isinstance(value, bool) or not isinstance(value, int | Integral):
            raise TypeError(f"{name} must be a whole number, not {value!r}")
        if int(value) < low:
            raise ValueError(f"{name} must be at least {low:,}, not {value}")
        if int(value) > high:
            raise ValueError(f"{name} must be at most {high:,}, not {value}")
        return int(value)

    return check


def one_of(*options: T) -> Check[T]:
    """A check for one of a few values.

    Args:
        *options: The values allowed.
    """

    def check(name: str, value: Any) -> T:
        if value not in options:
            listed = ", ".join(map(repr, options))
            raise ValueError(f"{name} must be one of {listed}, not {value!r}")
        return options[options.index(value)]

    return check


def instance_of(base: type) -> Check[Any]:
    """A check for an object of some class, such as a `Policy` to wrap.

    Args:
        base: The class that the value must be an instance of.
    """

    def check(name: str, value: Any) -> Any:
        if isinstance(value, type) and issubclass(value, base):
            raise TypeError(f"{name} must be an instance: write {value.__name__}(...)")
        if not isinstance(value, base):
            raise TypeError(f"{name} must be an instance of {base.__name__}, not {value!r}")
        return value

    return check


def optional(check: Check[T]) -> Check[T | None]:
    """A check that also allows None.

    Args:
        check: The check for any other value.
    """
    return lambda name, value: None if value is None else check(name, value)


def per_arm(check_item: Check[T]) -> Check[list[T]]:
    """A check for one value for each arm, from any ordered collection. It gives back a list.

    Args:
        check_item: The check for each value.
    """

    def check(name: str, values: Any) -> list[T]:
        # Iterating over a data frame would give its column names.
        unordered = isinstance(values, str | bytes | Mapping | Set) or hasattr(values, "columns")
        if unordered or not isinstance(values, Iterable):
            raise TypeError(f"{name} must be a sequence with one value per arm, not {values!r}")
        items = list(islice(values, MAX_ARMS + 1))
        if not items:
            raise ValueError(f"{name} must have at least one arm, not {items!r}")
        if len(items) > MAX_ARMS:
            count = f"{len(values):,}" if isinstance(values, Sized) else "more"
            raise ValueError(f"{name} must have at most {MAX_ARMS:,} arms, not {count}")
        return [check_item(f"{name}[{arm}]", item) for arm, item in enumerate(items)]

    return check


def one_or_per_arm(check: Check[float]) -> Check[float | list[float]]:
    """One number for all arms, or a list with one for each.

    Args:
        check: The check on each number.
    """

    def either(name: str, value: Any) -> float | list[float]:
        listed = isinstance(value, Iterable) and not isinstance(value, str)
        return per_arm(check)(name, value) if listed else check(name, value)

    return either


def check_arm_count(name: str, value: float | list[float], n_arms: int) -> None:
    """Refuse a list that does not have one number for each arm.

    Args:
        name: What to call it in an error.
        value: What `one_or_per_arm` gave.
        n_arms: How many arms there are.
    """
    if isinstance(value, list) and len(value) != n_arms:
        raise ValueError(f"{name} must be one number or {n_arms}, one per arm, not {len(value)}")


def of_arm(value: float | list[float], arm: int) -> float:
    """One arm's number, whether all share it or not.

    Args:
        value: What `one_or_per_arm` gave.
        arm: The arm.
    """
    return value[arm] if isinstance(value, list) else value


def probability(name: str, value: Any) -> float:
    """The check for a number from 0 to 1.

    Args:
        name: What to call it in an error.
        value: What the user gave.
    """
    return _PROBABILITY(name, value)


def positive(name: str, value: Any) -> float:
    """The check for a finite number above 0.

    Args:
        name: What to call it in an error.
        value: What the user gave.
    """
    return _POSITIVE(name, value)


_PROBABILITY, _POSITIVE = number(0, 1), number(0, strict=True)


def parameter(check: Check[Any], default: Any = attrs.NOTHING) -> Any:
    """An attrs field that the constructor checks and normalises.

    Later assignments are not checked, so a subclass that decays a parameter still compiles.

    >>> @attrs.define
    ... class Coin:
    ...     bias: float = parameter(probability, 0.5)
    >>> Coin(2)
    Traceback (most recent call last):
    ValueError: bias must be at least 0 and at most 1, not 2

    Args:
        check: A function of the field's name and the value given. It returns the value to keep, or
            raises an error that names it.
        default: The value if none is given. Without one, the parameter is required.
    """

    def convert(value: Any, field: "attrs.Attribute[Any]") -> Any:
        return check(field.name, value)

    converter = attrs.Converter(convert, takes_field=True)
    return attrs.field(default=default, converter=converter, on_setattr=NO_OP)


def state(default: Any) -> Any:
    """An attrs field for what is learned in a run. It is not a parameter, and is not printed.

    Args:
        default: Its first value, or a function that makes one, such as `list`.
    """
    initial = attrs.Factory(default) if callable(default) else default
    return attrs.field(default=initial, init=False, repr=False, eq=False, on_setattr=NO_OP)
