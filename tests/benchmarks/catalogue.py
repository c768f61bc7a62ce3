"""Every policy on both engines, beside its namesakes in river and PyMAB.

Needs `pip install river pymab`. With the argument `width`, it times feedback and horizons instead.
"""

import inspect
import sys
from random import Random

from timing import bernoulli, header, per_round, row, seconds

from manyarms import GeometricDelay, policies
from manyarms.environments import Budgeted, Linear, Logistic, SharedLinear

ARMS, FEATURES, ROUNDS = 10, 10, 10_000
HEADLINE = ("EpsilonGreedy", "UCB1", "Thompson")
RIVER = {
    "BayesUCB": ("BayesUCB", {}),
    "DecayingEpsilonGreedy": ("EpsilonGreedy", {"epsilon": 1.0, "decay": 0.001}),
    "EpsilonGreedy": ("EpsilonGreedy", {"epsilon": 0.1}),
    "Exp3": ("Exp3", {"gamma": 0.1}),
    "LinUCB": ("LinUCBDisjoint", {}),
    "Thompson": ("ThompsonSampling", {}),
    "UCB1": ("UCB", {"delta": 1.0}),
    "Uniform": ("RandomPolicy", {}),
}
PYMAB = {
    "ActionValue": "EpsilonGreedyPolicy",
    "BayesUCB": "BernoulliBayesianUCBPolicy",
    "DecayingEpsilonGreedy": "DecayingEpsilonGreedyPolicy",
    "DiscountedThompson": "DiscountedBernoulliThompsonSamplingPolicy",
    "DiscountedUCB": "DiscountedUCBPolicy",
    "EpsilonGreedy": "EpsilonGreedyPolicy",
    "Exp3": "EXP3Policy",
    "GaussianThompson": "GaussianThompsonSamplingPolicy",
    "GradientBandit": "GradientBanditPolicy",
    "KLUCB": "KLUCBPolicy",
    "LinUCB": "LinUCBPolicy",
    "LinearEpsilonGreedy": "LinearEpsilonGreedyPolicy",
    "LinearThompson": "LinearThompsonSamplingPolicy",
    "MOSS": "MOSSPolicy",
    "Restarting": "CUSUMUCBPolicy",
    "SlidingWindowThompson": "SlidingWindowBernoulliThompsonSamplingPolicy",
    "SlidingWindowUCB": "SlidingWindowUCBPolicy",
    "Softmax": "SoftmaxPolicy",
    "SuccessiveElimination": "SuccessiveEliminationPolicy",
    "Thompson": "BernoulliThompsonSamplingPolicy",
    "UCB1": "UCBPolicy",
    "Uniform": "RandomPolicy",
}


def problems():
    """Each built-in, with an environment and a horizon that it plays to the end."""
    for name in sorted(policies.__all__):
        cls = getattr(policies, name)
        if inspect.isabstract(cls):
            continue
        policy = cls(policies.UCB1()) if name == "Restarting" else cls()
        environment, rounds = bernoulli(ARMS), ROUNDS
        if policy.needs.context:
            environment = (Logistic if name == "LogisticThompson" else Linear)(ARMS, FEATURES)
        elif policy.needs.arm_features:
            environment = SharedLinear(ARMS, FEATURES)
        elif policy.needs.observation:
            environment = Budgeted(environment.rates, costs=1.0, budget=10**9)
        elif name == "BayesOptimal":
            environment, rounds = bernoulli(2), 60
        elif name in ("LUCB", "SuccessiveElimination", "TrackAndStop"):
            environment = bernoulli(ARMS, (0.5, 0.5))
        yield name, policy, environment, rounds


def river_time(name, environment):
    from river import bandit

    if name not in RIVER:
        return None
    arms, rng, rounds = list(range(environment.n_arms)), Random(0), 2000

    def play():
        policy = getattr(bandit, RIVER[name][0])(**RIVER[name][1], seed=0)
        environment.reset(rng)
        for t in range(rounds):
            if environment.n_features:
                environment.advance(t, rng)
                context = dict(enumerate(environment.context()))
                arm = policy.pull(arms, context=context)
                policy.update(arm, context, environment.pull(arm, rng))
            else:
                arm = policy.pull(arms)
                policy.update(arm, environment.pull(arm, rng))

    return seconds(play, repeats=2) / rounds * 1e9


def pymab_time(name, environment):
    import numpy as np
    import pymab

    if name not in PYMAB:
        return None
    options = {"n_arms": environment.n_arms} | ({"horizon": ROUNDS} if name == "MOSS" else {})
    if environment.n_features:
        options["n_features"] = FEATURES
        theta = np.random.default_rng(0).normal(size=(ARMS, FEATURES)) / FEATURES**0.5
        contexts = pymab.GaussianContextProvider(n_arms=ARMS, n_features=FEATURES)
        world = pymab.LinearContextualEnvironment(theta, contexts, pymab.GaussianReward(0.1))
    else:
        world = pymab.BanditEnvironment(np.array(environment.rates), pymab.BernoulliReward())
    experiment = pymab.Experiment(
        environment=world,
        policies={name: getattr(pymab.policies, PYMAB[name])(**options)},
        config=pymab.ExperimentConfig(horizon=ROUNDS, n_replicates=2, seed=0),
    )
    return seconds(experiment.run, repeats=2) / (2 * ROUNDS) * 1e9


def peers(only=None):
    header("Policy", "Arms", "Compiled", "Interpreted", "river", "PyMAB", "Lead over the quicker")
    for name, policy, usual, rounds in problems():
        sizes = [bernoulli(3), usual, bernoulli(50)] if name in HEADLINE else [usual]
        for environment in sizes if only is None else [usual] * (name in only):
            compiled = per_round(environment, policy, rounds, target=0.15)
            interpreted = per_round(environment, policy, rounds, "python", target=0.04)
            theirs = [river_time(name, environment), pymab_time(name, environment)]
            lead = min(filter(None, theirs), default=None)
            cells = [*theirs, lead and f"{lead / compiled:,.0f}x"]
            row(name, environment.n_arms, compiled, interpreted, *(cell or "" for cell in cells))


def width():
    header("Policy", "Immediate", "Batches of 100", "Random delay, mean 100", "A million rounds")
    for name, policy, environment, rounds in problems():
        if rounds == ROUNDS:
            settings = [{}, {"batch": 100}, {"delay": GeometricDelay(100)}, {"rounds": 10**6}]
            row(name, *(per_round(environment, policy, target=0.1, **each) for each in settings))


if __name__ == "__main__":
    width() if sys.argv[1:] == ["width"] else peers()
