"""The Beta distribution on the scale of log-odds, where it is smooth and log-concave.

SciPy cannot run inside a compiled simulation, so its density, tail and quantile are computed here.
"""

import math
from typing import Self

import attrs


def sigmoid(z: float) -> float:
    """The rate whose log-odds are `z`."""
    small = math.exp(-abs(z))
    return (1.0 if z >= 0.0 else small) / (1.0 + small)


@attrs.define
class LogOdds:
    """The distribution of `ln(x / (1 - x))` when `x` is Beta(`a`, `b`).

    >>> round(sigmoid(LogOdds.of_beta(2.0, 1.0).quantile(math.log(4))[0]) ** 2, 9)
    0.75
    """

    a: float
    b: float
    mode: float
    log_peak: float  # of the density

    @classmethod
    def of_beta(cls, a: float, b: float) -> Self:
        stirling = _stirling_error(a + b) - _stirling_error(a) - _stirling_error(b)
        return cls(a, b, math.log(a / b), 0.5 * math.log(a / (a + b) * b / math.tau) + stirling)

    def log_density(self, z: float) -> float:
        # Measured from the mode and the rarer outcome, so that large counts do not cancel.
        rare, size = min(self.a, self.b), self.a + self.b
        away = z - self.mode if self.a <= self.b else self.mode - z
        growth = math.log1p(rare / size * math.expm1(min(away, 700.0))) + max(away - 700.0, 0.0)
        return self.log_peak + rare * away - size * growth

    def steepness(self, z: float) -> float:
        """How fast the log-density falls at `z`."""
        return self.b * sigmoid(z) - self.a * sigmoid(-z)

    def curvature(self, z: float) -> float:
        small = math.exp(-abs(z))
        return (self.a + self.b) * small / ((1.0 + small) * (1.0 + small))

    def edge(self, surprise: float, side: float) -> float:
        """A point, above the mode for side 1 or below for -1, with under exp(-surprise) beyond."""
        z = self.mode + side * math.sqrt(2.0 * surprise * (1.0 / self.a + 1.0 / self.b))
        while True:
            # Chernoff's bound on the tail is the density as a share of its peak.
            excess = self.log_peak - self.log_density(z) - surprise
            z -= excess / self.steepness(z)
            if abs(excess) < 1.0:
                return z

    def log_tail(self, z: float) -> float:
        """The log of the chance of exceeding `z`."""
        # The continued fraction converges quickly for the smaller of the two tails.
        upper = z > math.log((self.a + 1.0) / (self.b + 1.0))
        a, b, x = (self.b, self.a, sigmoid(-z)) if upper else (self.a, self.b, sigmoid(z))
        smaller = self.log_density(z) - math.log(a * _continued_fraction(a, b, x))
        return smaller if upper else math.log(-math.expm1(min(smaller, -1e-16)))

    def quantile(self, surprise: float) -> tuple[float, float]:
        """The point exceeded with chance exp(-surprise), and its derivative by `surprise`."""
        z = self.edge(surprise, 1.0)
        while True:  # Newton's method, which concavity keeps above the answer
            log_tail = self.log_tail(z)
            slope = math.exp(log_tail - self.log_density(z))
            z += (log_tail + surprise) * slope
            if log_tail + surprise > -1e-4:  # the error left is about the square of this
                return z, slope

    def quantile_surely_exceeds(self, surprise: float, z: float) -> bool:
        """A quick test that never wrongly says yes, and is nearly exact for large counts."""
        z = max(z, self.mode + 2.0 * math.sqrt(1.0 / self.a + 1.0 / self.b))
        fall = self.steepness(z)
        if z == math.inf or fall <= 1.0:
            return False
        # Jensen's inequality, given that the curvature grows at most e-fold for each unit of z.
        bend = self.curvature(z) / (fall * (fall - 1.0))
        return self.log_density(z) - math.log(fall) - bend > -surprise


def _stirling_error(x: float) -> float:
    """ln Gamma(x), less Stirling's approximation of it."""
    error = 0.0
    while x < 8.0:
        error += (x + 0.5) * math.log1p(1.0 / x) - 1.0
        x += 1.0
    r = 1.0 / x
    s = r * r
    return error + r * (1 / 12 - s * (1 / 360 - s * (1 / 1260 - s * (1 / 1680))))


def _continued_fraction(a: float, b: float, x: float) -> float:
    """1 + d1 / (1 + d2 / ...) of the incomplete Beta function (DLMF 8.17.22), by Lentz's method."""
    value = ahead = 1.0 - (a + b) * x / (a + 1.0)
    behind, m, before = 1.0, 0.0, 0.0
    while abs(value - before) > 1e-10 * value:
        m, before = m + 1.0, value
        n = a + 2.0 * m
        even, odd = m * (b - m) / (n * (n - 1.0)), -(a + m) * (a + b + m) / (n * (n + 1.0))
        for d in (even * x, odd * x):
            ahead, behind = 1.0 + d / ahead, 1.0 + d / behind
            value *= ahead / behind
    return value
