"""Each classic model gives the outcome that it is known for."""

from collections import Counter

import attrs
import numpy as np
import polars as pl
import pytest
from scipy import special, stats

import actr_tags as at
from actr_tags.analysis.summary import summarize
from actr_tags.arrays import offsets_of
from actr_tags.folksonomy.logs import held_out_requests
from actr_tags.simulation import classic
from classic_models import Copying, descend
from suggestions import measure


def rounds(sizes, resources=1):
    """Each resource gets a post of each size in turn, always from a newcomer."""
    sizes = np.repeat(sizes, resources)
    rows = np.arange(len(sizes), dtype=np.int32)
    names = pl.Series(rows).cast(pl.String)
    return at.Posts(
        user=rows,
        resource=rows % resources,
        time=rows.astype(float),
        offsets=offsets_of(sizes),
        tag=np.zeros(sizes.sum(), np.int32),
        users=names,
        resources=names[:resources],
        tags=names[:1],
        name="rounds",
    )


def run(model, sizes, resources=1):
    return at.simulate(model, like=rounds(sizes, resources), seed=1)


def streams(model, length, resources):
    """A row of tags for each resource."""
    return run(model, [1] * length, resources).tag.reshape(length, resources).T


def written(*posts):
    rows = [(str(n), "r", tag, n) for n, tags in enumerate(posts) for tag in tags]
    return at.read(pl.DataFrame(rows, ["user", "resource", "tag", "time"], orient="row"))


@pytest.mark.parametrize("of", ["everyone", "resource"])
@pytest.mark.parametrize(
    ("name", "parameters", "expected"),
    [
        ("polya", {}, [0.5, 0.333333, 0.166667]),
        ("yule_simon", {"innovation": 0.1}, [0.45, 0.3, 0.15]),
        ("cattuto", {"innovation": 0.1, "offset": 2}, [0.400293, 0.351906, 0.147801]),
    ],
)
def test_exact_probabilities_after_abacab(name, parameters, expected, of):
    tagger, posts = classic.CLASSICS[name](of=of, **parameters), written(*"abacaba")
    tags, levels, _ = tagger.model.scores(held_out_requests(posts[:6], posts[6:], 0), noisy=False)
    chances = tagger.habits.retrieve * special.softmax(levels / tagger.model.temperature)
    assert chances[tags.chunk.argsort()] == pytest.approx(expected, abs=1e-6)
    assert tagger.habits.coin == pytest.approx(1 - sum(expected), abs=1e-5)


@pytest.mark.parametrize(
    ("model", "decay"),
    [
        (classic.yule_simon(innovation=0.3, of="resource"), 0),
        (Copying(innovation=0.3, of="resource"), 0),
        (classic.Halpin(information=0, innovation=0.3, of="resource"), 0),
        (classic.cattuto(innovation=0.3, offset=0.5, of="resource"), 1),
        (Copying(innovation=0.3, offset=0.5, of="resource"), 1),
    ],
    ids=["yule_simon", "its urn", "halpin", "cattuto", "its urn"],
)
def test_whole_histories_are_as_likely_as_the_rule_says(model, decay):
    chances = {(0,): 1.0}
    for _ in range(3):
        longer = Counter()
        for history, chance in chances.items():
            weights = (np.arange(len(history), 0, -1) + 0.5) ** -decay
            longer[*history, len(history)] += 0.3 * chance
            for tag, weight in zip(history, weights / weights.sum(), strict=True):
                longer[*history, tag] += 0.7 * weight * chance
        chances = longer
    seen = Counter(tuple(map(row.index, row)) for row in streams(model, 4, 3000).tolist())
    expected = 3000 * np.array([*chances.values()])
    assert stats.chisquare([seen[history] for history in chances], expected).pvalue > 0.001


