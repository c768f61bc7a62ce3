"""A policy that serves real traffic, and its storage."""

from manyarms.live.learner import Learner

__all__ = ["Learner"]
