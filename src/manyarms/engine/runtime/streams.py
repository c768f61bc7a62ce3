"""A generator's state, between its Python object and a kernel's memory."""

import ctypes
import sys
from array import array
from functools import cache
from random import Random
from typing import Any

from manyarms.engine import generators, seeding
from manyarms.engine.model import layout
from manyarms.engine.model.layout import STATE_WORDS, WORD
from manyarms.engine.runtime.arena import Arena


def write_state(arena: Arena, address: int, generator: Any) -> None:
    state = generators.get_state(generator)
    if isinstance(generator, Random):
        words, position = state[1][:-1], state[1][-1]
    elif state["bit_generator"] == "MT19937":
        words, position = state["state"]["key"], state["state"]["pos"]
        arena.set(address + layout.HAS_SPARE, state["has_gauss"])
        arena.floats[arena.word(address + layout.SPARE)] = state["gauss"]
    else:
        for name, offset in (("state", layout.PCG_STATE), ("inc", layout.PCG_INCREMENT)):
            arena.span(address + offset, 16)[:] = state["state"][name].to_bytes(16, "little")
        arena.set(address + layout.HAS_SPARE, state["has_uint32"])
        arena.set(address + layout.SPARE, state["uinteger"])
        return
    arena.span(address + layout.STATE, 4 * STATE_WORDS)[:] = array("I", words).tobytes()
    for offset, value in ((layout.POSITION, position), (layout.MADE, 0), (layout.SEEDING, 0)):
        arena.set(address + offset, value)


def take_state(arena: Arena, address: int, generator: Any) -> None:
    """As `write_state`, but it may spoil the generator, and takes a tenth of the time."""
    if type(generator).__name__ != "RandomState" or not _is_twister_in_view():
        return write_state(arena, address, generator)
    state = _in_view(generator)
    normal = generator.standard_normal()
    has_spare = _in_view(generator) == state  # which is given out without a draw
    arena.span(address + layout.STATE, 4 * STATE_WORDS)[:] = state[:-4]
    arena.floats[arena.word(address + layout.SPARE)] = normal if has_spare else 0.0
    header = array("q", (array("i", state[-4:])[0], 0, 0, has_spare))
    arena.span(address + layout.POSITION, WORD * len(header))[:] = header.tobytes()


def _in_view(generator: Any) -> bytes:
    return ctypes.string_at(generator._bit_generator.ctypes.state_address, 4 * (STATE_WORDS + 1))


@cache
def _is_twister_in_view() -> bool:
    """Whether NumPy keeps the words and then the position at the address that it gives out."""
    generator = sys.modules["numpy.random"].RandomState(0)
    _, words, position, *_ = generator.get_state()
    return _in_view(generator) == array("I", (*words, position)).tobytes()


def read_state(arena: Arena, address: int, generator: Any) -> None:
    has_spare = arena.get(address + layout.HAS_SPARE)
    if type(generator).__name__ == "Generator":
        numbers = {
            name: int.from_bytes(arena.span(address + offset, 16), "little")
            for name, offset in (("state", layout.PCG_STATE), ("inc", layout.PCG_INCREMENT))
        }
        spare = {"has_uint32": has_spare, "uinteger": arena.get(address + layout.SPARE)}
        generator.bit_generator.state = {"bit_generator": "PCG64", "state": numbers, **spare}
        return
    if arena.get(address + layout.SEEDING) and arena.get(address + layout.MADE) < STATE_WORDS:
        key = (arena.get(address + layout.KEY + WORD * place) for place in range(3))
        words = seeding.state_pairs(*key).view("uint32").tolist()
    else:
        words = arena.span(address + layout.STATE, 4 * STATE_WORDS).cast("I").tolist()
    position = arena.get(address + layout.POSITION)
    if isinstance(generator, Random):
        generator.setstate((3, (*words, position), generator.gauss_next))  # type: ignore[attr-defined]
    else:
        normal = arena.floats[arena.word(address + layout.SPARE)]
        generator.set_state(("MT19937", words, position, has_spare, normal))
