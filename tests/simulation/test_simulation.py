"""Generative runs: the choice rule against a naive version, and what a run promises."""

import itertools
import json
import math
from collections import Counter

import attrs
import networkx as nx
import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import actr_tags as at
from actr_tags.analysis.summary import summarize
from actr_tags.cli.commands import main
from actr_tags.simulation import habit_estimation

SMALL = at.Schedule(agents=20, posts=300, resources=40)
SOCIAL = at.log(at.Mix(at.softmax(at.BaseLevel()), at.softmax(at.BaseLevel(of="followees"))))
ALL_SOURCES = at.Habits(imitate=0.5, repeat=0.2, borrow=0.4, coin=0.2, privacy=1, capacity=0.002)


def test_pairs_are_drawn_as_the_choice_rule_says():
    """Each of many agents has been taught the same, and then posts two tags."""
    agents, decay, noise, threshold = 4000, 0.8, 0.5, -2.5
    model = at.Retrieve(at.BaseLevel(decay), noise=noise, threshold=threshold)
    rows = [(f"u{n}", f"r{n}", 100, ["x", "y"]) for n in range(agents)] + [("z", "z", 0, ["x"])]
    real = at.read(pl.DataFrame(rows, ["user", "resource", "time", "tags"], orient="row"))
    world = at.Simulation(at.Tagger(model, at.Habits(retrieve=3, coin=1)), like=real, seed=1)
    lags = {"a": [90, 5], "b": [90], "c": [5]}
    for time, tags in (10, "ab"), (95, "ac"):
        world.run(time)
        for n in range(agents):
            world.agents[f"u{n}"].memory.learn(*tags)
    posts = [post.tags for post in world.run() if post.user != "z"]
    seen = Counter(tuple(tag if tag in lags else "new" for tag in tags) for tags in posts)

    temperature = math.sqrt(2) * noise
    odds = {tag: sum(t**-decay for t in ts) ** (1 / temperature) for tag, ts in lags.items()}
    failure = math.exp(threshold / temperature)

    def chance(tags, left):
        if not tags:
            return 1
        total = sum(left.values()) + failure
        if tags[0] in left:
            rest = {tag: x for tag, x in left.items() if tag != tags[0]}
            return 0.75 * left[tags[0]] / total * chance(tags[1:], rest)
        gives_up = all(tag == "new" for tag in tags)
        return (tags[0] == "new") * (
            0.25 * chance(tags[1:], left) + 0.75 * failure / total * gives_up
        )

    for pair in itertools.product([*lags, "new"], repeat=2):
        expected = agents * chance(pair, odds)
        assert abs(seen[pair] - expected) <= 4 * math.sqrt(expected), pair


@pytest.mark.parametrize(
    ("taggers", "options"),
    [
        (at.Tagger("bll", ALL_SOURCES), {"suggestions": at.Suggestions("bll+mp_r", 0.3)}),
        (["bll(permanent_noise=0.3)", at.Tagger("bll_ac", share=2)], {}),
        (SOCIAL, {"network": nx.gnm_random_graph(20, 40, seed=1, directed=True)}),
    ],
    ids=["suggestions", "mixed", "network"],
)
def test_blocks_change_no_tag(taggers, options):
    """An observer makes every post a block of its own."""
    observed = []
    watched = at.simulate(taggers, SMALL, seed=3, observers=[observed.append], **options)
    assert watched.digest == at.simulate(taggers, SMALL, seed=3, **options).digest
    assert [post.tags for post in observed] == [post.tags for post in watched]
    assert all(len(set(post.tags)) == len(post.tags) for post in watched)


def test_followees_are_read_as_in_a_naive_version():
    graph = nx.gnm_random_graph(20, 60, seed=2, directed=True)
    world = at.Simulation(SOCIAL, SMALL, network=graph, seed=1)
    posts = list(world.run("2020-09-01"))
    for node in 0, 1, 2:
        followed, lags = {str(other) for other in graph.successors(node)}, {}
        for post in posts:
            for tag in post.tags if post.user in followed else ():
                lags.setdefault(tag, []).append(world.now - post.time)
        for model, naive in (
            (at.BaseLevel(of="followees"), lambda ts: math.log(sum(t**-0.5 for t in ts))),
            (at.Recency(of="followees"), lambda ts: -math.log(min(ts))),
            (at.Frequency("followees"), len),
        ):
            table = world.agents[node].memory.explain(model=model)
            found = dict(zip(table["chunk"], table["activation"], strict=True))
            assert found == pytest.approx({tag: naive(ts) for tag, ts in lags.items()})


def test_tags_stay_within_a_part_of_the_network():
    graph = nx.disjoint_union(nx.complete_graph(10), nx.complete_graph(10))
    posts = at.simulate(at.Tagger(SOCIAL, at.Habits(coin=0.1)), SMALL, network=graph, seed=1)
    sides = [{t for p in posts if (int(p.user) < 10) == side for t in p.tags} for side in (0, 1)]
    assert not sides[0] & sides[1]
    assert len({(post.user, tag) for post in posts for tag in post.tags}) > 2 * len(posts.tags)


def test_no_adoption_is_no_intervention():
    plain, shown, adopted = (
        at.simulate("bll", SMALL, seed=2, suggestions=suggestions)
        for suggestions in (None, at.Suggestions("mp", 0.0), at.Suggestions("mp", 0.9))
    )
    assert shown.digest == plain.digest
    assert np.array_equal(adopted.time, plain.time)
    assert len(adopted.tags) < len(plain.tags) / 2


