"""Priors, which are the same for all arms or listed for each."""

import attrs

from manyarms.core import (
    Needs,
    Policy,
    Step,
    check_arm_count,
    number,
    of_arm,
    one_or_per_arm,
    parameter,
)

prior_count = number(1e-6, 1e12)


def check_lengths(policy: Policy, step: Step, *names: str) -> None:
    """Refuse lists that do not have one value for each arm."""
    for name in names:
        check_arm_count(
            f"the {name} of {type(policy).__name__}", getattr(policy, name), step.n_arms
        )


# No slots, so that a policy can pair it with another base.
@attrs.define(slots=False, kw_only=True)
class BetaPrior(Policy):
    """Believes at first that each arm's rate is Beta(`alpha`, `beta`)."""

    needs = Needs(rewards=(0, 1))

    alpha: float | list[float] = parameter(one_or_per_arm(prior_count), 1.0)
    beta: float | list[float] = parameter(one_or_per_arm(prior_count), 1.0)

    def prepare(self, step: Step) -> None:
        check_lengths(self, step, "alpha", "beta")

    def evidence(self, step: Step, arm: int) -> tuple[float, float]:
        """The pulls and the wins that count for an arm."""
        return float(step.pulls[arm]), step.totals[arm]

    def posterior(self, step: Step, arm: int) -> tuple[float, float]:
        """The two parameters of the arm's Beta posterior."""
        pulls, wins = self.evidence(step, arm)
        return of_arm(self.alpha, arm) + wins, of_arm(self.beta, arm) + (pulls - wins)

    def available_posteriors(self, step: Step) -> tuple[list[float], list[float]]:
        """The first parameter of each available arm's posterior, and the second."""
        arms = step.available_arms()
        alphas = [self.posterior(step, arm)[0] for arm in arms]
        return alphas, [self.posterior(step, arm)[1] for arm in arms]
