"""Each function that the engine restates, against the running Python's and NumPy's own."""

import bisect
import dataclasses
import itertools
import math
from random import Random

import attrs
import numpy as np
import pytest

from manyarms.engine import execute


@attrs.define
class Trials:
    """Calls a function with a generator, and keeps every list of numbers that it returns."""

    function: object
    rng: Random
    left: int
    seen: list = attrs.Factory(list)
    done: bool = False

    def work(self, budget):
        count = min(budget, self.left)
        for _ in range(count):
            self.seen.append([value for value in self.function(self.rng)])  # noqa: C416
        self.left -= count
        self.done = self.left == 0
        return count


def generator_methods(rng):
    deck = list(range(7))
    rng.shuffle(deck)
    return [
        rng.random(),
        rng.randrange(1),
        rng.randrange(1000),
        rng.randrange(-5, 50, 7),
        rng.randint(3, 9),
        rng.getrandbits(13),
        rng.uniform(-2, 3.5),
        rng.choice(deck),
        rng.gauss(1, 2),
        rng.normalvariate(0.5, 3),
        rng.expovariate(0.3),
        rng.gammavariate(rng.choice([0.3, 1.0, 4.5]), 2.0),
        rng.betavariate(2, 0.7),
        rng.triangular(0, 3, 1),
        rng.paretovariate(3),
        deck[2],
        rng.choices(range(4), weights=[0.1, 2, 0, 0.7])[0],
        rng.choices(deck, k=3)[2],
    ]


def arithmetic(rng):
    i, j = rng.randint(-50, 50), rng.choice([-7, -2, -1, 1, 3, 8])
    x, y = rng.uniform(-9, 9), rng.uniform(0.1, 4) * j
    either = i if rng.random() < 0.5 else x
    return [
        *(i // j, i % j, i / j, i**3, j**j, i << 3, i >> 2, i & j, i | j, i ^ j, ~i, -i, abs(i)),
        *(x // y, x % y, x**2, x**3, abs(x) ** 0.5, 2**x, x / j, i < x <= y, i == float(i)),
        *(either + j, either * either, either // j, -either, abs(either), either > i, not either),
        *(int(x), round(x), round(i / 2), round(x, 2), math.floor(x), math.ceil(either)),
        *(max(i, x), min(either, 0), i or x, i and None, divmod(i, j)[1], True + (i > 0)),
    ]


def math_functions(rng):
    x, n = rng.uniform(0.01, 30), rng.randint(1, 12)
    values = [rng.uniform(-1, 1) * 10 ** rng.randint(-8, 8) for _ in range(n)]
    return [
        *(math.log(x), math.log(n, 3), math.log2(x), math.log10(n), math.log1p(x), math.exp(-x)),
        *(math.expm1(x), math.sqrt(x), math.sin(x), math.cos(x), math.tanh(x), math.atan(x)),
        *(math.erf(x), math.erfc(x), math.pow(x, 2), math.lgamma(x), math.hypot(x, n)),
        *(math.comb(12, n), math.factorial(n), math.isclose(x, n, rel_tol=0.2), math.isinf(x)),
        *(math.fsum(values), math.prod(values), sum(values), sum([1, *(x, 0.1), n, 0.3], 0)),
    ]


def sequences(rng):
    items = [rng.randint(0, 5) for _ in range(rng.randint(3, 9))]
    start, stop = rng.randint(-10, 10), rng.randint(-10, 10)
    out = items[start:stop] + items[::-2] + sorted(items, key=lambda v: v % 3, reverse=True)
    items.insert(start, 9)
    out += [items.pop(0), items.index(9) if 9 in items else -1, items.count(2)]
    items[start:stop] = [7, 8]
    items.reverse()
    out.extend(a * b for a, b in zip(items, reversed(items), strict=True) if a != b)
    out += [max((v % 4, -at) for at, v in enumerate(items))[1], min([], default=3)]
    out += [int(any(v > 7 for v in items)), int(items < out), next((v for v in items if v > 8), 0)]
    out.append(bisect.bisect_left(list(itertools.accumulate(items)), 12))
    return out + [i * j for i in range(3) for j in range(stop, start, -4)]


def numpy_functions(rng):
    size = rng.randint(2, 40)
    values = np.array([rng.uniform(-5, 5) for _ in range(size)])
    counts = np.ones(size, dtype=int)
    counts[rng.randrange(size)] += 2.7
    scores = values / counts + np.sqrt(2 * np.log(size) / counts)
    scores[1:] -= values[:-1] ** 2
    table = np.zeros((2, size))
    table[1] = np.where(values > 0, scores, 1)
    table[0, -1] = values[0] ** 3
    return [
        *(float(np.sum(values)), float(scores.mean()), float(table[1].max()), float(table[0][-1])),
        *(int(np.argmax(scores)), int(np.argmin([3, size, 3])), int(counts.sum()), table.shape[1]),
        *(len(np.flatnonzero(values > 0)), float(np.maximum(values, 0.5)[0]), float(sum(values))),
    ]


@dataclasses.dataclass
class Point:
    x: float
    history: list = dataclasses.field(default_factory=list)

    @property
    def doubled(self):
        return 2 * self.x


def control_flow(rng):
    points = [Point(rng.random()) for _ in range(3)]
    same = points[rng.randrange(3)]
    same.history.append(1)
    phase = "low" if same.x < 0.5 else None

    def first_above(level, scale=1):
        for at, point in enumerate(points):
            while True:
                if point.doubled * scale > level:
                    return at, True
                break
        return -1, False

    for point in points:
        if point.x < 0.2:
            continue
        if point.x > 0.7:
            found = point.x
            break
    else:
        found = None
    at, hit = first_above(1.2)
    return [at, hit, found, phase, phase == "low", len(points[0].history), same is points[1]]


@pytest.mark.parametrize(
    "function",
    [generator_methods, arithmetic, math_functions, sequences, numpy_functions, control_flow],
)
def test_every_value_and_its_type_match_the_interpreter(function):
    def run(engine):
        return execute(lambda: Trials(function, Random(7), 3000), 3000, engine)[0]

    compiled, interpreted = run("compiled"), run("python")
    for ours, theirs in zip(compiled.seen, interpreted.seen, strict=True):
        assert list(map(repr, ours)) == list(map(repr, theirs))
    assert compiled.rng.getstate() == interpreted.rng.getstate()
