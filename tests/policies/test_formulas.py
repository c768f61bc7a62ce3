"""In every round, a policy's chances equal its formula, worked out from the whole history."""

from random import Random

import numpy as np
import pytest
from policies.playing import Game, best_of
from scipy import integrate, optimize, special, stats

from manyarms import policies

RATES = (0.3, 0.7, 0.55)
K, ROUNDS = len(RATES), 150


def by_index(index):
    def chances(game):
        samples = [game.rewards(arm) for arm in range(K)]
        return best_of([index(x, len(game.history)) if len(x) else np.inf for x in samples])

    return chances


def means(game):
    return np.array([x.mean() if len(x := game.rewards(arm)) else np.inf for arm in range(K)])


def kl(p, q):
    return special.rel_entr(p, q) + special.rel_entr(1 - p, 1 - q)


def kl_ucb(x, t):
    if len(x) * kl(x.mean(), 1 - 1e-15) < np.log(t) or x.mean() == 1:
        return 1.0
    return optimize.brentq(lambda q: len(x) * kl(x.mean(), q) - np.log(t), x.mean(), 1 - 1e-15)


def ucb1_tuned(x, t):
    bound = x.var() + np.sqrt(2 * np.log(t) / len(x))
    return x.mean() + np.sqrt(np.log(t) / len(x) * min(1 / 4, bound))


def ucb_v(x, t):
    level = 0.7 * np.log(t)
    return x.mean() + np.sqrt(2 * x.var() * level / len(x)) + 3 * level / len(x)


def moss(x, t):
    return x.mean() + np.sqrt(max(np.log(ROUNDS / (K * len(x))), 0) / len(x))


def imed(game):
    best = max(means(game)[np.isfinite(means(game))], default=0)
    samples, found = [game.rewards(arm) for arm in range(K)], game.policy.indices(game.step)
    scores = [len(x) * kl(x.mean(), best) + np.log(len(x)) if len(x) else -np.inf for x in samples]
    assert found == pytest.approx(np.negative(scores))
    # Different counts can tie on paper, as kl(0, 2/3) and ln 3 do, and rounding then decides.
    return np.equal(found, max(found)) / found.count(max(found))


def posteriors(game, weights=1.0):
    arms = np.array([feedback.arm for feedback in game.history])
    rewards = np.array([feedback.reward for feedback in game.history])
    wins = np.array([np.sum(weights * rewards * (arms == arm)) for arm in range(K)])
    return wins, np.array([np.sum(weights * (arms == arm)) for arm in range(K)])


def bayes_ucb(game):
    wins, pulls = posteriors(game)
    level = 1 - 1 / max(len(game.history) + 1, 2)
    return best_of(stats.beta.ppf(level, 2 + wins, 0.5 + pulls - wins))


def p_best(distribution, grid):
    below = distribution.cdf(grid[:, None])
    others = np.array([np.delete(below, arm, axis=1).prod(axis=1) for arm in range(K)])
    return integrate.simpson(distribution.pdf(grid[:, None]).T * others, x=grid)


def thompson(game, weights=1.0):
    wins, pulls = posteriors(game, weights)
    return p_best(stats.beta(3 + wins, 4 + pulls - wins), np.linspace(0, 1, 601))


def top_two(game):
    wins, pulls = posteriors(game)
    n, leads = pulls + 7, thompson(game)
    rates, chances = (wins + 3) / n, 0.3 * leads
    for i in range(K):
        pooled = (n[i] * rates[i] + n * rates) / (n[i] + n)
        costs = (n[i] * kl(rates[i], pooled) + n * kl(rates, pooled)) * (rates < rates[i])
        costs[i] = np.inf
        chances += 0.7 * leads[i] * best_of(-costs)
    return chances


def normal_p_best(centres, stds):
    grid = np.linspace(min(centres - 7 * stds), max(centres + 7 * stds), 1201)
    return p_best(stats.norm(centres, stds), grid)


