"""A river policy, a MABWiser policy and a Gymnasium environment in one comparison."""

import math

import attrs
import gymnasium
from mabwiser.mab import MAB, LearningPolicy
from river import bandit

from manyarms import Environment, Policy, argmax, compare, state
from manyarms.policies import Uniform


@attrs.define
class River(Policy):
    policy: bandit.base.Policy
    model: bandit.base.Policy = state(None)

    def reset(self, step):
        self.model = self.policy.clone()

    def select(self, step, rng):
        arms = step.available_arms()
        rng.shuffle(arms)  # river gives a tie to the first arm listed
        return self.model.pull(arms)

    def update(self, step, feedback):
        self.model.update(feedback.arm, feedback.reward)


@attrs.define
class Wiser(Policy):
    policy: tuple  # one of MABWiser's LearningPolicy
    model: MAB = state(None)

    def reset(self, step):
        self.model = MAB(list(range(step.n_arms)), self.policy)
        self.model.fit([], [])

    def select(self, step, rng):
        scores = self.model.predict_expectations()
        return argmax([scores[a] if step.available[a] else -math.inf for a in scores], rng)

    def update(self, step, feedback):
        self.model.partial_fit([feedback.arm], [feedback.reward])


@attrs.define
class Gym(Environment):
    env: gymnasium.Env
    over: bool = state(False)

    @property
    def n_arms(self):
        return int(self.env.action_space.n)

    def reset(self, rng):
        self.env.reset(seed=rng.getrandbits(32))
        self.over = False

    def pull(self, arm, rng):
        _, reward, terminated, truncated, _ = self.env.step(arm)
        self.over = terminated or truncated
        return reward

    def exhausted(self):
        return self.over


if __name__ == "__main__":
    testbed = Gym(gymnasium.make("river_bandits/KArmedTestbed-v0"))
    policies = {
        "river": River(bandit.EpsilonGreedy(epsilon=0.1)),
        "MABWiser": Wiser(LearningPolicy.EpsilonGreedy(epsilon=0.1)),
        "uniform": Uniform(),
    }
    print(compare(testbed, policies, rounds=200, replications=30, engine="python"))
