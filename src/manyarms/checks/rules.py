"""The rules that a plug-in keeps, and how a check says that one is broken."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum

import attrs


class Rule(StrEnum):
    """What `check_policy` and `check_environment` hold a plug-in to."""

    NO_ERROR = "runs without error"
    VALID_ARMS = "valid arms"
    AVAILABLE_ARMS = "only available arms"
    SAME_SEED = "same seed, same run"
    ONLY_RNG = "randomness follows the seed"
    NO_LEAK = "no state leaking between runs"
    STEP_UNTOUCHED = "Step left untouched"
    SUM_TO_ONE = "probabilities sum to 1"
    MATCH_CHOICES = "probabilities match the choices"
    ASKING_IS_FREE = "asking changes nothing"
    ONE_ARM = "works with one arm"
    NO_FEEDBACK = "works with no feedback yet"
    VALID_REWARDS = "valid rewards"
    VALID_FEATURES = "valid arm features"
    MEAN_AGREES = "rewards agree with mean"
    PROMISES = "promises hold"
    ENGINES_AGREE = "the engines agree"


UNREPEATABLE = (Rule.SAME_SEED, Rule.ONLY_RNG, Rule.NO_LEAK)


class CheckFailed(AssertionError):
    """A plug-in broke one or more rules.

    Attributes:
        rule: The first rule found broken.
        detail: How it was broken.
        broken: Every rule found broken, that one included, and how.
    """

    def __init__(self, rule: Rule, detail: str) -> None:
        super().__init__(rule, detail)
        self.rule, self.detail = rule, detail
        self.broken = {rule: detail}

    def __str__(self) -> str:
        breaches = [f'broke the rule "{rule}": {detail}' for rule, detail in self.broken.items()]
        return "\nand ".join(breaches)


@attrs.define
class Findings:
    """The first breach of each rule, gathered while a check goes on."""

    broken: dict[Rule, CheckFailed] = attrs.Factory(dict)

    def note(self, rule: Rule, detail: str) -> None:
        self.broken.setdefault(rule, CheckFailed(rule, detail))

    @contextmanager
    def noting(self) -> Iterator[None]:
        """A breach ends this block, and not the check."""
        try:
            yield
        except CheckFailed as failure:
            self.broken.setdefault(failure.rule, failure)

    def any_of(self, *rules: Rule) -> bool:
        return any(rule in self.broken for rule in rules)

    def conclude(self) -> None:
        if self.broken:
            first = next(iter(self.broken.values()))
            first.broken = {rule: failure.detail for rule, failure in self.broken.items()}
            raise first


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
