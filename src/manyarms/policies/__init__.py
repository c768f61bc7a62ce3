"""The built-in policies, and the family bases for writing new ones."""

from manyarms.policies.epsilon_greedy import EpsilonGreedy
from manyarms.policies.families import IndexPolicy, RandomizedPolicy
from manyarms.policies.thompson import Thompson
from manyarms.policies.ucb1 import UCB1

__all__ = ["UCB1", "EpsilonGreedy", "IndexPolicy", "RandomizedPolicy", "Thompson"]
