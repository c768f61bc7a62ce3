"""What a study costs beyond its rounds: replications, checkpoints and the user's own measures."""

from timing import bernoulli, header, per_round, row, seconds

from manyarms import compare
from manyarms.policies import EpsilonGreedy, Thompson


def rejects(run):
    (n0, n1), (s0, s1), pooled = run.pulls, run.totals, run.total_reward / run.rounds
    return (s1 * n0 - s0 * n1) ** 2 > 1.96**2 * pooled * (1 - pooled) * run.rounds * n0 * n1


def main():
    header("Epsilon-greedy, 10 arms", "Checkpoints", "ns a replication")
    for rounds, checkpoints in (1, 1), (100, 1), (100, 20), (200, 1), (200, 20):
        cost = per_round(bernoulli(10), EpsilonGreedy(), rounds, checkpoints=checkpoints)
        row(f"{rounds} rounds", checkpoints, cost * rounds)

    header("Thompson, 2 arms, 148 rounds", "ns a replication")
    trial = {"power": rejects, "bias": lambda run: run.totals[0] / max(run.pulls[0], 1) - 0.3}
    for name, measures in ("No measures", None), ("Power and bias", trial):
        row(name, 148 * per_round(bernoulli(2, (0.3, 0.5)), Thompson(), 148, measures=measures))

    def smallest():
        compare(bernoulli(10), [EpsilonGreedy()], 1, 1, workers=1, engine="compiled")

    header("The smallest compiled study", "ms")
    row("1 round, 1 replication", 1000 * seconds(smallest, repeats=20))


if __name__ == "__main__":
    main()
