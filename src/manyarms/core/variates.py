"""Exact samplers that are several times quicker than those of `random` once compiled."""

import math
from random import Random

_LAYERS = 256
_TAIL = 3.6541528853610088  # where the tail of a 256-layer ziggurat starts


def _ziggurat_edges() -> tuple[float, ...]:
    height = math.exp(-_TAIL * _TAIL / 2)
    area = _TAIL * height + math.sqrt(math.pi / 2) * math.erfc(_TAIL / math.sqrt(2))
    edges = [area / height, _TAIL]
    while len(edges) < _LAYERS:
        height += area / edges[-1]
        edges.append(math.sqrt(-2 * math.log(height)))
    return (*edges, 0.0)


_EDGES = _ziggurat_edges()
_HEIGHTS = tuple(math.exp(-edge * edge / 2) for edge in _EDGES)


def normal(rng: Random) -> float:
    """A standard normal, by the ziggurat method (Marsaglia and Tsang, 2000).

    Args:
        rng: The generator to draw from.
    """
    while True:
        # One uniform gives both the layer (its leading bits) and the position (the rest).
        scaled = rng.random() * _LAYERS
        layer = int(scaled)
        x = (2.0 * (scaled - layer) - 1.0) * _EDGES[layer]
        if abs(x) < _EDGES[layer + 1]:
            return x
        if layer == 0:
            while True:
                beyond = rng.expovariate(_TAIL)
                if 2.0 * rng.expovariate(1.0) > beyond * beyond:
                    return math.copysign(_TAIL + beyond, x)
        if rng.uniform(_HEIGHTS[layer], _HEIGHTS[layer + 1]) < math.exp(-0.5 * x * x):
            return x


def gamma(shape: float, rng: Random) -> float:
    """A gamma variate of scale 1 (Marsaglia and Tsang, 2000).

    Args:
        shape: Its shape, above 0.
        rng: The generator to draw from.
    """
    boost = 1.0
    if shape < 1.0:
        boost = math.pow(1.0 - rng.random(), 1.0 / shape)
        shape += 1.0
    d = shape - 1.0 / 3.0
    c = 1.0 / math.sqrt(9.0 * d)
    while True:
        x = normal(rng)
        v = 1.0 + c * x
        if v > 0.0:
            v *= v * v
            u = 1.0 - rng.random()
            x *= x
            # The paper's squeeze is for d = 2/3. By Bernoulli's inequality it tightens with 1 / d.
            squeezed = (1.0 - u) * d > 0.0331 * 2.0 / 3.0 * x * x
            if squeezed or math.log(u) < 0.5 * x + d * (1.0 - v + math.log(v)):
                return d * v * boost


def beta(wins: float, losses: float, rng: Random) -> float:
    """A Beta(wins, losses) variate.

    Args:
        wins: The first parameter, above 0.
        losses: The second.
        rng: The generator to draw from.
    """
    x = gamma(wins, rng)
    total = x + gamma(losses, rng)
    # With tiny parameters both gammas can underflow, and the variate is then all but 0 or 1.
    return x / total if total else float(rng.random() * (wins + losses) < wins)
