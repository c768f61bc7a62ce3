"""JSON values back to the objects that `Encoder` saw."""

from base64 import b64decode
from collections import deque
from collections.abc import Mapping
from functools import partial
from random import Random, SystemRandom
from typing import Any

import numpy as np

from manyarms.live.state.encoding import BIT_GENERATORS, DTYPES, TABLES, is_record


class Decoder:
    """Builds containers, arrays, generators and bare instances. It calls no class that is named.

    Args:
        named: The only classes and functions that the values may name.
        shared: What the `Encoder` was given as `shared`.
        rng: The learner's generator.
    """

    def __init__(self, named: Mapping[str, Any], shared: list[Any], rng: Random) -> None:
        self._named, self._seen, self._rng = named, list(shared), rng

    def decode(self, value: Any) -> Any:
        if type(value) is list:
            return self._extended([], value)
        if type(value) is not dict:
            return value
        match value:
            case {"class": name, "fields": fields}:
                return self._record(name, fields)
            case {"floats": _}:
                return self._extended([], value)
            case {"same": place}:
                return self._rng if place == "rng" else self._seen[place]
            case {"float": text}:
                return float(text)
            case {"tuple": items}:
                kind = self._named[value["of"]] if "of" in value else tuple
                return tuple.__new__(kind, self._each(items))
            case {"scalar": item, "dtype": dtype}:
                return DTYPES[dtype](self.decode(item))
            case {"array": items, "dtype": dtype, "shape": shape}:
                array = _array_class(value)(shape, DTYPES[dtype], order=value.get("order", "C"))
                array[...] = np.array(self._each(items), DTYPES[dtype]).reshape(shape)
                return self._met(array)
            case {"view": of, "start": start, "strides": strides, "shape": shape}:
                base = self.decode(of)
                return _array_class(value)(shape, base.dtype, base, start, strides)
            case {"range": bounds}:
                return range(*bounds)
            case {"member": name, "of": kind}:
                return self._named[kind].__members__[name]
            case {"function": name}:
                return self._named[name]
            case {"dict": pairs}:
                table = self._met(TABLES[value["kind"]]() if "kind" in value else {})
                if value.get("factory"):
                    table.default_factory = self._named[value["factory"]]
                for key, item in map(self._each, pairs):
                    table[key] = item
                return table
            case {"deque": items, "maxlen": limit}:
                return self._extended(deque(maxlen=limit), items)
            case {"set": items}:
                members = self._met(set())
                members.update(self._each(items))
                return members
            case {"frozenset": items}:
                return frozenset(self._each(items))
            case {"generator": kind, "position": position}:
                return self._met(_generator(kind, Decoder({}, [], self._rng).decode(position)))
        raise KeyError(min(value))

    def _record(self, name: str, fields: dict[str, Any]) -> Any:
        kind = self._named[name]
        if not is_record(kind):
            raise KeyError(name)
        record = self._met(object.__new__(kind))
        self._fill(record, {key: self.decode(item) for key, item in fields.items()})
        return record

    def _fill(self, record: Any, fields: dict[str, Any]) -> None:
        for name, value in fields.items():
            if name.startswith("__") or isinstance(getattr(type(record), name, None), property):
                raise KeyError(name)
            object.__setattr__(record, name, value)

    def _met(self, value: Any) -> Any:
        """Number a value before its contents, as the encoder did."""
        self._seen.append(value)
        return value

    def _extended(self, sequence: Any, items: Any) -> Any:
        self._met(sequence).extend(self._each(items))
        return sequence

    def _each(self, items: Any) -> list[Any]:
        if type(items) is dict:
            packed = b64decode(items["floats"])
            return np.frombuffer(packed, "<f8").tolist()  # type: ignore[no-any-return]
        nested = not {list, dict}.isdisjoint(map(type, items))
        return [self.decode(item) for item in items] if nested else list(items)


def _array_class(encoded: dict[str, Any]) -> Any:
    """What makes an array of the right class, from the arguments of `np.ndarray`."""
    return partial(np.ndarray.__new__, np.matrix if "matrix" in encoded else np.ndarray)


def _generator(kind: str, position: Any) -> Any:
    if kind == "SystemRandom":
        return SystemRandom()
    if kind == "Random":
        generator = Random(0)
        generator.setstate(position)
        return generator
    bits = BIT_GENERATORS[position["bit_generator"]](0)
    if kind == "Generator":
        bits.state = position
        return np.random.Generator(bits)
    legacy = np.random.RandomState(bits)
    legacy.set_state(position)
    return legacy
