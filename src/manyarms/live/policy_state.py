"""What a policy has learned, as JSON values. Reading them back imports and calls nothing."""

import dataclasses
import json
import math
from collections import deque
from types import FunctionType
from typing import Any

import attrs
import numpy as np

from manyarms.core import Feedback, Policy, Step
from manyarms.core.plugins import promises


def identity(policy: Policy) -> dict[str, Any]:
    """The policy's class and parameters, which a saved learner must match."""
    return _Encoder(policy, [], parameters_only=True).encode(policy)  # type: ignore[no-any-return]


def describe(found: dict[str, Any]) -> str:
    """An `identity` as a reader would write it."""
    fields = found.get("fields", {}).items()
    return f"{found.get('class')}({', '.join(f'{k}={json.dumps(v)}' for k, v in fields)})"


class PolicyState:
    """Dumps and restores the state of a policy that has just been reset, or refuses the policy.

    A file can name only the classes and functions that this policy already holds, and `Feedback`.
    """

    def __init__(self, policy: Policy, step: Step) -> None:
        self._policy, self._step = policy, step
        # A policy may hold on to the step, and must then find the live one after loading.
        self._shared = [step, step.pulls, step.totals, step.pending]
        self._needed = not (promises(policy, "counts_only") and policy.starts_from_counts)
        encoder = _Encoder(policy, self._shared)
        if self._needed:
            encoder.encode(policy)
        self._named = encoder.named

    def dump(self) -> Any:
        if not self._needed:
            return None
        encoder = _Encoder(self._policy, self._shared)
        dumped = encoder.encode(self._policy)
        for name, member in encoder.named.items():
            if self._named.get(name) is not member:
                raise encoder.refusal(f"a {name}, but held none after reset")
        return dumped

    def restore(self, dumped: Any) -> None:
        """Bring the policy up to date with the step, which holds the saved counts."""
        policy = self._policy
        if dumped is None and policy.starts_from_counts:
            policy.prepare(self._step)
            policy.reset(self._step)
            return
        if missing := _fields(policy).keys() - dumped["fields"].keys():
            raise KeyError(min(missing))
        self._fill(policy, dumped["fields"], [*self._shared, policy])

    def _decode(self, value: Any, seen: list[Any]) -> Any:
        def begin(container: Any) -> Any:
            seen.append(container)
            return container

        match value:
            case {"same": place}:
                return seen[place]
            case {"float": text}:
                return float(text)
            case {"tuple": items}:
                return tuple(self._decode(item, seen) for item in items)
            case {"scalar": item, "dtype": dtype}:
                return _DTYPES[dtype](self._decode(item, seen))
            case {"array": items, "dtype": dtype, "shape": shape}:
                flat = [self._decode(item, seen) for item in items]
                return begin(np.array(flat, _DTYPES[dtype]).reshape(shape))
            case {"function": name}:
                return self._named[name]
            case {"class": name, "fields": fields}:
                return self._fill(begin(object.__new__(self._named[name])), fields, seen)
            case {"dict": pairs}:
                table = begin({})
                table.update((self._decode(k, seen), self._decode(v, seen)) for k, v in pairs)
                return table
            case {"deque": items, "maxlen": limit}:
                sequence = begin(deque(maxlen=limit))
            case list(items):
                sequence = begin([])
            case dict():
                raise KeyError(min(value))
            case _:
                return value
        sequence.extend([self._decode(item, seen) for item in items])
        return sequence

    def _fill(self, target: Any, fields: dict[str, Any], seen: list[Any]) -> Any:
        for name, value in fields.items():
            if name.startswith("__") or isinstance(getattr(type(target), name, None), property):
                raise KeyError(name)
            object.__setattr__(target, name, self._decode(value, seen))
        return target


_DTYPES: dict[str, Any] = {np.dtype(code).name: np.dtype(code).type for code in "?bhiqBHIQefd"}


class _Encoder:
    def __init__(self, policy: Policy, shared: list[Any], parameters_only: bool = False) -> None:
        self.named: dict[str, Any] = {"Feedback": Feedback}
        self._policy, self._parameters_only = policy, parameters_only
        self._seen = {id(item): place for place, item in enumerate(shared)}

    def encode(self, value: Any) -> Any:
        kind = type(value)
        if kind is float and not math.isfinite(value):
            return {"float": repr(value)}
        if value is None or kind in (bool, int, float, str):
            return value
        if kind is tuple:
            return {"tuple": self._each(value)}
        if isinstance(value, np.generic) and value.dtype.name in _DTYPES:
            return {"scalar": self.encode(value.item()), "dtype": value.dtype.name}
        if kind is FunctionType and value.__closure__ is None:
            return {"function": self._name(value)}
        if id(value) in self._seen:
            return {"same": self._seen[id(value)]}
        self._seen[id(value)] = len(self._seen)
        if kind is list:
            return self._each(value)
        if kind is dict:
            return {"dict": [self._each(pair) for pair in value.items()]}
        if kind is deque:
            return {"deque": self._each(value), "maxlen": value.maxlen}
        if isinstance(value, np.ndarray) and value.dtype.name in _DTYPES:
            items = self._each(value.ravel().tolist())
            return {"array": items, "dtype": value.dtype.name, "shape": list(value.shape)}
        if not _is_record(kind):
            raise self.refusal(f"a {kind.__name__}")
        fields = _fields(value)
        if self._parameters_only and attrs.has(kind):
            learned = {field.name for field in attrs.fields(kind) if not field.init}
            fields = {name: item for name, item in fields.items() if name not in learned}
        name = self._name(kind)
        return {"class": name, "fields": {key: self.encode(fields[key]) for key in sorted(fields)}}

    def refusal(self, held: str) -> ValueError:
        return ValueError(f"{type(self._policy).__name__} cannot be saved: it holds {held}")

    def _each(self, values: Any) -> list[Any]:
        return [self.encode(value) for value in values]

    def _name(self, member: Any) -> str:
        name: str = member.__name__
        if self.named.setdefault(name, member) is not member:
            raise self.refusal(f"two different things called {name}")
        return name


def _is_record(kind: Any) -> bool:
    """Whether an instance is its attributes and nothing more."""
    declared = attrs.has(kind) or dataclasses.is_dataclass(kind)
    plain = kind.__getstate__ is object.__getstate__
    return kind.__new__ is object.__new__ and (declared or plain)


def _fields(value: Any) -> dict[str, Any]:
    found: Any = object.__getstate__(value)
    ordinary, slots = found if isinstance(found, tuple) else (found, None)
    return {**(ordinary or {}), **(slots or {})}