def test_schedules():
    for arrivals, low, high in ("poisson", -0.03, 0.03), ("bursty", 0.48, 0.52):
        schedule = at.Schedule(
            agents=5, posts=5000, resources=1200, popularity=1, arrivals=arrivals
        )
        posts = schedule.draw(np.random.default_rng(1))
        waits = np.concatenate([np.diff(posts.time[posts.user == user]) for user in range(5)])
        assert low < (waits.std() - waits.mean()) / (waits.std() + waits.mean()) < high
        assert len(set(zip(posts.user, posts.resource, strict=True))) == 5000
        assert posts.sizes.mean() == pytest.approx(2, abs=0.05)


def test_fitting_recovers_what_made_the_data():
    habits = at.Habits(imitate=0.6, borrow=0.25, coin=0.15, discount=0.4, conformity=1.5)
    truth = {"decay": 0.7, "offset": 0, "weight": 1} | habits.with_parameters(privacy=1).parameters
    tagger = at.Tagger(at.BaseLevel(0.7) + at.Unseen("resource"), habits.with_parameters(privacy=1))
    schedule = at.Schedule(agents=150, posts=6000, resources=1000, arrivals="bursty")
    found = at.fit_taggers(at.simulate(tagger, schedule, seed=1), calibrate=False).estimates
    assert found["decay"].value == pytest.approx(0.7, abs=0.06)
    assert len(found) == 23
    for name, x in found.items():
        margin = (x.high - x.low) / 4
        assert x.low - margin <= truth.get(name, 0) <= x.high + margin, name


def test_appeal_on_crowded_resources_comes_from_a_sample_of_posts(monkeypatch):
    tagger = at.Tagger("bll", at.Habits(imitate=1, coin=0.5, conformity=0.6))
    posts = at.simulate(tagger, at.Schedule(agents=300, posts=1500, resources=10), seed=1)
    whole = at.fit_taggers(posts, "bll").estimates
    monkeypatch.setattr(habit_estimation, "_MOST_OFFERS", 20_000)
    sampled = at.fit_taggers(posts, "bll").estimates
    assert sampled["imitate"] == whole["imitate"]
    whole, sampled = whole["conformity"], sampled["conformity"]
    assert sampled.low < 0.6 < sampled.high
    assert 2 < (sampled.high - sampled.low) / (whole.high - whole.low) < 4


def test_like_keeps_the_schedule_and_no_tag(example):
    real = example[:400]
    made = at.simulate(at.fit(real, "bll").model, like=real, seed=1)
    assert Counter((*post[:3], len(post.tags)) for post in made) == Counter(
        (*post[:3], len(post.tags)) for post in real
    )
    assert not set(made.tags) & set(real.tags)
    assert "synthetic" in made.notes[0]


def test_like_last_fm(real_data):
    real = at.read(real_data / "lastfm-2k")
    made, truth = summarize(at.simulate(like=real, seed=7)), summarize(real)
    assert made == pytest.approx(truth, rel=0.15)


def run(*arguments):
    result = CliRunner().invoke(main, ["simulate", *map(str, arguments)])
    if result.exception:
        raise result.exception
    return result.stdout


def test_a_seed_fixes_the_bytes(tmp_path):
    scenario = tmp_path / "town.toml"
    scenario.write_text(
        "\ufeffseed = 5\r\n[schedule]\r\nagents = 10\r\nposts = 99\r\nstart = 2001-01-01\r\n"
        "[[taggers]]\r\nhabits = {imitate = 0.5, coin = 0.2}\r\n[[taggers]]\r\nmodel = 'gpe'\r\n",
        encoding="utf-8",
    )
    said = run(scenario, "--out", tmp_path / "a.csv", "--replications", 2, "--json")
    run(scenario, "--out", tmp_path / "b.csv")
    run(scenario, "--out", tmp_path / "c.csv", "--seed", 6)
    first, second, again, other = (
        (tmp_path / f"{name}.csv").read_bytes() for name in ("a-1", "a-2", "b", "c")
    )
    assert first == again
    assert len({first, second, other}) == 3
    assert json.loads(said)["seed"] == 5
    assert at.read(tmp_path / "b.csv").digest == at.simulate(**at.read_scenario(scenario)).digest


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[shedule]", "Did you mean 'schedule'"),
        ("[schedule]\nagents = 0", "agents must be"),
        ("model = 'mine.py'", "runs no code"),
        ("model = bll", "line 1"),
        ("model = 'yule_simon(p=1)'", "no parameter 'p'"),
        ("[network]\ndegree = 4", "No agent reads the network"),
        ("[schedule]\nagents = 2\nresources = 3", "tags a resource twice"),
        ("[[taggers]]\nmodel = 'fitted'", "must be trained"),
    ],
)
def test_bad_scenarios(tmp_path, text, message):
    (tmp_path / "s.toml").write_text(text)
    with pytest.raises(at.Error, match=message):
        run(tmp_path / "s.toml")


def test_a_model_of_ones_own_generates():
    @attrs.frozen
    class Root(at.Decay):
        def __call__(self, lags):
            return lags**-0.5

    mine, ours = (at.simulate(at.BaseLevel(law), SMALL, seed=1) for law in (Root(), 0.5))
    assert mine.digest == ours.digest
