"""The built-in policies, and the family bases for writing new ones."""

from typing import TYPE_CHECKING

from manyarms.core import lazy_exports

if TYPE_CHECKING:
    from manyarms.policies.adversarial import Exp3 as Exp3
    from manyarms.policies.adversarial import Exp3IX as Exp3IX
    from manyarms.policies.adversarial import TsallisINF as TsallisINF
    from manyarms.policies.bayes_optimal import BayesOptimal as BayesOptimal
    from manyarms.policies.bayes_ucb import BayesUCB as BayesUCB
    from manyarms.policies.budgeted_ucb import BudgetedUCB as BudgetedUCB
    from manyarms.policies.epsilon_greedy import EpsilonGreedy as EpsilonGreedy
    from manyarms.policies.explore_then_commit import ExploreThenCommit as ExploreThenCommit
    from manyarms.policies.families import IndexPolicy as IndexPolicy
    from manyarms.policies.families import RandomizedPolicy as RandomizedPolicy
    from manyarms.policies.fixed_confidence import LUCB as LUCB
    from manyarms.policies.fixed_confidence import SuccessiveElimination as SuccessiveElimination
    from manyarms.policies.forgetting import DiscountedThompson as DiscountedThompson
    from manyarms.policies.forgetting import DiscountedUCB as DiscountedUCB
    from manyarms.policies.forgetting import SlidingWindowThompson as SlidingWindowThompson
    from manyarms.policies.forgetting import SlidingWindowUCB as SlidingWindowUCB
    from manyarms.policies.gaussian_thompson import GaussianThompson as GaussianThompson
    from manyarms.policies.gittins import Gittins as Gittins
    from manyarms.policies.gradient import GradientBandit as GradientBandit
    from manyarms.policies.greedy_variants import ActionValue as ActionValue
    from manyarms.policies.greedy_variants import DecayingEpsilonGreedy as DecayingEpsilonGreedy
    from manyarms.policies.greedy_variants import LinearEpsilonGreedy as LinearEpsilonGreedy
    from manyarms.policies.ids import IDS as IDS
    from manyarms.policies.imed import IMED as IMED
    from manyarms.policies.kl_ucb import KLUCB as KLUCB
    from manyarms.policies.linear_thompson import LinearThompson as LinearThompson
    from manyarms.policies.linear_thompson import LogisticThompson as LogisticThompson
    from manyarms.policies.linear_thompson import SharedLinearThompson as SharedLinearThompson
    from manyarms.policies.linucb import LinUCB as LinUCB
    from manyarms.policies.linucb import SharedLinUCB as SharedLinUCB
    from manyarms.policies.moss import MOSS as MOSS
    from manyarms.policies.restarting import Restarting as Restarting
    from manyarms.policies.sequential_halving import SequentialHalving as SequentialHalving
    from manyarms.policies.softmax import Softmax as Softmax
    from manyarms.policies.square_cb import SquareCB as SquareCB
    from manyarms.policies.thompson import Thompson as Thompson
    from manyarms.policies.top_two import TopTwoGaussianThompson as TopTwoGaussianThompson
    from manyarms.policies.top_two import TopTwoThompson as TopTwoThompson
    from manyarms.policies.track_and_stop import TrackAndStop as TrackAndStop
    from manyarms.policies.ucb1 import UCB1 as UCB1
    from manyarms.policies.uniform import Uniform as Uniform
    from manyarms.policies.variance_ucb import UCBV as UCBV
    from manyarms.policies.variance_ucb import UCB1Tuned as UCB1Tuned
else:
    __getattr__, __dir__, __all__ = lazy_exports(__name__)
