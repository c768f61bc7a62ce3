"""The highest mean within a given divergence of an average."""

import math


def kl_upper(p: float, budget: float) -> float:
    """The largest `q` with `kl(p, q) <= budget`, to within 1e-9.

    >>> round(kl_upper(0.5, 0.2), 6)
    0.787089
    """
    if p >= 1.0 or budget <= 0.0:
        return p
    if p < 1e-18:
        return max(p, -math.expm1(-budget))
    gap, variance = _guess_gap(p, budget), p * (1.0 - p)
    while min(gap, (1.0 - p) - gap) > 1e-13:  # Halley's method, at most twice Newton's step
        room = (1.0 - p) - gap
        excess = (1.0 - p) * math.log1p(gap / room) - p * math.log1p(gap / p) - budget
        divisor = max(gap * gap - 0.5 * excess * (variance + gap * gap), 0.5 * gap * gap)
        descent = excess * ((p + gap) * room * gap) / divisor
        gap -= descent
        if not abs(descent) > 1e-15 + 1e-3 * min(gap, room):  # the error left is about its cube
            break
    return min(p + gap, 1.0)


def _guess_gap(p: float, budget: float) -> float:
    """Nearly `kl_upper(p, budget) - p`."""
    variance = p * (1.0 - p)
    if budget < min(5.0 * variance, 0.3 * (1.0 - p)):  # the first terms of its series
        root, share = math.sqrt(2.0 * budget * variance), budget / variance
        even = (1.0 - 2.0 * p) * (2.0 / 3.0 - (1.0 + 23.0 * variance) * share * (2.0 / 135.0))
        return root * (1.0 + (1.0 - 13.0 * variance) * share * (1.0 / 18.0)) + even * budget
    # Each lower bound on the divergence gives a guess above the answer.
    most = variance if p > 0.5 else 0.25  # the most variance that any rate above `p` has
    gap = min(math.sqrt(2.0 * budget * most), budget + math.sqrt(budget * (budget + 2.0 * p)))
    if 1.0 - p < 2.0 * gap:
        gap = min(gap, (p - 1.0) * math.expm1((p * math.log(p) - budget) / (1.0 - p)))
    return gap


def poisson_upper(mean: float, budget: float) -> float:
    """The largest `q` with `q - mean - mean * ln(q / mean) <= budget`, the Poisson divergence.

    >>> round(poisson_upper(2.0, 0.5), 6)
    3.76543
    """
    if budget <= 0.0 or mean < 1e-18 * budget:
        return mean + budget
    gap = budget + math.sqrt(budget * (budget + 2.0 * mean))  # Newton's method, from above
    while True:
        descent = (gap - mean * math.log1p(gap / mean) - budget) * (mean + gap) / gap
        gap -= descent
        if descent < 1e-15 * mean + 1e-5 * gap:
            return mean + gap
