"""From a user's tables to advice, and from advice to live traffic."""

from manyarms.abtest.learner import Learner

__all__ = ["Learner"]
