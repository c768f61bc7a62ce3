"""States that an earlier release saved, whose built-in classes had other fields than today's.

A field that a class no longer has is dropped, and a new one gets the value that `reset` gives it.
A class whose learning has changed form converts it with a static method `upgraded(fields)`.
"""

from typing import Any

import attrs

from manyarms.core import attributes
from manyarms.live.state.decoding import Decoder
from manyarms.live.state.encoding import is_record


@attrs.frozen
class _Unknown:
    """Stands for an object of a class that is gone, which only a dropped field may hold."""

    name: str


class UpgradingDecoder(Decoder):
    """A `Decoder` that keeps only the fields that built-in classes have today."""

    def _record(self, name: str, fields: dict[str, Any]) -> Any:
        if name in self._named:
            return super()._record(name, fields)
        unknown = self._met(_Unknown(name))
        self._each(list(fields.values()))  # what it held is numbered too
        return unknown

    def _fill(self, record: Any, fields: dict[str, Any]) -> None:
        kind = type(record)
        if hasattr(kind, "upgraded") and fields.keys() != built_in_fields(kind).keys():
            fields = kind.upgraded(fields)
        if _is_built_in(kind):
            known = {*built_in_fields(kind), *dir(kind)}
            fields = {name: value for name, value in fields.items() if name in known}
        super()._fill(record, fields)


def complete(restored: Any, fresh: Any, done: set[int]) -> None:
    """Give `restored`, and all that it holds, the fields that were not in the file.

    Args:
        restored: What the file held.
        fresh: What stands in the same place after `reset`, or None.
        done: The ids of the objects that have been completed.
    """
    if id(restored) in done:
        return
    done.add(id(restored))
    if isinstance(restored, _Unknown):
        raise KeyError(restored.name)
    if type(restored) is list:
        beside = fresh if type(fresh) is list else []
        for place, item in enumerate(restored):
            if type(item) is not float:
                complete(item, beside[place] if place < len(beside) else None, done)
    elif restored is not None and is_record(type(restored)):
        held = attributes(restored)
        offered = attributes(fresh) if type(fresh) is type(restored) else {}
        for name, value in held.items():
            complete(value, offered.get(name), done)
        for name, field in built_in_fields(type(restored)).items():
            if name not in held:
                value = offered[name] if name in offered else _default(field)
                object.__setattr__(restored, name, value)
    elif isinstance(restored, dict | tuple) or hasattr(restored, "maxlen"):
        for item in restored.values() if isinstance(restored, dict) else restored:
            complete(item, None, done)


def built_in_fields(kind: type) -> dict[str, Any]:
    """The attrs fields that the class `kind` has from manyarms, and not from a user."""
    declaring = [each for each in reversed(kind.__mro__) if _is_built_in(each) and attrs.has(each)]
    return {field.name: field for each in declaring for field in attrs.fields(each)}


def _is_built_in(kind: type) -> bool:
    return kind.__module__.startswith("manyarms.")


def _default(field: Any) -> Any:
    if field.default is attrs.NOTHING:
        raise KeyError(field.name)
    return field.default.factory() if hasattr(field.default, "factory") else field.default
