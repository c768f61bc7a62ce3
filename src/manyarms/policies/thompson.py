"""Thompson sampling for rewards from 0 to 1."""

from random import Random

import attrs

from manyarms.core import Needs, Policy, Step, argmax, variates
from manyarms.core.validation import parameter, positive


@attrs.define
class Thompson(Policy):
    """Draws a rate for each arm from its Beta posterior, and pulls the arm with the highest.

    The prior is Beta(`alpha`, `beta`). A reward between 0 and 1 counts as that share of a win.

    >>> Thompson().select(Step.from_counts(pulls=[50, 50], totals=[5, 45]), Random(0))
    1

    Thompson (1933); Chapelle and Li (2011), An empirical evaluation of Thompson sampling.
    """

    needs = Needs(rewards=(0, 1))
    counts_only = True

    alpha: float = parameter(positive, 1.0)
    beta: float = parameter(positive, 1.0)

    def select(self, step: Step, rng: Random) -> int:
        rates = [
            variates.beta(self.alpha + wins, self.beta + (pulls - wins), rng)
            for pulls, wins in zip(step.pulls, step.totals, strict=True)
        ]
        return argmax(rates, rng)
