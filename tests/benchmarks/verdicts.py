"""How often `analyze` names a false winner, how soon a true one, and how its intervals cover.

python tests/benchmarks/verdicts.py [false|soon|cover|plan] [tests] [words of a setting's name]
"""

import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parent.parent))
import signups

from manyarms.abtest import analyze, plan

# Variants, visitors a day, and the planned size.
SIZES = [(2, 1000, 19_000), (4, 2000, 58_000), (10, 5000, 205_000)]


def false(tests, words=""):
    print("| Equal variants | Tests that ever name a winner |\n|---|---|")
    for name, setting in signups.SETTINGS.items():
        if words in name:
            print(f"| {name} | {signups.false_winners(setting, tests):.1%} |", flush=True)
    if words in "Planned":
        for swing in 0, 0.1, 0.3:
            for n_arms, per_day, planned in SIZES[:2]:
                options = {"n_arms": n_arms, "days": 40, "planned_visitors": planned}
                share = signups.false_winners(
                    lambda rng: signups.noisy_days(rng, swing, per_day, **options),  # noqa: B023
                    tests,
                )
                name = f"Planned, {n_arms} variants, daily noise of {swing:.0%}"
                print(f"| {name} | {share:.1%} |", flush=True)


def soon(tests):
    print("| Thousands of visitors | 2 variants | 4 | 10 |\n|---|---|---|---|")
    for name, planned, options in [
        ("No plan, by day", False, {}),
        ("No plan, by day, the control is best", False, {"best": 0}),
        ("No plan, totals", False, {"as_totals": True}),
        ("Planned, by day", True, {}),
        ("Planned, by day, the control is best", True, {"best": 0}),
    ]:
        cells = []
        for n_arms, per_day, size in SIZES:
            size = size if planned else None
            needed = signups.visitors_needed(n_arms, per_day, tests, planned=size, **options)
            cells.append(f"{np.quantile(needed, 0.8, method='inverted_cdf') / 1000:.0f}")
            cells[-1] += f" ({np.isfinite(needed).mean():.0%} by {size // 1000})" if size else ""
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def cover(tests):
    """At the end of a planned test, where intervals are narrowest. B's buyers spend 20% more."""
    print("| Visitors | Sigma | Absolute lift covered | Relative |\n|---|---|---|---|")
    rng = np.random.default_rng(0)
    for visitors in (1000, 1000), (10_000, 10_000), (9000, 1000), (1000, 9000):
        for sigma in 1.0, 2.0:
            gap, covered = 0.2 * 0.05 * np.exp(sigma**2 / 2), []
            for _ in range(tests):
                n = np.array(visitors)
                sums, squares = signups.spending(rng, n, sigma=sigma, spend=np.array([1, 1.2]))
                sd = np.sqrt((squares - sums**2 / n) / (n - 1))
                table = dict(zip("AB", zip(visitors, sums / n, sd, strict=True), strict=True))
                arm = analyze(table, planned_visitors=sum(visitors))["B"]
                pairs = (arm.absolute_lift, gap), (arm.lift, 0.2)
                covered.append([found.low <= true <= found.high for found, true in pairs])
            shares = " | ".join(f"{share:.1%}" for share in np.mean(covered, axis=0))
            print(f"| {visitors[0]:,} and {visitors[1]:,} | {sigma:g} | {shares} |", flush=True)


def guide(_):
    """The time of `plan` on the guide's example, and its advice from seed to seed."""
    options = {"baseline": 0.04, "lift": 0.25, "variants": 3, "visitors_per_day": 2000, "days": 28}
    typed = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    for _ in range(4):
        start = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "manyarms", "plan", *typed], capture_output=True, check=True
        )
        print(f"{time.perf_counter() - start:.2f} s")
    print(Counter(plan(**options, seed=seed).recommended for seed in range(10)))


if __name__ == "__main__":
    tables = {"false": false, "soon": soon, "cover": cover, "plan": guide}
    for table in [tables[sys.argv[1]]] if sys.argv[1:] else tables.values():
        table(int(sys.argv[2]) if sys.argv[2:] else 1000, *sys.argv[3:])
