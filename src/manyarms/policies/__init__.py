"""The built-in policies, and the family bases for writing new ones."""

from manyarms.policies.epsilon_greedy import EpsilonGreedy
from manyarms.policies.families import IndexPolicy, RandomizedPolicy
from manyarms.policies.kl_ucb import KLUCB
from manyarms.policies.linucb import LinUCB
from manyarms.policies.thompson import Thompson
from manyarms.policies.top_two import TopTwoThompson
from manyarms.policies.ucb1 import UCB1

__all__ = [
    "KLUCB",
    "UCB1",
    "EpsilonGreedy",
    "IndexPolicy",
    "LinUCB",
    "RandomizedPolicy",
    "Thompson",
    "TopTwoThompson",
]
