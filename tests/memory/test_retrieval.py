"""Requests, matching, blending, finsts, probabilities, timing and explanations."""

import copy
import math
import pickle
from collections import Counter

import numpy as np
import pyactup
import pytest
import simpy
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import pyplot

import actr_tags as at
from folksonomies import from_posts


def memory_of(chunks, model=None, **options):
    memory = at.Memory(model, seed=0, **options)
    for time, chunk in enumerate(chunks):
        memory.learn(chunk, time)
    return memory


values = st.sampled_from([None, 1, 2, 3])
chunks = st.lists(st.fixed_dictionaries({"a": values, "b": values}), max_size=12)
tests = values | values.map(at.Not) | st.just(lambda value: value >= 2)


@given(chunks, st.dictionaries(st.sampled_from("abc"), tests))
def test_a_request_admits_the_chunks_that_pass_its_tests(stored, request):
    def passes(value, test):
        if callable(test):
            return value is not None and test(value)
        return value != test.value if isinstance(test, at.Not) else value == test

    memory = memory_of([*stored, "no slots"], noise=1)
    slots = {chunk: {} if chunk == "no slots" else chunk for chunk in memory.chunks}
    expected = [c for c in slots if all(passes(slots[c].get(s), t) for s, t in request.items())]
    assert list(memory.probabilities(request, time=20)) == [*expected, None]


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 99)), min_size=1), st.integers(0, 9))
def test_partial_matching_and_blending_agree_with_pyactup(stored, wanted):
    mismatch = at.Mismatch(1.5, {"size": lambda first, second: -abs(first - second) / 10})
    ours = memory_of([{"size": s, "worth": w} for s, w in stored], at.BaseLevel() + mismatch)
    theirs = pyactup.Memory(noise=0, temperature=0.7, mismatch=1.5, threshold=None)
    theirs.similarity(["size"], lambda first, second: 1 - abs(first - second) / 10)
    for size, worth in stored:
        theirs.learn({"size": size, "worth": worth}, advance=1)
    blend = ours.blend("worth", {"size": wanted}, len(stored), temperature=0.7)
    assert blend.value == pytest.approx(theirs.blend("worth", {"size": wanted}))


def test_partial_matching_needs_the_slot_and_keeps_hard_tests():
    stored = [{"size": 1, "kind": "a"}, {"size": 5, "kind": "b"}, {"size": 9}]
    memory = memory_of(stored, at.Mismatch())
    assert memory.retrieve({"kind": "a", "size": lambda size: size > 2}).chunk == stored[1]


def test_blending_leaves_out_chunks_without_the_slot():
    memory = memory_of(
        [{"n": 10}, {"n": 20}, {"w": "x"}, {"w": "y"}, {"w": "y", "z": 0}], at.Constant()
    )
    assert (memory.blend("n").value, memory.blend("w").value) == (15, "y")
    assert not memory.blend("unknown")


def test_finsts_can_be_asked_for_and_cleared():
    memory = memory_of("ab", latency_factor=0)
    assert not memory.retrieve(recent=True)
    assert [memory.retrieve(recent=recent).chunk for recent in (None, True, False)] == [
        "b",
        "b",
        "a",
    ]
    memory.clear_finsts()
    assert memory.retrieve(recent=False).chunk == "b"


@pytest.mark.parametrize("threshold", [None, 0])
def test_the_race_gives_the_frequencies_of_retrievals(threshold):
    levels = at.Constant(levels={"a": 1, "b": 0.5, "c": -0.2})
    memory = memory_of("abc", levels, noise=0.4, threshold=threshold)
    counts = Counter(memory.retrieve().chunk for _ in range(20_000))
    chances = memory.probabilities()
    assert {chunk: counts[chunk] / 20_000 for chunk in chances} == pytest.approx(chances, abs=0.01)


@given(st.lists(st.floats(-50, 50), min_size=1), st.sampled_from([0, 0.01, 1]), st.floats(-99, 99))
def test_probabilities_sum_to_one(levels, noise, threshold):
    model = at.Constant(levels=enumerate(levels))
    memory = memory_of(range(len(levels)), model, noise=noise, threshold=threshold)
    for method in "race", "boltzmann":
        assert sum(memory.probabilities(method=method).values()) == pytest.approx(1)


