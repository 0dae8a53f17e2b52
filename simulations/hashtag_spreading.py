"""Do hashtags spread among fitted agents as among people, and does it matter who follows whom?

python simulations/hashtag_spreading.py TWEETS NETWORK [FIGURE]

The latest tweets are taken as a stream of their own. Agents are fitted to it, and then tweet on its
schedule, in the real network, in a rewired one, with everyone followed, and in none. Every stream
is measured against the first three. Last, two models predict the real tweets in each network.
A difference between networks is association, not influence.
"""

import sys

import attrs
import numpy as np
import polars as pl
from matplotlib.figure import Figure

import actr_tags as at

TWEETS, REPLICATIONS, REWIRINGS = 6000, 3, 20
MODELS = ["bll_s", "bll_is"]
TYPES = "individual", "both", "social", "network", "external"
Streams = dict[str, list[at.Posts]]


def networks_of(posts: at.Posts) -> dict[str, at.Network]:
    real, users = at.read_network(posts.network).within(posts.users), posts.users
    pairs = users.to_frame("follower").join(users.to_frame("followee"), how="cross")
    return {"real": real, "rewired": at.rewired(real), "everyone": at.read_network(pairs)}


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def reach(posts: at.Posts) -> np.ndarray:
    """How many users gave each hashtag."""
    pairs = pl.DataFrame({"tag": posts.tag, "user": posts.user.repeat(posts.sizes)})
    return pairs.unique()["tag"].value_counts()["count"].to_numpy()


def measures(posts: at.Posts, seed: int = 0) -> dict[str, np.ndarray]:
    """Percentages: one for each network, or just one if the network does not matter."""
    analysis, users = at.analyze(posts, seed=seed), reach(posts)
    lags, types = analysis.table("exposures"), analysis.table("usage_types")
    found = {name: types.filter(type=name)["share"].to_list() for name in TYPES}
    found["external"] = found["external"][:1]
    recent = lags.filter("follows").select("real", "rewired", "everyone")
    for name, seconds in ("an hour", 3_600), ("a day", 86_400):
        within = recent.select((pl.all() < seconds).fill_null(False).mean())
        found[f"a followee's within {name}"] = list(within.row(0))
    for least in 2, 10:
        found[f"hashtags with {least} users or more"] = [np.mean(users >= least)]
    found["users of the widest hashtag"] = [users.max() / len(posts.users)]
    return {name: 100 * np.array(values) for name, values in found.items()}


def compare(streams: Streams) -> None:
    found = [[measures(posts) for posts in runs] for runs in streams.values()]
    heading("%: real / rewired / everyone", *streams)
    for name in found[0][0]:
        means = (np.mean([run[name] for run in runs], axis=0) for runs in found)
        row(name, *(" / ".join(f"{x:.1f}" for x in mean) for mean in means))

    heading("Real less rewired, in points", *streams)
    found = [
        [measures(runs[n % len(runs)], seed=n + 1) for n in range(REWIRINGS)]
        for runs in streams.values()
    ]
    for name in "social", "both", "a followee's within a day":
        gaps = ([run[name][0] - run[name][1] for run in runs] for runs in found)
        row(name, *(f"{np.mean(x):+.1f} ({min(x):+.1f} to {max(x):+.1f})" for x in gaps))


