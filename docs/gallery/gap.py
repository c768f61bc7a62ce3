"""Regret against the gap between two arms: worst where the gap is neither tiny nor obvious."""

import numpy as np

from manyarms.environments import Bernoulli
from manyarms.experiments import Study, grid
from manyarms.policies import UCB1, EpsilonGreedy, Thompson
from manyarms.report import plot_sweep

problems = grid(lambda gap: Bernoulli([0.5, 0.5 - gap]), gap=np.linspace(0, 0.5, 26))
results = Study(problems, [EpsilonGreedy(), UCB1(), Thompson()], 1000, replications=300).run()

plot_sweep(results, against="gap").figure.savefig("gap.png")
results.to_csv("gap.csv", "summary")