def test_a_request_takes_its_latency_on_the_clock():
    env, seen = simpy.Environment(initial_time=4), []
    memory = memory_of(["jazz"], threshold=-3)

    def participant():
        pending = memory.request(env, reinforce=True)
        seen.append((memory.uses("jazz"), memory.explain(time=4, recent=True).height))
        seen.append(((yield pending).chunk, env.now))
        seen.append(((yield memory.request(env, {"no": "match"})).chunk, env.now))

    env.run(env.process(participant()))
    assert seen == [([0], 0), ("jazz", 6), (None, pytest.approx(6 + math.exp(3)))]
    assert memory.uses("jazz") == [0, 6]


def test_an_agent_of_a_replay_retrieves_on_the_clock():
    world = at.Replay(from_posts([("ann", "p", 0, ["jazz"]), ("bob", "p", 99, "x")]), "bll")
    world.run(until=3)
    memory = world.agents["ann"].memory
    assert (world.env.run(memory.request()).chunk, world.now) == ("jazz", pytest.approx(5))
    assert memory.probabilities() == {"jazz": 1, None: 0}
    model = at.Retrieve(at.Constant(), noise=1, threshold=0)
    assert memory.recall_probability("jazz", model=model) == 0.5


def test_an_explanation_adds_up_to_the_retrieval():
    model = at.BaseLevel() + 2 * at.Spreading(at.Fan()) + at.Inhibition() + at.Mismatch()
    memory = memory_of([{"a": "x"}, {"a": "y"}], model, noise=0.3, permanent_noise=0.2)
    retrieval = memory.retrieve({"a": "x"}, 5, context="x", explain=True)
    table = retrieval.explanation
    terms = ["base_level", "spreading", "inhibition", "mismatch", "permanent_noise", "noise"]
    assert table.columns == ["chunk", *terms, "activation", "[a]"]
    assert list(table.select(terms).sum_horizontal()) == pytest.approx(list(table["activation"]))
    assert (table["chunk"][0], table["activation"][0]) == (
        str(retrieval.chunk),
        retrieval.activation,
    )


def test_a_prediction_is_explained_with_its_noise(example):
    model, seen = "bll_ac+mp_r(noise=0.5, permanent_noise=0.5)", []
    world = at.Replay(example[:200], model)
    world.observe(seen.append)
    results = world.run()
    assert seen[150].explain().equals(results.explain(150))
    assert seen[150].explain()["chunk"][:10].to_list() == seen[150].predicted[model]


def test_permanent_noise_stays_with_an_agent_and_a_tag():
    rows = [(user, "p", time, "ab") for user in ("ann", "bob") for time in range(3)]
    results = at.replay(from_posts(rows), "mp_u(permanent_noise=1)")
    ann, bob, ann_later, bob_later = (
        results.explain(row).sort("chunk")["permanent_noise"].to_list() for row in range(2, 6)
    )
    assert ann == ann_later != bob == bob_later
    assert ann[0] != ann[1]


def test_general_cues_spread_less():
    memory = at.Memory(at.Spreading(strengths={("rock", "x"): 1, ("zydeco", "x"): 1}), fan=1)
    memory.learn_together(["x", "zydeco"])
    for _ in range(3000):
        memory.learn("rock")
    specific, general = (memory.activation("x", context=cue) for cue in ("zydeco", "rock"))
    assert specific == pytest.approx(1 - math.log(2) / math.log(3003))
    assert 0 < general < specific / 100


def test_stated_strengths_override_the_rule_in_a_replay():
    posts = from_posts([("ann", "p", 0, "ab"), ("ann", "q", 0, "c"), ("ann", "p", 1, "z")])
    model = at.Spreading(strengths={("a", "b"): -4, ("a", "c"): 3, ("c", "a"): 9, ("?", "a"): 9})
    table = at.replay(posts, model).explain(2)
    assert dict(table.select("chunk", "activation").iter_rows()) == {"c": 1.5, "a": 1, "b": -1.5}


