"""The exact rule, typed out with nothing from the package."""

import random


def literal_epsilon_greedy(rates, rounds, epsilon, seed):
    rng = random.Random(seed)
    pulls = [0] * len(rates)
    wins = [0] * len(rates)
    for _ in range(rounds):
        if rng.random() < epsilon:
            arm = rng.randrange(len(rates))
        elif 0 in pulls:
            arm = pulls.index(0)
        else:
            arm = max(range(len(rates)), key=lambda a: wins[a] / pulls[a])
        if rng.random() < rates[arm]:
            wins[arm] += 1
        pulls[arm] += 1
    return sum(wins), pulls
