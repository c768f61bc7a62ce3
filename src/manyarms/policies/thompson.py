"""Thompson sampling for rewards from 0 to 1."""

from abc import abstractmethod
from collections.abc import Sequence
from random import Random

import attrs

from manyarms.core import Needs, Policy, Step, argmax, variates
from manyarms.core.validation import number, parameter
from manyarms.policies.posterior import beta_p_best

prior_count = number(1e-6, 1e12)


@attrs.define(kw_only=True)
class BetaSampler(Policy):
    """Thompson sampling on whatever `evidence` is kept, from a Beta(`alpha`, `beta`) prior."""

    needs = Needs(rewards=(0, 1))

    alpha: float = parameter(prior_count, 1.0)
    beta: float = parameter(prior_count, 1.0)

    @abstractmethod
    def evidence(self, step: Step) -> tuple[Sequence[float], Sequence[float]]:
        """Each arm's pulls and wins."""

    def select(self, step: Step, rng: Random) -> int:
        pulls, wins = self.evidence(step)
        rates = [
            variates.beta(self.alpha + wins[arm], self.beta + (pulls[arm] - wins[arm]), rng)
            for arm in range(step.n_arms)
        ]
        return argmax(rates, rng)

    def probabilities(self, step: Step) -> list[float]:
        pulls, wins = self.evidence(step)
        return beta_p_best(
            [self.alpha + won for won in wins],
            [self.beta + (pulls[arm] - wins[arm]) for arm in range(step.n_arms)],
        )


@attrs.define
class Thompson(BetaSampler):
    """Draws a rate for each arm from its Beta posterior, and pulls the arm with the highest.

    The prior is Beta(`alpha`, `beta`). A reward between 0 and 1 counts as that share of a win.

    >>> step = Step.from_counts(pulls=[50, 50], totals=[20, 25])
    >>> [round(chance, 3) for chance in Thompson().probabilities(step)]
    [0.16, 0.84]

    Thompson (1933); Chapelle and Li (2011), An empirical evaluation of Thompson sampling.
    """

    counts_only = True

    alpha: float = parameter(prior_count, 1.0)
    beta: float = parameter(prior_count, 1.0)

    def evidence(self, step: Step) -> tuple[list[int], list[float]]:
        return step.pulls, step.totals
