"""Makes room for one more arm in a policy that has already learned.

Two new copies are reset, one with the extra arm and one without. Whatever the first has over the
second is what an arm starts with, and is added to the running policy.
"""

import math
from collections import deque
from typing import Any

import numpy as np

from manyarms.core import Policy, attributes
from manyarms.live.state.encoding import GENERATORS, Encoder, is_record, shared_memory


def grow(running: Policy, without: Policy, with_arm: Policy) -> None:
    """Change `running` in place, or raise a `ValueError` that says what stands in the way.

    Args:
        running: The policy, with all that it has learned.
        without: A copy that was just reset on the old arms.
        with_arm: A copy that was just reset with the new arm after them.
    """
    for names in shared_memory(with_arm).values():  # a view would lose touch as its array grew
        raise ValueError(f"its arrays {names[0]} and {names[1]} share their memory")
    merged: dict[int, tuple[Any, Any]] = {}  # by id, so that what was shared stays shared

    def equal(one: Any, other: Any) -> bool:
        return bool(Encoder(running).encode(one) == Encoder(running).encode(other))

    def merge(name: str, now: Any, small: Any, large: Any) -> Any:
        if id(now) in merged:
            return merged[id(now)][1]
        if now is large or isinstance(now, GENERATORS) or equal(small, large):
            return now
        if not type(now) is type(small) is type(large) or not _is_container(now):
            if equal(now, small):
                return large
            raise ValueError(f"its `{name}` depends on the number of arms")
        merged[id(now)] = now, now
        if all(map(_are_shares, (now, small, large))) and len(now) == len(small):
            shares = [share * (1.0 - large[-1]) for share in now] + [large[-1]]
            merged[id(now)] = now, shares if isinstance(now, list) else np.array(shares)
        elif isinstance(now, np.ndarray):
            merged[id(now)] = now, _padded(name, now, small, large)
        elif isinstance(now, list | deque):
            if not len(now) == len(small) <= len(large):
                raise ValueError(f"its `{name}` no longer has an entry for each arm")
            for place in range(len(small)):
                now[place] = merge(name, now[place], small[place], large[place])
            now.extend(list(large)[len(small) :])
        elif isinstance(now, set):
            now |= large - small
        elif isinstance(now, dict):
            now.update(merge_entries(now, small, large, name))
        else:
            fields = merge_entries(attributes(now), attributes(small), attributes(large))
            for field, value in fields.items():
                object.__setattr__(now, field, value)
        return merged[id(now)][1]

    def merge_entries(now: Any, small: Any, large: Any, name: str = "") -> dict[Any, Any]:
        changed = {key: large[key] for key in large if key not in small}
        for key in now.keys() & small.keys() & large.keys():
            changed[key] = merge(name or key, now[key], small[key], large[key])
        return changed

    merge("state", running, without, with_arm)


def _is_container(value: Any) -> bool:
    return isinstance(value, np.ndarray | list | deque | set | dict) or is_record(type(value))


def _are_shares(value: Any) -> bool:
    """Whether these are chances that sum to 1, in which case the old ones must give way."""
    floats = isinstance(value, list | np.ndarray) and all(isinstance(x, float) for x in value)
    return floats and math.isclose(sum(value), 1.0, abs_tol=1e-6)


def _padded(name: str, now: Any, small: Any, large: Any) -> Any:
    old = tuple(map(slice, small.shape))
    if now.shape != small.shape or not np.array_equal(large[old], small, equal_nan=True):
        if np.array_equal(now, small):
            return large
        raise ValueError(f"its `{name}` depends on the number of arms")
    padded = large.astype(now.dtype)
    padded[old] = now
    return padded