def predict(real: at.Posts, networks: dict[str, at.Network]) -> None:
    """The later half is scored: nDCG with the thesis' decays, the likelihood with fitted ones."""
    later = real.time >= np.median(real.time)
    user = np.unique(real.user[later], return_inverse=True)[1]

    def gap(values: np.ndarray) -> str:
        """With a 95% interval that takes users, not tweets, as independent."""
        error = np.linalg.norm(np.bincount(user, values - values.mean())) / len(values)
        return f"{values.mean():+.3f} ± {1.96 * error:.3f}"

    scores: dict[str, list[np.ndarray]] = {}
    for network in networks.values():
        posts = attrs.evolve(real, network=network)
        ranked = at.replay(posts, MODELS).by_post(["ndcg@10"])
        for model in MODELS:
            ndcg = real.named().join(
                ranked.filter(model=model), ["user", "resource"], "left", maintain_order="left"
            )
            logs = at.fit(posts, model, where=~later).log_likelihoods(posts)
            scores.setdefault(f"`{model}`, nDCG@10", []).append(ndcg["ndcg@10"].to_numpy()[later])
            scores.setdefault(f"`{model}`, log-likelihood a tweet", []).append(logs[later])
    heading("Later half", *networks, "real less rewired", "real less everyone")
    for name, (true, *nulls) in scores.items():
        row(name, *(f"{x.mean():.3f}" for x in (true, *nulls)), *(gap(true - x) for x in nulls))


def draw(streams: Streams, path: str) -> None:
    figure = Figure(figsize=(12, 3.7), layout="constrained")
    kinds, recency, spread = map(at.drawing.axes, figure.subplots(1, 3))
    for number, (name, runs) in enumerate(streams.items()):
        style = {"color": at.drawing.COLOURS[number - 1], "marker": "", "zorder": 2 + (not number)}
        analysis = at.analyze(runs[0], runs[1:])
        lags, types = analysis.table("exposures"), analysis.table("usage_types")
        counts = types.filter(network="real")["assignments"].to_numpy().reshape(-1, 5).sum(axis=0)
        shares = counts / counts.sum()
        kinds.bar(np.arange(5) + (number - 2) * 0.17, shares, 0.15, color=style["color"])
        hours = np.geomspace(0.1, 3000)
        seconds = lags.filter("follows")["real"].fill_null(np.inf).sort().to_numpy()
        at.drawing.series(
            recency, hours, seconds.searchsorted(hours * 3600) / len(seconds), 0, name, **style
        )
        users = np.sort(np.concatenate([reach(posts) for posts in runs]))
        sizes = np.unique(users)
        at.drawing.series(
            spread, sizes, 1 - users.searchsorted(sizes) / len(users), 0, name, **style
        )
    kinds.set_xticks(range(5), TYPES, fontsize="small")
    recency.set(xscale="log")
    spread.set(xscale="log", yscale="log")
    at.drawing.finish(kinds, "usage type, in the real network", "share of assignments")
    at.drawing.finish(recency, "hours since a real followee's use", "share of assignments within")
    at.drawing.finish(spread, "users of a hashtag", "share of hashtags with as many")
    for ax in recency, spread:
        ax.legend([], [], frameon=False)
    figure.legend(handles=spread.lines, loc="outside upper center", ncols=5, frameon=False)
    figure.savefig(path, dpi=110)


def main(tweets: str, network: str, figure: str = "spreading.png") -> None:
    everything = at.read(tweets, network=network)
    real = at.prepare(everything.take(everything.time_order()[-TWEETS:])).posts
    networks, about = networks_of(real), real.describe()
    print(real, about["first"], "to", about["last"], networks["real"])
    streams = {"people": [real]}
    heading("Agents' network", "own decay", "followees' decay", "weight of the agent's own memory")
    for name, links in {**networks, "none": None}.items():
        posts = attrs.evolve(real, network=links, text=None)
        taggers = at.fit_taggers(posts, calibrate=False)
        if links:
            found = (
                taggers.estimates[x] for x in ("base_level.decay", "base_level2.decay", "beta")
            )
            row(name, *(f"{x.value:.2f} ({x.low:.2f} to {x.high:.2f})" for x in found))
        runs = (
            at.simulate(taggers, like=posts, seed=1, replication=n) for n in range(REPLICATIONS)
        )
        streams[f"agents: {name}"] = [at.read(run, network=networks["real"]) for run in runs]
    compare(streams)
    draw(streams, figure)
    predict(real, networks)


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(*sys.argv[1:])
