"""Information-directed sampling."""

import attrs

from manyarms.core import Step, one_or_per_arm, parameter
from manyarms.policies.families import RandomizedPolicy
from manyarms.policies.maths.information import best_mixture, regrets_and_gains
from manyarms.policies.priors import BetaPrior, prior_count
from manyarms.policies.scores import by_arm


@attrs.define
class IDS(BetaPrior, RandomizedPolicy):
    """Pulls so as to pay the least squared regret for what it learns about which arm is best.

    >>> step = Step.from_counts(pulls=[1000, 4], totals=[500, 1])
    >>> [round(chance, 2) for chance in IDS().probabilities(step)]
    [0.87, 0.13]

    Russo and Van Roy (2018), Learning to optimize via information-directed sampling; the
    variance-based form, on Beta posteriors, by quadrature.

    Args:
        alpha: The prior's wins: one number, or one for each arm.
        beta: The prior's losses, likewise.
    """

    counts_only = True

    alpha: float | list[float] = parameter(one_or_per_arm(prior_count), 1.0)
    beta: float | list[float] = parameter(one_or_per_arm(prior_count), 1.0)

    def probabilities(self, step: Step) -> list[float]:
        alphas, betas = self.available_posteriors(step)
        regrets, gains = regrets_and_gains(alphas, betas)
        safe, bold, share = best_mixture(regrets, gains)
        arms = range(len(alphas))
        chances = [0.0] * len(arms)
        for chosen, chance in ((safe, 1.0 - share), (bold, share)):
            twins = [a for a in arms if alphas[a] == alphas[chosen] and betas[a] == betas[chosen]]
            for arm in twins:
                chances[arm] += chance / len(twins)
        return by_arm(chances, step)
