"""The Mersenne Twister behind `random.Random` (Matsumoto and Nishimura, 1998), 624 words at a time.

The loops have no branches, so they vectorise.
"""

from typing import Any

from numba import float64, int32, int64, types, uint32, uint64
from numba.extending import intrinsic, register_jitable

from manyarms.engine import layout
from manyarms.engine.seeding import STATE_WORDS, mix, state_pair

_SHIFT = 397
_READY, _STATE = 2 * layout.READY, 2 * layout.STATE
_END = _STATE + STATE_WORDS

register_jitable(mix)
register_jitable(state_pair)


def _as_pointer(_: Any, address: Any, item: Any) -> Any:
    pointer = types.CPointer(item.instance_type)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], context.get_value_type(pointer))

    return pointer(int64, item), lower


def _twisted(word: Any, following: Any, far: Any) -> Any:
    joined = uint32((word & uint32(0x80000000)) | (following & uint32(0x7FFFFFFF)))
    odd = uint32(0x9908B0DF) if joined & uint32(1) else uint32(0)
    return uint32(far ^ (joined >> uint32(1)) ^ odd)


def _temper(words: Any) -> None:
    for at in range(STATE_WORDS):
        word = words[_STATE + at]
        word = uint32(word ^ (word >> uint32(11)))
        word = uint32(word ^ ((word << uint32(7)) & uint32(0x9D2C5680)))
        word = uint32(word ^ ((word << uint32(15)) & uint32(0xEFC60000)))
        words[_READY + at] = word ^ (word >> uint32(18))


_pointer = intrinsic(_as_pointer)
register_jitable(_twisted)
register_jitable(_temper)


def refill(address: int, count: int) -> int:
    """Make sure that the generator at `address` has `count` words ready."""
    header, words = _pointer(address, uint64), _pointer(address, uint32)
    used, pending = int64(header[layout.POSITION]), int64(header[layout.PENDING])
    if pending != layout.NOTHING_PENDING:
        if pending == layout.SEED_PENDING:
            first, second, stream = (
                header[layout.KEY],
                header[layout.KEY + 1],
                header[layout.KEY + 2],
            )
            for at in range(STATE_WORDS // 2):
                header[layout.STATE + at] = state_pair(uint64(at), first, second, stream, uint64)
        used = max(pending, 0)
        _temper(words)
    if used + count > STATE_WORDS:
        words[_READY - 1] = words[_READY + STATE_WORDS - 1]  # a draw may straddle two batches
        for at in range(_STATE, _END - _SHIFT):
            words[at] = _twisted(words[at], words[at + 1], words[at + _SHIFT])
        for at in range(_END - _SHIFT, _END - 1):
            words[at] = _twisted(words[at], words[at + 1], words[at + _SHIFT - STATE_WORDS])
        words[_END - 1] = _twisted(words[_END - 1], words[_STATE], words[_STATE + _SHIFT - 1])
        used -= STATE_WORDS
        _temper(words)
    floats = _pointer(address, float64)
    for at in range(-1, STATE_WORDS - 1):
        high, low = int32(words[_READY + at] >> 5), int32(words[_READY + at + 1] >> 6)
        floats[layout.FLOATS + at] = (high * 2.0**26 + low) * 2.0**-53
    header[layout.POSITION], header[layout.PENDING] = used, layout.NOTHING_PENDING
    return 0
