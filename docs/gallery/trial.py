"""A trial of 148 patients. Where both arms have the rate 0.3, power is the type I error."""

from matplotlib import pyplot

from manyarms import environments, experiments, policies, report


def rejects(run):  # a two-sided z-test at 5%
    (n0, n1), (s0, s1), pooled = run.pulls, run.totals, run.total_reward / 148
    return (s1 * n0 - s0 * n1) ** 2 > 1.96**2 * pooled * (1 - pooled) * 148 * n0 * n1


measures = {"power": rejects, "bias": lambda run: run.totals[0] / max(run.pulls[0], 1) - 0.3}
trials = experiments.grid(lambda p: environments.Bernoulli([0.3, p]), p=[0.3, 0.4, 0.5, 0.6])
designs = [policies.Uniform(), policies.Thompson()]
results = experiments.Study(trials, designs, 148, replications=5000, measures=measures).run()

figure, panels = pyplot.subplots(1, 3, figsize=(12, 4), layout="constrained")
for measure, ax in zip(["power", "bias", "total_reward"], panels, strict=True):
    report.plot_sweep(results, ax, measure=measure).set_xlabel("The treatment's rate")
figure.savefig("trial.png")
print(results["Bernoulli(p=0.3)"].ranked_by("power", lower_is_better=True))
