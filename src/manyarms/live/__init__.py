"""A policy that serves real traffic, and its storage."""

from manyarms.live.guards import BURN_IN, Guards
from manyarms.live.learner import Learner

__all__ = ["BURN_IN", "Guards", "Learner"]
