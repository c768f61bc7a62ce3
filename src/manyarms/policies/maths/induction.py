"""Tables that backward induction solves before a run."""

from functools import lru_cache
from typing import Any

from manyarms.engine import constant

GITTINS_PULLS = 200  # the table of indices goes this far
_PAYMENTS = 512


@lru_cache(maxsize=16)
def gittins_table(discount: float, alpha: float, beta: float) -> Any:
    """The index by pulls and wins: the sure payment that is as good as playing on."""
    import numpy as np

    grid = np.linspace(0.0, 1.0, _PAYMENTS)
    payments = grid * grid * (3.0 - 2.0 * grid)  # closer together near 0 and 1, as indices are
    table = np.zeros((GITTINS_PULLS + 1, GITTINS_PULLS + 1))
    depth = GITTINS_PULLS + int(3.0 / (1.0 - discount))
    # gain[wins, payment]: what one more pull, then the best play, earns over taking the payment.
    gain = None
    for pulls in reversed(range(depth + 1)):
        mean = (alpha + np.arange(pulls + 1)[:, None]) / (alpha + beta + pulls)
        if gain is None:  # so far ahead that the rate is taken as known
            gain = (mean - payments) / (1.0 - discount)
        else:
            value = np.maximum(gain, 0.0)
            gain = mean - payments + discount * (value[:-1] + mean * (value[1:] - value[:-1]))
        if pulls <= GITTINS_PULLS:
            table[pulls, : pulls + 1] = [np.interp(0.0, -row, payments) for row in gain]
    return constant(table)


@lru_cache(maxsize=2)
def two_armed_solution(rounds: int, alpha: float, beta: float) -> tuple[float, Any, Any]:
    """The expected wins, and whether the first arm is optimal in each state; symmetry gives the
    second. States with the same pulls form a block, by wins, which begins at `starts[pulls]`.
    """
    import numpy as np

    starts, blocks, size = np.zeros((rounds, rounds), dtype=int), [np.zeros(0, dtype=bool)], 0
    # values[n][i, j]: the wins still to come, given i wins in n pulls and j in the other pulls.
    values = [np.zeros((n + 1, rounds - n + 1)) for n in range(rounds + 1)]
    for t in reversed(range(rounds)):
        first = []  # the same, if the first arm is pulled next
        for n in range(t + 1):
            rate = (alpha + np.arange(n + 1)[:, None]) / (alpha + beta + n)
            first.append(rate * (1.0 + values[n + 1][1:]) + (1.0 - rate) * values[n + 1][:-1])
        values = [np.maximum(first[n], first[t - n].T) for n in range(t + 1)]
        for n in range(t + 1):
            blocks.append((first[n] >= values[n] * (1.0 - 1e-13)).ravel())
            starts[n, t - n], size = size, size + first[n].size
    return float(values[0][0, 0]), constant(starts, int), constant(np.concatenate(blocks), bool)