def gaussian_thompson(std):
    def chances(game):
        samples = [game.rewards(arm) for arm in range(K)]
        n = np.array([len(x) for x in samples])
        if not n.all():
            return best_of(means(game))
        squares = n * [x.var() for x in samples]
        own = (squares + np.ptp(means(game)) ** 2) / n
        variance = std**2 if std else np.maximum(own, squares.sum() / max(n.sum() - K, 1))
        return normal_p_best(means(game), np.sqrt(variance / n) + 1e-9)

    return chances


def ages(game):
    return np.arange(len(game.history))[::-1]


def forgetful_ucb(game, weights, padding):
    wins, pulls = posteriors(game, weights)
    if not pulls.all():
        return best_of(pulls == 0)
    return best_of(wins / pulls + padding * np.sqrt(0.6 * np.log(pulls.sum()) / pulls))


def greedy(epsilon, values):
    return epsilon / K + (1 - epsilon) * best_of(values)


def recency_weighted(x, initial, step_size):
    weights = step_size * (1 - step_size) ** np.arange(len(x))[::-1]
    return (1 - step_size) ** len(x) * initial + weights @ x


def softmax(game):
    values = means(game)
    return best_of(values) if np.isinf(values).any() else special.softmax(values / 0.2)


def explore_then_commit(game):
    pulls = posteriors(game)[1]
    if pulls.min() < 8:
        return best_of(-pulls)
    if len(game.history) > 8 * K:
        return np.eye(K)[game.history[8 * K].arm]
    return best_of(means(game))


def gradient(game):
    preferences, rewards = np.zeros(K), [feedback.reward for feedback in game.history]
    for t, feedback in enumerate(game.history):
        advantage = feedback.reward - np.mean(rewards[: max(t, 1)])
        preferences += 0.3 * advantage * (np.eye(K)[feedback.arm] - special.softmax(preferences))
    return special.softmax(preferences)


def summed(game, estimate):
    totals = np.zeros(K)
    for feedback in game.history:
        totals[feedback.arm] += estimate(feedback)
    return totals


def exp3(game):
    weights = np.exp(0.2 / K * summed(game, lambda f: f.reward / f.probability))
    return 0.8 * weights / weights.sum() + 0.2 / K


def exp3_ix(game):
    def eta(t):
        return np.sqrt(np.log(K) / (K * t))

    losses = summed(game, lambda f: (1 - f.reward) / (f.probability + eta(f.t + 1) / 2))
    return special.softmax(-eta(len(game.history) + 1) * losses)


def tsallis(game):
    losses = summed(game, lambda f: (1 - f.reward) / f.probability)
    eta = 2 / np.sqrt(len(game.history) + 1)

    def weights(x):
        return 4 / (eta * (losses - x)) ** 2

    return weights(optimize.brentq(lambda x: weights(x).sum() - 1, -1e6, losses.min() - 1e-6))


def lucb(game):
    pulls = posteriors(game)[1]
    if not pulls.all():
        return best_of(-pulls)
    leads = best_of(means(game))
    if len(game.history) % 2 == 0:
        return leads
    upper = means(game) + np.sqrt(np.log(4 * K * pulls**2 / 0.1) / (2 * pulls))
    return leads @ [best_of(np.where(np.arange(K) == arm, -np.inf, upper)) for arm in range(K)]


def regressions(game):
    """Each arm's prediction and standard error, from the normal equations."""
    x, found = np.array(game.step.context), []
    for arm in range(K):
        rows = np.array([f.context for f in game.history if f.arm == arm]).reshape(-1, len(x))
        gram = 2 * np.eye(len(x)) + rows.T @ rows
        weights = np.linalg.solve(gram, rows.T @ game.rewards(arm))
        found.append((weights @ x, np.sqrt(x @ np.linalg.solve(gram, x))))
    return np.array(found).T


def square_cb(game):
    values = regressions(game)[0]
    chances = np.tile(1 / (K + 3 * np.sqrt(K * len(game.history)) * (max(values) - values)), (K, 1))
    np.fill_diagonal(chances, 0)
    np.fill_diagonal(chances, 1 - chances.sum(axis=1))
    return best_of(values) @ chances


