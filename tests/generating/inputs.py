"""Inputs. A `Sort` fixes what the compiler is told; values, sizes and layouts vary by trial."""

import math
from collections import deque
from random import Random

import attrs
import numpy as np

USUAL = [np.float64, np.float64, np.int64]
RARE = [np.bool_, np.float32, np.int8, np.int16, np.int32, np.uint8, np.uint16, np.uint32]
FLOATS = [0.0, -0.0, 1.0, -1.0, 0.5, 2.0, -2.5, 3.0, math.inf, -math.inf, math.nan]
FLOATS += [5e-324, 1e-310, 1e-160, 1e-40, 1e30, 3e38, 1e160, 1.7e308, -1.7e308, 2.0**53, 2.0**63]
INTEGERS = [0, 0, 1, -1, 2, -2, 7, 63, 64, 127, -128, 255, 256, 2**15, 2**24 + 1, 2**31, -(2**31)]
INTEGERS += [2**32 - 1, 2**53 + 1, -(2**53) - 1, 2**62, 2**63 - 1, 1 - 2**63, -(2**63)]


class Trial(Random):
    """Makes the inputs of one call. Ordinary ones are positive, distinct and densely laid out."""

    def __init__(self, seed, ordinary):
        super().__init__(seed)
        self.ordinary = ordinary
        self.oddness = 0 if ordinary else self.choice([0, 0, 0.15, 0.5, 1])
        self.size = 4 if ordinary else self.choice([0, 1, 1, 2, 3, 3, 4, 5, 9, 9, 17, 33, 33])

    def seldom(self, chance):
        return not self.ordinary and self.random() < chance

    def number(self, cls):
        if cls in (bool, np.bool_):
            return cls(self.random() < 0.6)
        if issubclass(cls, float | np.floating):
            value = self.uniform(0.1, 0.9) * (self.uniform(-4, 9) if self.seldom(0.4) else 1)
            with np.errstate(all="ignore"):
                return cls(self.choice(FLOATS) if self.random() < self.oddness else value)
        value = self.randint(-5, 0) if self.seldom(0.15) else self.randint(1, 9)
        value = self.choice(INTEGERS) if self.random() < self.oddness else value
        if cls is int:
            return max(value, 1 - 2**63)
        return cls(min(max(value, np.iinfo(cls).min), np.iinfo(cls).max))

    def shape(self, ndim):
        size = min(self.size, (33, 21, 9)[ndim - 1])
        return [self.choice([0, 1, 1, 2, 3, 9]) if self.seldom(0.12) else size for _ in range(ndim)]

    def array(self, cls, shape):
        numbers = [self.number(cls) for _ in range(math.prod(shape))]
        return self.laid_out(np.array(numbers, cls).reshape(shape))

    def laid_out(self, values):
        """The same items: perhaps transposed, reversed, strided, broadcast or read-only."""
        if not self.seldom(0.6):
            return values
        axes = list(range(values.ndim))
        if self.seldom(0.5):
            self.shuffle(axes)
        steps = [self.choice([1, 1, 1, -1, 2, -2]) for _ in axes]
        spare = self.seldom(0.2)
        sizes = [values.shape[axis] * abs(steps[axis]) + spare for axis in axes]
        view = np.zeros(sizes, values.dtype).transpose(np.argsort(axes))
        view = view[tuple(slice(None, None, step) for step in steps)]
        view = view[tuple(map(slice, values.shape))]
        view[...] = values
        view.flags.writeable = not self.seldom(0.04)
        return np.broadcast_to(view[:1], view.shape) if self.seldom(0.05) else view


@attrs.frozen
class Sort:
    classes: tuple  # of the numbers; with several, a list is a mixture
    ndim: int = 0
    holder: type = np.ndarray

    def __call__(self, trial):
        if self.holder is np.ndarray and self.ndim:
            return trial.array(self.classes[0], trial.shape(self.ndim))
        return self._nested(trial, trial.shape(self.ndim) if self.ndim else [])

    def _nested(self, trial, shape):
        if not shape:
            return trial.number(trial.choice(self.classes))
        return self.holder(self._nested(trial, shape[1:]) for _ in range(shape[0]))


def dtype(rng, ordinary):
    return np.float64 if ordinary else rng.choice(USUAL if rng.random() < 0.6 else RARE)


def python_number(rng, ordinary):
    mixtures = [(float,), (float,), (int,), (int,), (bool,), (int, float), (bool, int, float)]
    return Sort((float,) if ordinary else rng.choice(mixtures))


