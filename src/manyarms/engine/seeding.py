"""Numbered streams: a generator's whole state, hashed from a key and a number."""

from random import Random
from typing import Any

STATE_WORDS = 624
_GOLDEN = 0x9E3779B97F4A7C15


def mix(word: Any, uint64: Any) -> Any:
    """The SplitMix64 finaliser (Steele, Lea and Flood, 2014), on one word or an array of them."""
    word = (word ^ (word >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> uint64(27))) * uint64(0x94D049BB133111EB)
    return word ^ (word >> uint64(31))


def state_pair(position: Any, first: Any, second: Any, stream: Any, uint64: Any) -> Any:
    """Two 32-bit words of state. Under one key, no two streams share the pair at a position."""
    salt = mix(second + stream * uint64(_GOLDEN), uint64)
    return mix(mix(first + position * uint64(_GOLDEN), uint64) ^ salt, uint64)


def reseed(rng: Random, first: int, second: int, stream: int) -> None:
    """Put `rng` at the start of a stream of the key `(first, second)`.

    Unlike `Random.seed`, no word waits for the one before, so compiled it takes nanoseconds.
    """
    import numpy as np

    key = np.array([[first], [second], [stream]], dtype=np.uint64)
    positions = np.arange(STATE_WORDS // 2, dtype=np.uint64)
    pairs = state_pair(positions, key[0], key[1], key[2], np.uint64)
    rng.setstate((3, (*pairs.view(np.uint32).tolist(), 0), None))
