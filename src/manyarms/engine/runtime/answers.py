"""Answers a kernel's calls into Python."""

import copy
import ctypes
import warnings
from collections.abc import Callable
from functools import cache, partial
from threading import get_ident
from typing import Any

from manyarms.engine import generators
from manyarms.engine.model import kinds as k
from manyarms.engine.model import layout, objects
from manyarms.engine.model.program import Escape
from manyarms.engine.native.routines import ANSWERED, NO_ANSWER, REPEATABLE
from manyarms.engine.runtime import streams
from manyarms.engine.runtime.image import Image, Misfit
from manyarms.engine.runtime.readback import Reader


class _Arguments(Reader):
    def _instance(self, address: int, shape: k.Shape) -> Any:
        """Making a generator takes longer than most calls, so the same few are used again."""
        return _scratch(shape.cls, len(self.built), get_ident())


_scratch = cache(lambda cls, *_: generators.blank(cls))


class Answers:
    def __init__(self) -> None:
        self.effects: list[Callable[[], None]] = []  # prints that wait for their step to stand
        self.learned = False  # a call did something new, so the job must be translated again
        self.out_of_memory = False
        self._remembers = not _shows_every_warning()

    def answer(self, image: Image, number: int, slots: int) -> int:
        try:
            return self._answer(image, image.program.escapes[number], slots)
        except MemoryError:
            self.out_of_memory = True
        except Exception:  # the interpreter will make the same call, and raise
            pass
        return NO_ANSWER

    def _answer(self, image: Image, escape: Escape, slots: int) -> int:
        # The slots are on the kernel's stack, which is copied to where it can be read.
        arena, size = image.arena, layout.SLOT * len(escape.cells)
        place = image.slots
        ctypes.memmove(place, slots, size)
        reader = _Arguments(image)
        if escape.draws:
            address, shape = arena.get(place + size - layout.SLOT), escape.cells[-1].kinds[0]
            reader.built[address] = generators.numpy_global(), shape
            streams.read_state(arena, address, generators.numpy_global())
        values = [
            reader.get(place + layout.SLOT * at, cell) for at, cell in enumerate(escape.cells)
        ]
        if escape.effect:
            values = copy.deepcopy(values)
        keywords = dict(zip(escape.keywords, values[escape.count :], strict=False))
        call = partial(escape.call, escape.function, values[: escape.count], keywords)
        if escape.effect:
            self.effects.append(call)
            return ANSWERED

        containers = [
            (value, copy.copy(value))
            for value, kind in reader.built.values()
            if _is_container(kind)
        ]
        mark = generators.numpy_global_mark() if escape.may_draw and not escape.draws else None
        result = call()
        if mark is not None and mark != generators.numpy_global_mark():
            escape.lesson.draws = self.learned = True
            return NO_ANSWER
        if any(list(map(id, now)) != list(map(id, before)) for now, before in containers):
            return NO_ANSWER  # it changed a list, of which it had only a copy
        for address, (value, kind) in reader.built.items():
            if objects.generator_size(kind.cls):
                streams.write_state(arena, address, value)
                image.fill(address, value, kind)  # type: ignore[arg-type]
        lent = {at: each for at, each in reader.built.items() if not _is_container(each[1])}
        ctypes.memset(place, 0, layout.SLOT)
        try:
            image.answer(place, result, escape.result, lent)
        except Misfit:
            if repr(result) not in map(repr, escape.lesson.results):
                escape.lesson.results.append(copy.deepcopy(result))
                self.learned = True
            return NO_ANSWER
        ctypes.memmove(slots + size, place, layout.SLOT)
        return REPEATABLE if escape.repeatable and self._remembers else ANSWERED


def _is_container(kind: k.Kind) -> bool:
    return isinstance(kind, k.Shape) and hasattr(kind.cls, "clear")


def _shows_every_warning() -> bool:
    """If so, a call that warns must be made again each time."""
    for action, message, category, module, line in warnings.filters:
        if issubclass(RuntimeWarning, category):
            if action in ("always", "all"):
                return True
            if not (message or module or line):
                break
    return False