def scalar(rng, ordinary):
    if rng.random() < 0.5:
        return python_number(rng, ordinary)
    return Sort((dtype(rng, ordinary), *[int] * (not ordinary and rng.random() < 0.15)))


def modest(rng, ordinary):
    """A number that can be a size or an exponent without filling the memory."""
    sort = scalar(rng, ordinary)

    def make(trial):
        number = sort(trial)
        is_whole = isinstance(number, int | np.integer)
        return type(number)(64) if is_whole and abs(int(number)) > 127 else number

    return make


def array(*ndims):
    return lambda rng, ordinary: Sort(
        (dtype(rng, ordinary),), ndims[0] if ordinary else rng.choice(ndims)
    )


def array_like(*ndims):
    def sort(rng, ordinary):
        made = array(*ndims)(rng, ordinary)
        if made.ndim > 2 or ordinary or rng.random() < 0.75:
            return made
        return Sort(scalar(rng, ordinary).classes, made.ndim, list)

    return sort


def anything(rng, ordinary):
    return rng.choice([scalar, array_like(1, 1, 2, 2, 3)])(rng, ordinary)


def position(rng, ordinary):
    cls = rng.choice([int, int, int, np.int64] + [np.int32] * (not ordinary))
    return lambda trial: cls(trial.randint(-5, 5) if trial.seldom(0.5) else trial.randint(1, 2))


def positions(rng, ordinary):
    holder = rng.choice([list, lambda items: np.array(items, int)])
    one = position(rng, ordinary)
    return lambda trial: holder([int(one(trial)) for _ in range(trial.shape(1)[0])])


def chances(rng, ordinary):
    def make(trial):
        weights = [trial.random() * (not trial.seldom(0.2)) for _ in range(trial.shape(1)[0])]
        total = (sum(weights) or 1) + (trial.choice([1e-9, 1e-7, -0.1]) if trial.seldom(0.2) else 0)
        return holder([weight / total for weight in weights])

    holder = rng.choice([list, np.array] + [lambda p: np.array(p, np.float32)] * (not ordinary))
    return make


def covariance(trial):
    size = max(trial.shape(2)[0], 1)
    root = np.array([[trial.uniform(-1, 1) for _ in range(size)] for _ in range(size)])
    if trial.seldom(0.15):
        return trial.laid_out(np.outer(root[0], root[0]))
    return trial.laid_out(root @ root.T + np.eye(size))


def either_generator(rng, ordinary):
    return rng.choice([legacy_generator, generator])


def legacy_generator(trial):
    made = np.random.RandomState(trial.getrandbits(32))
    made.standard_normal(trial.randrange(2))  # which leaves a spare one
    return made


def generator(trial):
    made = np.random.default_rng(trial.getrandbits(32))
    made.integers(9, size=trial.randrange(2))  # which leaves half a word
    return made


def table(rng, ordinary):
    keys, values = Sort((int,)) if ordinary else scalar(rng, False), python_number(rng, ordinary)
    return lambda trial: {keys(trial): values(trial) for _ in range(trial.size)}


def queue(rng, ordinary):
    items, bounded = python_number(rng, ordinary), rng.random() < 0.6
    return lambda trial: deque(
        [items(trial) for _ in range(trial.size)], trial.shape(1)[0] if bounded else None
    )


def _always(make):
    return lambda rng, ordinary: make


# What each free name in a form stands for.
NAMES = {
    **dict.fromkeys("xyz", scalar),
    **dict.fromkeys("st", modest),
    **dict.fromkeys("fg", python_number),
    **dict.fromkeys("ijk", position),
    **dict.fromkeys("ab", array(1, 1, 2, 2, 3)),
    **dict.fromkeys("AB", array_like(1, 1, 2, 2, 3)),
    **dict.fromkeys("vw", array(1)),
    **dict.fromkeys("VW", array_like(1)),
    **dict.fromkeys("mn", array(2)),
    **dict.fromkeys("MN", array_like(2)),
    **dict.fromkeys("XYZ", anything),
    "whole": _always(Sort((int,))),
    "cube": array(3),
    "counts": _always(Sort((np.int64,), 1)),
    "mask": _always(Sort((np.bool_,), 1)),
    "items": lambda rng, ordinary: Sort(scalar(rng, ordinary).classes, 1, list),
    "picks": positions,
    "p": chances,
    "cov": _always(covariance),
    "rng": either_generator,
    "old": _always(legacy_generator),
    "new": _always(generator),
    "plain": _always(lambda trial: Random(trial.getrandbits(32))),
    "table": table,
    "queue": queue,
}
