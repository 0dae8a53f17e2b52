"""Do fitted agents tag as people do?

python simulations/likeness.py DATA [FIGURE]

Agents are fitted to all the data, and to its earlier half alone. The second kind then lives through
the whole schedule, and only the later half is compared. Last, the first simulation is fitted in its
turn. A band is the range over replications.
"""

import sys

import numpy as np
from matplotlib.figure import Figure

import actr_tags as at

REPLICATIONS = 5


def replicate(taggers: at.FittedTaggers, real: at.Posts) -> list[at.Posts]:
    return [at.simulate(taggers, like=real, seed=1, replication=n) for n in range(REPLICATIONS)]


def compare(title: str, real: at.Posts, runs: list[at.Posts], since: float) -> None:
    truth, *made = (at.summarize(posts, posts.time >= since) for posts in (real, *runs))
    print(f"\n| {title} | Real | Simulated | Error |\n|---|---|---|---|")
    for name, value in truth.items():
        values = np.array([run[name] for run in made])
        errors = values / (value or np.nan) - 1
        band = f"{errors.mean():+.0%} ({errors.min():+.0%} to {errors.max():+.0%})"
        print(f"| {name} | {value:.5g} | {values.mean():.5g} | {band} |", flush=True)


def recover(taggers: at.FittedTaggers, simulated: at.Posts) -> None:
    """The file of a simulation has its tied posts in the order in which they happened."""
    again = at.fit_taggers(simulated, ties="file", calibrate=False).estimates
    print("\n| Parameter | Made with | Recovered | 95% interval |\n|---|---|---|---|")
    for name, made in taggers.estimates.items():
        if found := again.get(name):
            interval = f"{found.low:.3g} to {found.high:.3g}"
            print(f"| {name} | {made.value:.3g} | {found.value:.3g} | {interval} |")


def draw_recency(real: at.Posts, runs: list[at.Posts], path: str) -> None:
    table = at.analyze(real, runs, labels=["real", "runs"]).table("recency").filter(shuffled=False)
    curve = table.filter(data="real")
    days, solid = curve["lag"].to_numpy() / 86_400, curve["cases"].to_numpy() >= 1000
    rates = table.filter(data="runs")["rate"].to_numpy().reshape(len(runs), -1)[:, solid]
    figure = Figure(figsize=(4.6, 3.2), layout="constrained")
    axes = figure.subplots()
    axes.fill_between(days[solid], rates.min(0), rates.max(0), color="C1", label="simulated")
    axes.loglog(days[solid], curve["rate"].to_numpy()[solid], "o", markersize=4, label="real")
    axes.set(xlabel="days since the user last gave the tag", ylabel="chance of reuse in a post")
    axes.legend(frameon=False)
    figure.savefig(path, dpi=130)
    errors = abs(rates.mean(0) / curve["rate"].to_numpy()[solid] - 1)
    print(
        f"\nRecency: off by {np.median(errors):.0%} in the median bin, {errors.max():.0%} at most"
    )


def main(data: str, figure: str = "recency.png") -> None:
    real = at.read(data)
    taggers = at.fit_taggers(real)
    runs = replicate(taggers, real)
    compare("All", real, runs, -np.inf)
    draw_recency(real, runs, figure)
    recover(taggers, runs[0])
    middle = float(np.median(real.time))
    earlier = at.fit_taggers(real.take(real.time < middle))
    compare("Later half", real, replicate(earlier, real), middle)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
