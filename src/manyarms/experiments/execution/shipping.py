"""Sending a game to another process, with the user's own code as it is now."""

import io
import linecache
import marshal
import pickle
import sys
from functools import lru_cache
from importlib import import_module
from types import CodeType
from typing import Any

from manyarms.core import is_own
from manyarms.engine import global_generators
from manyarms.experiments.execution.work import Advance, Game, Piece, Played

Parcel = bytes | str  # a pickled game, or the reason that there is none


class Stopped(Exception):
    """Ends a piece that is no longer wanted."""


class WorkerDied(Exception):
    """A piece has no result, because its process ended under it."""

    def __init__(self, message: str, was_last: bool = False) -> None:
        super().__init__(message)
        self.was_last = was_last  # no worker is left to try again


def ship(game: Game) -> Parcel:
    try:
        return _pickled(game)
    except Exception as error:
        return repr(error)


def play_parcel(parcel: Parcel, piece: Piece, advance: Advance | None = None) -> Played | str:
    """In a worker: the result, or as text the reason that there is none."""
    try:
        return parcel if isinstance(parcel, str) else piece.play(_unpack(parcel), advance)
    except SystemExit:  # passed on, it would end the study without a word
        raise WorkerDied("a worker was told to exit") from None
    except Exception as error:
        return repr(error)


_unpack = lru_cache(maxsize=1)(pickle.loads)  # a worker gets many pieces of a game in a row


def _pickled(value: Any) -> bytes:
    """A pickle that holds the user's classes, helpers and globals themselves.

    A worker that imported them might not find them, or find another version.
    """
    import cloudpickle

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, part: Any) -> Any:
            if isinstance(part, CodeType):  # a worker can compile it only with its source
                return _with_source, (marshal.dumps(part), linecache.getlines(part.co_filename))
            for name, generator in zip(
                ("random", "numpy.random"), global_generators(), strict=False
            ):
                if part is generator:  # which a worker has too
                    return _global_generator, (name,)
            reduced = super().reducer_override(part)
            return _as_new_class(*reduced) if _is_sent_whole(part, reduced) else reduced

    already = cloudpickle.list_registry_pickle_by_value()
    modules = [
        module
        for name, module in list(sys.modules.items())
        if name not in already and is_own(name) and getattr(module, "__name__", None) == name
    ]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        Pickler(parcel := io.BytesIO()).dump(value)
        return parcel.getvalue()
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _is_sent_whole(part: Any, reduced: Any) -> bool:
    return isinstance(part, type) and isinstance(reduced, tuple) and len(reduced) > 2


def _as_new_class(make: Any, arguments: tuple[Any, ...], *members: Any) -> tuple[Any, ...]:
    """Drop the id by which cloudpickle would refill a class that another thread is playing."""
    *definition, _tracking_id, extra = arguments
    return make, (*definition, None, extra), *members


def _global_generator(module: str) -> Any:
    return import_module(module).random.__self__


def _with_source(marshalled: bytes, lines: list[str]) -> CodeType:
    code: CodeType = marshal.loads(marshalled)
    file = code.co_filename
    if lines and linecache.getlines(file) != lines:
        linecache.cache[file] = (len("".join(lines)), None, lines, file)
    return code