def test_polya_shares_settle_anywhere():
    tags = run(classic.polya(of="resource"), [2] + [1] * 19, 600).tag
    first, later = tags[:1200:2], tags[1200:].reshape(19, 600)
    assert len(set(tags)) == 1200
    assert stats.chisquare(np.bincount((later == first).sum(axis=0), minlength=20)).pvalue > 0.001


def test_yule_simon_law_and_the_flat_head_that_memory_gives_it():
    plain, fading = (
        streams(model, 400, 50)
        for model in (classic.yule_simon(of="resource"), classic.cattuto(of="resource"))
    )
    counts = np.bincount(plain.ravel())
    law = stats.yulesimon(1 / 0.9).pmf([1, 2, 3])
    assert np.bincount(counts)[1:4] / len(counts) == pytest.approx(law, abs=0.03)
    assert [plain.max() / plain.size, fading.max() / fading.size] == pytest.approx(
        [0.1, 0.1], abs=0.01
    )
    assert np.mean(np.bincount(fading.ravel()) == 1) < law[0] - 0.03
    heads = [np.mean([np.bincount(row).max() for row in tags]) for tags in (plain, fading)]
    assert heads[1] < 0.9 * heads[0]


def test_halpin_has_a_power_law_and_settles():
    tags = run(classic.Halpin(information=0), [1] * 20_000).tag
    counts = np.bincount(tags)
    assert np.mean(counts == 1) == pytest.approx(1 / 1.9, abs=0.03)

    def divergence(n):
        return stats.entropy(*(np.bincount(tags[:m], minlength=len(counts)) for m in (n, n + 100)))

    assert divergence(100) > 5 * divergence(1000) > 25 * divergence(19_000)


def test_halpin_prefers_tags_that_find_few_resources():
    """After two posts, one tag finds two resources and the other finds one."""
    schedule = attrs.evolve(rounds([1], 3), offsets=np.array([0, 2, 3, 4]))
    rng, model = np.random.default_rng(1), classic.Halpin(information=1)
    runs = [list(model(schedule, rng)) for _ in range(600)]
    assert np.mean([second == third for _, second, third in runs]) == pytest.approx(1 / 3, abs=0.06)


def test_epistemic_imitation_adds_no_tags_and_swells_the_top():
    imitating = run(classic.Epistemic(imitation=0.7), [1] * 10_000)
    alone = run(classic.Epistemic(imitation=0), [1] * 3000)
    background = 1 / np.arange(1, 100_001)
    expected = np.sum(1 - (1 - background / background.sum()) ** 3000)
    assert [len(imitating.tags), len(alone.tags)] == pytest.approx([expected] * 2, rel=0.06)
    counts, unaided = (np.sort(np.bincount(posts.tag))[::-1] for posts in (imitating, alone))
    assert counts[:7].sum() / 10_000 == pytest.approx(0.74, abs=0.04)
    assert unaided[:7].sum() / 3000 == pytest.approx(0.22, abs=0.03)


def test_epistemic_imitates_only_the_top_of_its_window():
    model = classic.Epistemic(imitation=0.5, shown=2, history=9, words=10**5, exponent=0)
    tags = run(model, [1] * 300).tag.tolist()
    repeats = [n for n, tag in enumerate(tags) if tag in tags[:n]]
    assert len(repeats) == pytest.approx(150, abs=25)
    for n in repeats:
        window = Counter(tags[max(n - 9, 0) : n])
        assert window[tags[n]] >= window.most_common(2)[-1][1]