def test_history_shows_the_past_as_it_was():
    posts = from_posts([("ann", "p", 0, "a"), ("ann", "q", 4, "ab")])
    alone, world = at.Memory(), at.Replay(posts, at.BaseLevel())
    world.run()
    for post in posts:
        alone.learn_together(post.tags, post.time)
    expected = [[math.log(1 + 5**-0.5), 0], [0, -math.inf], [-math.inf] * 2]
    for memory in alone, world.agents["ann"].memory:
        np.testing.assert_allclose(memory.history(["a", "b"], [5, 1, -1]), expected)


def test_a_chunk_stays_text_in_a_plot_and_a_notebook():
    memory = memory_of(["$x^$", "_a", "<script>"], threshold=-1)
    ax = at.figures.activation(memory)
    ax.figure.canvas.draw()
    assert [text.get_text() for text in ax.get_legend().get_texts()][:3] == memory.chunks
    times, levels = ax.lines[0].get_data()
    np.testing.assert_allclose(levels, -0.5 * np.log(np.maximum(times, 0.05)))
    pyplot.close(ax.figure)
    assert "&lt;script&gt;" in memory._repr_html_()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda memory: memory.retrieve(10), "mapping of slots"),
        (lambda memory: memory.retrieve({"a": []}), "hashable"),
        (lambda memory: memory.retrieve(time=0), "backwards"),
        (lambda memory: memory.retrieve(time=math.nan), "finite"),
        (lambda memory: memory.learn_together("ab"), "list of chunks"),
        (lambda memory: memory.learn("c", context=7), "context"),
        (lambda memory: memory.blend("a", temperature=0), "above 0"),
        (lambda memory: memory.probabilities(method="guess"), "'race' or 'boltzmann'"),
        (lambda memory: memory.retrieve(context={"a": 0.7}), "To weigh cues"),
        (lambda memory: memory.request({"a": 1}), "SimPy environment"),
        (lambda memory: at.Not(len), "takes a value"),
        (lambda memory: at.BaseLevel() + at.Inhibition, "with the brackets"),
        (lambda memory: memory_of([{"n": 1}, {"n": "a"}]).blend("n"), "numbers and other values"),
        (lambda memory: memory_of("a", decay=5).request(simpy.Environment(1e4)), "a threshold"),
        (lambda memory: at.Memory(finsts=-1), "finsts must be"),
        (lambda memory: at.Memory(at.model("mp_r")).retrieve(), "only its own"),
        (lambda memory: at.replay("example", at.Mismatch()), "slots"),
    ],
)
def test_bad_calls(call, message):
    memory = memory_of("ab")
    with pytest.raises(at.Error, match=message):
        call(memory)
    assert memory.chunks == ["a", "b"]


def test_a_missing_value_is_an_empty_slot():
    memory = memory_of([{"n": 1}, {"n": math.nan}, {"n": 3}, {"n": float("nan")}], at.Constant())
    assert (len(memory), memory.blend("n").value) == (3, 2)


def test_reinforcing_a_direct_retrieval_takes_no_time():
    memory = memory_of([{"w": "a"}], decay=5)
    for _ in range(2):
        memory.retrieve(time=1e4, reinforce=True)
    assert (memory.uses({"w": "a"}), memory.probabilities()[{"w": "a"}]) == ([0, 1e4, 1e4], 1)


def test_a_copy_is_a_memory_of_its_own():
    memory = memory_of("ab", noise=1)
    for other in copy.copy(memory), pickle.loads(pickle.dumps(memory)):
        other.learn("c", 9)
        assert (memory.chunks, other.chunks) == (["a", "b"], ["a", "b", "c"])
    with pytest.raises(AttributeError):
        memory.noise = 0.5


def test_stated_tags_are_cleaned_like_those_of_the_data():
    posts = from_posts([("ann", "p", 0, ["jazz", "rock"]), ("ann", "q", 1, "x")])
    assert at.replay(posts, at.Constant(levels={"Jazz": 1})).explain(1)["chunk"][0] == "jazz"