PRIOR = {"alpha": 3, "beta": 4}
CASES = [
    (policies.Uniform(), lambda game: np.full(K, 1 / K)),
    (
        policies.DecayingEpsilonGreedy(4),
        lambda game: greedy(min(1, 4 * K / (len(game.history) + 1)), means(game)),
    ),
    (
        policies.ActionValue(0.2, initial=0.1),
        lambda game: greedy(0.2, np.nan_to_num(means(game), posinf=0.1)),
    ),
    (
        policies.ActionValue(0, initial=5, step_size=0.1),
        lambda game: best_of([recency_weighted(game.rewards(a), 5, 0.1) for a in range(K)]),
    ),
    (policies.ExploreThenCommit(8), explore_then_commit),
    (policies.Softmax(0.2), softmax),
    (policies.GradientBandit(0.3), gradient),
    (policies.UCB1Tuned(), by_index(ucb1_tuned)),
    (policies.UCBV(0.7), by_index(ucb_v)),
    (policies.MOSS(), by_index(moss)),
    (policies.KLUCB(), by_index(kl_ucb)),
    (policies.BayesUCB(2, 0.5), bayes_ucb),
    (policies.IMED(), imed),
    (policies.Thompson(**PRIOR), thompson),
    (policies.TopTwoThompson(0.3, **PRIOR), top_two),
    (policies.GaussianThompson(0.7), gaussian_thompson(0.7)),
    (policies.GaussianThompson(), gaussian_thompson(None)),
    (policies.Exp3(0.2), exp3),
    (policies.Exp3IX(), exp3_ix),
    (policies.TsallisINF(), tsallis),
    (policies.SlidingWindowUCB(20), lambda game: forgetful_ucb(game, ages(game) < 20, 1)),
    (policies.DiscountedUCB(0.9), lambda game: forgetful_ucb(game, 0.9 ** ages(game), 2)),
    (policies.SlidingWindowThompson(20, **PRIOR), lambda game: thompson(game, ages(game) < 20)),
    (policies.DiscountedThompson(0.9, **PRIOR), lambda game: thompson(game, 0.9 ** ages(game))),
    (policies.LUCB(0.1), lucb),
    (policies.LinUCB(0.5, ridge=2), lambda game: best_of([1, 0.5] @ regressions(game))),
    (policies.LinearEpsilonGreedy(0.2, ridge=2), lambda game: greedy(0.2, regressions(game)[0])),
    (
        policies.LinearThompson(0.5, ridge=2),
        lambda game: normal_p_best(*regressions(game) * [[1], [0.5]]),
    ),
    (policies.SquareCB(3, ridge=2), square_cb),
]


@pytest.mark.parametrize(("policy", "formula"), CASES, ids=[repr(case[0]) for case in CASES])
@pytest.mark.parametrize("shares", [False, True], ids=["wins", "shares of a win"])
def test_chances_follow_the_formula(policy, formula, shares):
    world = Random(1)
    game = Game(policy, [0] * K, rounds=ROUNDS, n_features=4 * policy.needs.context)
    for _ in range(ROUNDS):
        if policy.needs.context:
            game.step.context = tuple(world.gauss() for _ in range(4))
        chances = game.chances()
        assert chances == pytest.approx(formula(game), abs=1e-6)
        arm = game.select()
        assert chances[arm] > 0
        rate = RATES[arm]
        reward = world.betavariate(rate, 1 - rate) if shares else float(world.random() < rate)
        game.tell(arm, 0.01 + 0.98 * reward if shares else reward, chances[arm])


def test_variance_bounds_narrow_for_a_steady_arm():
    game = Game(policies.UCB1Tuned(), [0])
    for reward in [0.4, 0.6] * 2000:
        game.tell(0, reward)
    assert game.policy.index(game.step, 0) == pytest.approx(ucb1_tuned(game.rewards(0), 4000))
    assert game.policy.index(game.step, 0) < 0.5 + np.sqrt(np.log(4000) / 4000 / 4)
