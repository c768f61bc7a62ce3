"""Runs a kernel on a job, slice by slice."""

import ctypes
import threading
import time
from collections.abc import Callable
from copy import deepcopy
from random import Random
from typing import Any

from manyarms.engine import kernels, layout
from manyarms.engine.image import Arena, Image, Misfit, box
from manyarms.engine.kinds import kind_of
from manyarms.engine.readback import Readback, unbox
from manyarms.engine.translator import Program

_SLICE_SECONDS = 0.05
_ARENA_SIZE, _MAX_ARENA_SIZE = 64 << 20, 8 << 30
_FIRST_BUDGET, _MAX_BUDGET = 4096, 1 << 40
_CALLBACK = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_int64, ctypes.c_double, ctypes.c_double)
_spare_arenas: list[Arena] = []


class Machine:
    """Holds a job in a kernel's memory. Building one raises `Misfit` if the program does not fit.

    When memory fills up, the job's Python objects are brought up to date and loaded again, which
    leaves all garbage behind. They are also where the interpreter goes on from if a check fails.
    """

    def __init__(self, program: Program, job: Any) -> None:
        self.program, self._job = program, job
        self.completed = 0  # units of work, counting those that the job does not show yet
        self.saved = 0  # those that it shows
        self.tried = 0  # the budget that was spent since then
        self._stopped = False
        self._outcome: list[BaseException | str | None] = []
        try:
            self._arena = _spare_arenas.pop()
        except IndexError:
            self._arena = Arena(_ARENA_SIZE)
        self._load()

    @property
    def is_built(self) -> bool:
        return kernels.is_built(self.program.source)

    def build(self) -> None:
        self._kernel = kernels.kernel(self.program.source)
        self._refill = _address(kernels.kernel(None))

    def bookmark(self) -> Callable[[], Any]:
        """A way back to the job as it is now: a copy that keeps the caller's own generators."""
        loaded = (value for value, _ in self._image.originals.values())
        states = {value: value.getstate() for value in loaded if type(value) is Random}
        copy = deepcopy(self._job, {id(rng): rng for rng in states})

        def go_back() -> Any:
            for rng, state in states.items():
                rng.setstate(state)
            return copy

        return go_back

    def run(self, progress: Callable[[int], None]) -> str | None:
        """Finish the job and return None, or return the reason why the interpreter must go on.

        The kernel runs on a thread of its own, so that this one sees Ctrl-C at once.
        """
        self.build()
        finished = threading.Event()

        def work() -> None:
            try:
                self._outcome.append(self._slices())
            except (Misfit, OverflowError):  # on loading a job that has just been saved
                self._outcome.append("a value outgrew its compiled form")
            except BaseException as error:
                self._outcome.append(error)
            finished.set()

        try:
            threading.Thread(target=work, daemon=True).start()
            while not finished.wait(2 * _SLICE_SECONDS):
                progress(self.completed)
        except BaseException:
            self._stopped = True
            self._arena.ints[layout.STOP] = 1
            finished.wait(4 * _SLICE_SECONDS)
            raise
        if self._arena.size == _ARENA_SIZE:
            _spare_arenas.append(self._arena)
        if isinstance(self._outcome[0], BaseException):
            raise self._outcome[0]
        progress(self.completed)
        return self._outcome[0]

    def _load(self) -> None:
        while True:
            try:
                self._image = Image(self.program, self._job, self._arena)
                if 8 * self._arena.used < self._arena.size or self._arena.size >= _MAX_ARENA_SIZE:
                    break
            except MemoryError:
                if self._arena.size >= _MAX_ARENA_SIZE:
                    raise
            self._arena = Arena(2 * self._arena.size)
        self.completed, self.tried = self.saved, 0

    def _save(self) -> None:
        Readback(self._image).run()
        self.saved = self.completed

    def _slices(self) -> str | None:
        callback = _CALLBACK(self._ask_python)
        budget, most, closing_in = _FIRST_BUDGET, _MAX_BUDGET, False
        while True:
            arena, used, began = self._arena, self._arena.used, time.perf_counter()
            arena.ints[layout.CALLBACK] = _address(callback)
            arena.ints[layout.REFILL] = self._refill
            self._kernel(arena.base, 0, arena.base, budget)
            if self._stopped:
                return None
            status, seconds = arena.ints[layout.RESULT], time.perf_counter() - began
            self.tried += budget
            if status == -layout.OUT_OF_MEMORY:
                if self.tried == 1:
                    if arena.size >= _MAX_ARENA_SIZE:
                        return "one step needed too much memory"
                    self._arena = Arena(2 * arena.size)
                budget = most = max(budget // 8, 1)
                self._load()
            elif status < 0:
                if self.tried <= _FIRST_BUDGET or not self.program.exact:
                    return self.program.checks[-status - layout.FIRST_CHECK]
                # Bisect, so that the interpreter has only the last few steps to repeat.
                budget, closing_in = self.tried // 2, True
                self._load()
            else:
                completed, done = divmod(status, 2)
                self.completed, grown = self.completed + completed, arena.used - used
                if done or closing_in or 2 * arena.used > arena.size:
                    self._save()
                    if done:
                        return None
                    self._load()
                if not closing_in:
                    room = arena.size / 8 / max(grown, 1)
                    growth = min(8, room, _SLICE_SECONDS / (seconds + 1e-6))
                    budget = max(1, min(int(budget * growth), most))

    def _ask_python(self, number: int, *boxed: float) -> float:
        function, count, kinds = self.program.callbacks[number]
        try:
            result = function(*[unbox(each, []) for each in boxed[:count]])
            if kind_of(result) == kinds and result - result == 0:
                return box(result, {})
        except Exception:
            pass
        return box(None, {})


def _address(function: Any) -> int:
    return ctypes.cast(function, ctypes.c_void_p).value or 0
