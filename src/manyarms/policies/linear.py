"""The bases of the policies that fit linear models."""

import attrs

from manyarms.core import Feedback, Needs, Policy, Step, parameter, positive, state
from manyarms.policies.maths.ridge import Ridge

MAX_MODEL_SIZE = 25_000_000  # models times features squared: about 1 GB in the interpreter


# No slots, so that a policy can pair one with another base.
@attrs.define(slots=False, kw_only=True)
class RidgePolicy(Policy):
    """Fits a separate `Ridge` to each arm. An intercept takes a constant feature."""

    needs = Needs(context=True)
    starts_from_counts = False

    ridge: float = parameter(positive, 1.0)
    models: list[Ridge] = state(list)

    def prepare(self, step: Step) -> None:
        _check_size(self, step.n_arms, step.n_features)

    def reset(self, step: Step) -> None:
        self.models = [Ridge.empty(step.n_features, self.ridge) for _ in range(step.n_arms)]
        super().reset(step)

    def update(self, step: Step, feedback: Feedback) -> None:
        assert feedback.context is not None
        self.models[feedback.arm].update(feedback.context, feedback.reward)

    def predictions(self, step: Step) -> list[float]:
        """Every arm's estimated reward in the current context."""
        assert step.context is not None
        return [model.mean(step.context) for model in self.models]


@attrs.define(slots=False, kw_only=True)
class SharedRidgePolicy(Policy):
    """Fits one `Ridge` to the features of whichever arms were pulled."""

    needs = Needs(arm_features=True)
    starts_from_counts = False

    ridge: float = parameter(positive, 1.0)
    model: Ridge = state(None)

    def prepare(self, step: Step) -> None:
        _check_size(self, 1, step.n_arm_features)

    def reset(self, step: Step) -> None:
        self.model = Ridge.empty(step.n_arm_features, self.ridge)

    def update(self, step: Step, feedback: Feedback) -> None:
        assert feedback.arm_features is not None
        self.model.update(feedback.arm_features, feedback.reward)


def _check_size(policy: Policy, models: int, features: int) -> None:
    if models * features**2 > MAX_MODEL_SIZE:
        raise ValueError(
            f"{type(policy).__name__} needs {models:,} by {features:,} by {features:,} numbers "
            f"(models by features by features), but the limit is {MAX_MODEL_SIZE:,}"
        )
