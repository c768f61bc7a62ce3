"""Runs a kernel on a job, slice by slice."""

import ctypes
import threading
import time
from collections.abc import Callable
from typing import Any

from manyarms.engine import kernels, layout
from manyarms.engine.image import Arena, Image, box
from manyarms.engine.kinds import kind_of
from manyarms.engine.readback import Readback, unbox
from manyarms.engine.translator import Program

SLICE_SECONDS = 0.05
_ARENA_SIZE, _MAX_ARENA_SIZE = 64 << 20, 8 << 30
_FIRST_BUDGET = 4096
_CALLBACK = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_int64, ctypes.c_double, ctypes.c_double)
_spare_arenas: list[Arena] = []


class Machine:
    """Holds a job in a kernel's memory. Building one raises `Misfit` if the program does not fit.

    The job's Python objects are brought up to date now and then. That is the point from which the
    interpreter goes on if a check fails, and loading them again leaves all garbage behind.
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

    def run(self, progress: Callable[[int], None]) -> str | None:
        """Finish the job and return None, or return the reason why the interpreter must go on.

        The kernel runs on a thread of its own, so that this one sees Ctrl-C at once.
        """
        self.build()
        finished = threading.Event()

        def work() -> None:
            try:
                self._outcome.append(self._slices())
            except BaseException as error:
                self._outcome.append(error)
            finished.set()

        try:
            threading.Thread(target=work, daemon=True).start()
            while not finished.wait(2 * SLICE_SECONDS):
                progress(self.completed)
        except BaseException:
            self._stopped = True
            self._arena.ints[layout.STOP] = 1
            finished.wait(4 * SLICE_SECONDS)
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
        callback_address = _address(callback)
        budget, next_save = _FIRST_BUDGET, time.perf_counter() + 10 * SLICE_SECONDS
        while not self._stopped:
            arena, began = self._arena, time.perf_counter()
            arena.ints[layout.CALLBACK], arena.ints[layout.REFILL] = callback_address, self._refill
            used = arena.used
            self._kernel(arena.base, 0, arena.base, budget)
            status = arena.ints[layout.RESULT]
            now, self.tried = time.perf_counter(), self.tried + budget
            if self._stopped:
                break
            if status == -layout.OUT_OF_MEMORY:
                if budget == 1 and self.tried == 1:
                    if arena.size >= _MAX_ARENA_SIZE:
                        return "one step needed too much memory"
                    self._arena = Arena(2 * arena.size)
                budget = max(budget // 8, 1)
                self._load()
                continue
            if status < 0:
                return self.program.checks[-status - layout.FIRST_CHECK]
            self.completed += status >> 1
            if status & 1:
                self._save()
                break
            room = arena.size / 8 / max(arena.used - used, 1)
            budget = max(1, int(budget * min(8, room, SLICE_SECONDS / (now - began + 1e-6))))
            if now > next_save or 2 * arena.used > arena.size:
                self._save()
                self._load()
                next_save = time.perf_counter()
                next_save += max(10 * SLICE_SECONDS, 100 * (next_save - now))
        return None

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
