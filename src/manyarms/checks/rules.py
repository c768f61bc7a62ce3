"""The rules that a plug-in keeps, and how a check says that one is broken."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum


class Rule(StrEnum):
    """What `check_policy` and `check_environment` hold a plug-in to."""

    NO_ERROR = "runs without error"
    VALID_ARMS = "valid arms"
    SAME_SEED = "same seed, same run"
    ONLY_RNG = "no randomness but rng"
    NO_LEAK = "no state leaking between runs"
    STEP_UNTOUCHED = "Step left untouched"
    SUM_TO_ONE = "probabilities sum to 1"
    MATCH_CHOICES = "probabilities match the choices"
    ASKING_IS_FREE = "asking changes nothing"
    ONE_ARM = "works with one arm"
    NO_FEEDBACK = "works with no feedback yet"
    VALID_REWARDS = "valid rewards"
    MEAN_AGREES = "rewards agree with mean"
    PROMISES = "promises hold"
    ENGINES_AGREE = "the engines agree"


class CheckFailed(AssertionError):
    """A plug-in broke `rule`, in the way that `detail` tells."""

    def __init__(self, rule: Rule, detail: str) -> None:
        super().__init__(rule, detail)
        self.rule, self.detail = rule, detail

    def __str__(self) -> str:
        return f'broke the rule "{self.rule}": {self.detail}'


@contextmanager
def blame(rule: Rule, plugin: object, advice: str = "") -> Iterator[None]:
    """Count any exception from the plug-in as a breach of `rule`."""
    try:
        yield
    except CheckFailed:
        raise
    except Exception as error:
        detail = f"{type(plugin).__name__} failed with {type(error).__name__}: {error}"
        raise CheckFailed(rule, f"{detail}. {advice}" if advice else detail) from error
