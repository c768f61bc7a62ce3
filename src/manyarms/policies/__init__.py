"""The built-in policies, and the family bases for writing new ones."""

from manyarms.policies.adversarial import Exp3, Exp3IX, TsallisINF
from manyarms.policies.bayes_optimal import BayesOptimal
from manyarms.policies.bayes_ucb import BayesUCB
from manyarms.policies.epsilon_greedy import EpsilonGreedy
from manyarms.policies.explore_then_commit import ExploreThenCommit
from manyarms.policies.families import IndexPolicy, RandomizedPolicy
from manyarms.policies.fixed_confidence import LUCB, SuccessiveElimination
from manyarms.policies.forgetting import (
    DiscountedThompson,
    DiscountedUCB,
    SlidingWindowThompson,
    SlidingWindowUCB,
)
from manyarms.policies.gaussian_thompson import GaussianThompson
from manyarms.policies.gittins import Gittins
from manyarms.policies.gradient import GradientBandit
from manyarms.policies.greedy import ActionValue, DecayingEpsilonGreedy, LinearEpsilonGreedy
from manyarms.policies.imed import IMED
from manyarms.policies.kl_ucb import KLUCB
from manyarms.policies.linear_thompson import LinearThompson, LogisticThompson
from manyarms.policies.linucb import LinUCB
from manyarms.policies.moss import MOSS
from manyarms.policies.restarting import Restarting
from manyarms.policies.sequential_halving import SequentialHalving
from manyarms.policies.softmax import Softmax
from manyarms.policies.square_cb import SquareCB
from manyarms.policies.thompson import Thompson
from manyarms.policies.top_two import TopTwoThompson
from manyarms.policies.ucb1 import UCB1
from manyarms.policies.uniform import Uniform
from manyarms.policies.variance_ucb import UCBV, UCB1Tuned

__all__ = [
    "IMED",
    "KLUCB",
    "LUCB",
    "MOSS",
    "UCB1",
    "UCBV",
    "ActionValue",
    "BayesOptimal",
    "BayesUCB",
    "DecayingEpsilonGreedy",
    "DiscountedThompson",
    "DiscountedUCB",
    "EpsilonGreedy",
    "Exp3",
    "Exp3IX",
    "ExploreThenCommit",
    "GaussianThompson",
    "Gittins",
    "GradientBandit",
    "IndexPolicy",
    "LinUCB",
    "LinearEpsilonGreedy",
    "LinearThompson",
    "LogisticThompson",
    "RandomizedPolicy",
    "Restarting",
    "SequentialHalving",
    "SlidingWindowThompson",
    "SlidingWindowUCB",
    "Softmax",
    "SquareCB",
    "SuccessiveElimination",
    "Thompson",
    "TopTwoThompson",
    "TsallisINF",
    "UCB1Tuned",
    "Uniform",
]