def test_semantic_imitation_spreads_meanings_and_not_only_words():
    def same_topic(imitation):
        model = classic.SemanticImitation(imitation=imitation)
        words = np.reshape([*model(rounds([1, 1], 2000), np.random.default_rng(1))], (2, -1))
        return np.mean(np.equal(*words // 1000)[np.not_equal(*words)])

    assert same_topic(0) < 0.4
    assert same_topic(0.9) > 0.7


def test_semantic_imitation_has_stable_shares_and_a_power_law():
    posts = run(classic.SemanticImitation(aspects=1, imitation=0.3), [1] * 20_000)
    early, late = (
        np.bincount(half, minlength=len(posts.tags)) for half in posts.tag.reshape(2, -1)
    )
    assert np.abs(early - late).max() < 250
    assert summarize(posts)["zipf"] == pytest.approx(1.3, abs=0.25)


def test_one_step_walks_collect_the_neighbours():
    model = classic.SemanticWalk(words=100, degree=8, rewiring=0, of="resource")
    posts = run(model, [2] * 6, 500)
    found = [len(set(tags.ravel())) for tags in posts.tag.reshape(6, 500, 2).swapaxes(0, 1)]
    assert np.mean(found) == pytest.approx(1 + 8 * (1 - (7 / 8) ** 6), abs=0.12)


def test_walks_grow_a_vocabulary_sublinearly():
    sizes = 1 + np.random.default_rng(1).zipf(3, 20_000)
    assert 0.5 < summarize(run(classic.SemanticWalk(), sizes))["heaps"] < 0.9


@pytest.mark.parametrize(("rho", "nu"), [(4, 2), (4, 3)])
def test_triggering_gives_heaps_and_zipf(rho, nu):
    posts = run(classic.Triggering(reinforcement=rho, novelties=nu), [1] * 40_000)
    assert summarize(posts)["heaps"] == pytest.approx(nu / rho, abs=0.1)
    counts = np.sort(np.bincount(posts.tag))[::-1][19:150]
    slope = np.polyfit(np.log(np.arange(20, 151)), np.log(counts), 1)[0]
    assert -slope == pytest.approx(rho / nu, rel=0.2)


def test_triggering_grows_linearly_when_novelties_outpace_reinforcement():
    posts = run(classic.Triggering(reinforcement=2, novelties=4), [1] * 20_000)
    assert len(posts.tags) / 20_000 == pytest.approx(2 / 5, abs=0.03)


@pytest.mark.parametrize("name", classic.CLASSICS)
def test_any_schedule_and_the_seed(name):
    schedule = at.Schedule(agents=10, posts=40, resources=8, tags_per_post=4)
    first, again, other = (
        at.simulate(classic.CLASSICS[name](), schedule, seed=seed) for seed in (1, 1, 2)
    )
    assert first.digest == again.digest != other.digest
    assert all(len(set(post.tags)) == len(post.tags) for post in first)


@pytest.mark.parametrize(
    "model",
    [
        classic.polya(of="everyone"),
        classic.Halpin(information=1, innovation=0),
        classic.Epistemic(imitation=1, words=1, history=1),
        classic.SemanticImitation(words=2, imitation=1),
        classic.SemanticWalk(words=3, degree=2, rewiring=1, focus="hidden"),
        classic.Triggering(reinforcement=1e6, novelties=0, start=1),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_rule_that_runs_out_of_words_coins(model):
    assert [len(set(post.tags)) for post in run(model, [1, 6, 2, 9])] == [1, 6, 2, 9]


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("polya", {"of": "nobody"}),
        ("yule_simon", {"innovation": 2}),
        ("cattuto", {"offset": -1}),
        ("semantic_walk", {"degree": 3}),
    ],
)
def test_bad_parameters_are_named(name, parameters):
    with pytest.raises(at.ModelError, match=f"{next(iter(parameters))} must be"):
        classic.CLASSICS[name](**parameters)


def test_the_search_finds_the_bottom_of_a_valley():
    found = descend(
        lambda m: (m["x"] - 7) ** 2 + (m["y"] - 1) ** 2, dict, {"x": range(9), "y": range(9)}
    )
    assert found == {"x": 7, "y": 1}


def test_consensus_is_the_chance_that_another_post_has_the_tag():
    assert measure(written("ab", "a", "ac")) == pytest.approx((3, 6 / 10, 0))
