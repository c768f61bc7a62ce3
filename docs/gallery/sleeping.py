"""Nine arms, each of which is available in only half of the rounds."""

from manyarms import compare
from manyarms.environments import Sleeping
from manyarms.policies import UCB1, EpsilonGreedy, Thompson
from manyarms.report import plot_regret

arms = Sleeping([0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9], awake=0.5)
comparison = compare(arms, [EpsilonGreedy(), UCB1(), Thompson()], 2000, replications=300)

print(comparison)
plot_regret(comparison, quantiles=(0.05, 0.95)).figure.savefig("sleeping.png")
