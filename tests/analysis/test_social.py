import json
from collections import Counter

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure

import actr_tags as at
from actr_tags.analysis.rewiring import rewired
from actr_tags.cli.commands import main
from folksonomies import from_posts


def network_of(links):
    return at.read_network(pl.DataFrame(sorted(links), ["follower", "followee"], orient="row"))


def links_of(network):
    return network.links.select("follower", "followee").rows()


def random_world(seed, users=9):
    """With ties in time, users who follow nobody, and a followee who never posts."""
    rng = np.random.default_rng(seed)
    names = [f"u{n}" for n in range(users)]
    rows = [
        (names[n % users], f"r{n}", 1800 * rng.integers(60), {f"t{x}" for x in rng.zipf(1.6, 2)})
        for n in range(90)
    ]
    links = {(a, b) for a in names[2:] for b in names if a != b and rng.random() < 0.3}
    return from_posts(rows), links


def naive(posts, links, labelled):
    types, own_lags, social_lags = Counter(), Counter(), Counter()
    for post in posts:
        for tag in post.tags:
            before = [x for x in posts if x.time < post.time and tag in x.tags]
            own = [x.time for x in before if x.user == post.user]
            seen = [x.time for x in before if (post.user, x.user) in links]
            if own:
                own_lags[(post.time - max(own)) // 3600 + 1] += 1
            if post.user not in labelled:
                continue
            if seen:
                social_lags[(post.time - max(seen)) // 3600 + 1] += 1
                types["both" if own else "social"] += 1
            else:
                types["individual" if own else "network" if before else "external"] += 1
    return types, own_lags, social_lags


@pytest.mark.parametrize("seed", range(8))
def test_types_and_lags_equal_a_naive_count_in_each_network(seed):
    posts, links = random_world(seed)
    analysis = at.analyze(posts, network=network_of(links | {("u0", "silent")}), seed=seed)
    networks = {
        "real": links,
        "rewired": set(links_of(rewired(network_of(links), seed))),
        "everyone": {(a, b) for a in posts.users for b in posts.users if a != b},
    }
    hourly = analysis.table("hourly_lags")
    for name, among in networks.items():
        types, own, social = naive(list(posts), among, {follower for follower, _ in links})
        found = analysis.table("usage_types").filter(network=name)
        assert Counter(dict(found["type", "assignments"].rows())) == types
        assert dict(hourly.filter(whose=name)["hours", "reuses"].rows()) == social
        assert dict(hourly.filter(whose="own")["hours", "reuses"].rows()) == own
        bins = analysis.table("social_recency").filter(whose=name)
        for low, high, reuses in bins["low", "high", "reuses"].rows():
            assert reuses == sum(n for hours, n in social.items() if low <= hours < high)
        slope = np.polyfit(np.log(list(social)), np.log(list(social.values())), 1)[0]
        assert analysis.table("social_fits").filter(whose=name)["slope"][0] == pytest.approx(slope)


def test_rewiring_keeps_every_degree_and_loses_the_groups():
    links = {(f"u{a}", f"u{b}") for a in range(40) for b in range(40) if a != b and a % 4 == b % 4}
    links |= {(f"u{a}", "hub") for a in range(40)}
    mixed = links_of(rewired(network_of(links), 1))
    assert len(set(mixed)) == len(links)
    assert all(a != b for a, b in mixed)
    for end in 0, 1:
        assert Counter(link[end] for link in mixed) == Counter(link[end] for link in links)
    assert len(set(mixed) & links) - 40 == pytest.approx(360 * 9 / 39, rel=0.3)
    assert mixed == links_of(rewired(network_of(links), 1)) != links_of(rewired(network_of(links)))


def test_other_data_on_the_command_line_shares_the_network(tmp_path):
    posts, links = random_world(0)
    rows = (
        posts.named()
        .explode("tags")
        .select("user", "resource", pl.col("tags").alias("tag"), "time")
    )
    files = [str(tmp_path / name) for name in ("a.csv", "b.csv", "links.csv")]
    for table, file in zip((rows, rows.reverse(), network_of(links).links), files, strict=True):
        table.write_csv(file)
    result = CliRunner().invoke(main, ["analyze", *files[:2], "--network", files[2], "--json"])
    content = json.loads(result.stdout)
    types = pl.DataFrame(content["tables"]["usage_types"])
    ours, theirs = (types.filter(data=name)["share"].to_list() for name in ("a.csv", "b.csv"))
    assert ours == theirs
    assert len(ours) == 15
    for name in "usage_types", "social_recency":
        for words in "rewired", "everyone followed", "association, not influence":
            assert words in content["findings"][name]


def test_what_cannot_be_shown_says_why():
    posts = from_posts([("ann", "p", 1, "a"), ("bob", "q", 1, "a")])
    plain = at.analyze(posts)
    assert "usage_types" not in (*plain.tables, *plain.findings)
    with pytest.raises(at.DataError, match="--network"):
        plain.table("usage_types")
    with pytest.raises(at.DataError, match="--network"):
        at.figures.social_recency(plain, Figure().subplots())
    with pytest.raises(at.DataError, match="No link"):
        at.analyze(posts, network=network_of({("x", "y")}))
    linked = at.read(posts, network=network_of({("ann", "bob")}))
    mixed = at.analyze(linked, posts, labels=["a", "b"])
    findings = mixed.findings
    assert set(mixed.table("usage_types")["data"]) == {"a"}
    assert findings["usage_types"].endswith("b has no network.")
    assert "0 reuses" in findings["social_recency"]
    assert "No link" in at.analyze(linked[:1]).to_dict()["findings"]["usage_types"]
