"""A ranked list that is read from the top."""

from collections.abc import Sequence
from random import Random

import attrs

from manyarms.core import state
from manyarms.environments.bernoulli import Bernoulli


@attrs.define
class Cascade(Bernoulli):
    """A visitor reads a slate from the top, and leaves after the first click. Play it with `slate`.

    Only the places examined give feedback: 0 for each arm passed over, and 1 for the one clicked.
    Regret is the chance of a click that the best slate would have added.

    >>> Cascade([0.5, 0.5, 0.1]).slate_mean([0.5, 0.5])
    0.75

    Kveton, Szepesvári, Wen and Ashkan (2015), Cascading bandits: learning to rank in the cascade
    model.

    Attributes:
        rates: Each arm's chance of a click, once it is examined.
    """

    stationary = True

    _clicked: bool = state(False)

    def pull(self, arm: int, rng: Random) -> float:
        reward = super().pull(arm, rng)
        self._clicked = reward > 0.0
        return reward

    def examines_next(self) -> bool:
        return not self._clicked

    def slate_mean(self, means: Sequence[float]) -> float:
        click = 0.0
        for mean in means:
            click += (1.0 - click) * mean
        return click
