"""What a script can do during a replay."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

import actr_tags as at
import naive
from folksonomies import from_posts, predictions, streams


@pytest.fixture
def posts():
    return from_posts(
        [
            ("ann", "p", 10, ["jazz", "piano"]),
            ("bob", "p", 10, ["rock"]),
            ("ann", "q", 20, ["jazz"]),
            ("ann", "r", 30, ["folk"]),
            ("ann", "p", 40, ["jazz"]),
        ]
    )


def test_a_replay_stops_before_a_date_and_goes_on(posts):
    world = at.Replay(posts, "bll")
    assert world.run(until=5).summary()["tested"][0] == 0
    early = world.run(until=30)
    assert (len(early.tested), world.now) == (3, 30)
    assert len(world.run(until=30).tested) == 3
    with pytest.raises(at.Error, match="is past"):
        world.run(until=20)
    assert predictions(world.run()) == predictions(at.replay(posts, "bll"))
    assert len(early.by_post()) == 3


def test_a_memory_can_be_inspected(posts):
    world = at.Replay(posts, "bll")
    world.run(until=25)
    memory = world.agents["ann"].memory
    assert (memory.chunks, memory.uses("Jazz"), len(memory)) == (["jazz", "piano"], [10, 20], 2)
    assert "folk" not in memory
    assert memory.activation("jazz") == pytest.approx(math.log(16**-0.5 + 6**-0.5))
    assert memory.activation("piano", time=109) == pytest.approx(math.log(0.1))
    assert memory.activation("rock") == -math.inf
    assert memory.activation("rock", resource="p", model="bll+mp_r") == pytest.approx(-math.log(6))
    assert memory.retrieve(model="bll_ac+mp_r").chunk == "jazz"
    assert list(world.agents) == ["ann", "bob"]


def test_a_process_wipes_a_memory_before_the_posts_of_that_time(posts):
    world = at.Replay(posts, ["mp_u", "mp_r"])

    def amnesia():
        yield world.at(25)
        yield world.at(30)  # scheduled after the stream's own event for that time
        world.agents["ann"].memory.forget()

    world.env.process(amnesia())
    predicted = predictions(world.run())
    assert predicted["mp_u", "ann", "q", 20] == ["piano", "jazz"]
    assert predicted["mp_u", "ann", "r", 30] == []
    assert predicted["mp_u", "ann", "p", 40] == ["folk"]
    assert predicted["mp_r", "ann", "p", 40] == ["rock", "piano", "jazz"]


def test_what_a_script_teaches_is_private(posts):
    world = at.Replay(posts, ["bll", "mp", "bll_ac"])
    world.run(until=20)
    world.agents["ann"].memory.learn("Bebop")
    predicted = predictions(world.run())
    assert predicted["bll", "ann", "q", 20][0] == "bebop"
    assert "bebop" in predicted["bll_ac", "ann", "p", 40]
    assert "bebop" not in predicted["mp", "ann", "p", 40]


def test_a_process_can_wait_for_an_agent_and_need_not_end(posts):
    world, seen = at.Replay(posts, "bll"), []

    def follower():
        while True:
            seen.append((yield world.agents["ann"].next_post()).resource)

    def metronome():
        while True:
            yield world.env.timeout(7)

    world.env.process(follower())
    world.env.process(metronome())
    world.run()
    assert seen == ["p", "q", "r", "p"]


@given(streams)
def test_reading_each_prediction_at_once_changes_none(posts):
    models, seen = [*naive.NAMES, "bll(noise=1)"], {}

    def observer(post):
        assert post.tags[0] in post.agent.memory
        post.agent.memory.retrieve(model="bll(noise=1)")
        for name, tags in post.predicted.items():
            seen[name, post.user, post.resource, post.time] = tags

    at.replay(from_posts(posts), models, observers=[observer], seed=3)
    assert seen == predictions(at.replay(from_posts(posts), models, seed=3))


@given(st.lists(st.floats(-10, 10), min_size=1, max_size=20))
def test_fractional_times_keep_their_order(times):
    posts = from_posts([("ann", str(row), time, [str(row)]) for row, time in enumerate(times)])
    lengths = at.replay(posts, "bll").by_post()["predicted"].list.len().to_list()
    assert lengths == [min(10, sum(other < time for other in times)) for time in sorted(times)]


def test_an_agents_noise_does_not_depend_on_the_others(example):
    alone = predictions(at.replay(example.take(example.user == 3), "bll(noise=1)", seed=5))
    together = predictions(at.replay(example, "bll(noise=1)", seed=5))
    assert alone.items() <= together.items()


def test_noise_in_a_replay_is_logistic():
    """One chunk clears a threshold with probability 1 / (1 + exp((tau - A) / s))."""
    rows = [(str(user), "p", time, ["a"]) for user in range(4000) for time in (0, 1)]
    results = at.replay(from_posts(rows), "mp_u(noise=0.4, threshold=0.5)", seed=1)
    recalled = 2 * results.summary("recall@1")["recall@1"][0]
    assert recalled == pytest.approx(1 / (1 + math.exp(0.5 / 0.4)), abs=0.02)


@pytest.mark.parametrize("error", [RuntimeError, KeyboardInterrupt])
@pytest.mark.parametrize("until", [None, 35])
def test_a_replay_goes_on_after_an_error(posts, error, until):
    world, seen = at.Replay(posts, "bll"), []

    @world.observe
    def fragile(post):
        seen.append(post.time)
        if len(seen) == 1:
            raise error

    def broken():
        yield world.at(25)
        raise error

    world.env.process(broken())
    for _ in range(2):
        with pytest.raises(error):
            world.run(until)
    assert predictions(world.run()) == predictions(at.replay(posts, "bll"))
    assert seen == [10, 10, 20, 30, 40]


def test_an_observer_cannot_teach_a_tied_post_its_answer():
    posts = from_posts([("ann", "p", 1, "a"), ("ann", "q", 1, "a")])
    results = at.replay(posts, "bll", observers=[lambda post: post.agent.memory.learn("a")])
    assert results.by_post()["predicted"].to_list() == [[], []]


def test_mistakes_in_a_script(posts):
    world = at.Replay(posts, "bll")
    with pytest.raises(at.Error, match="cannot yield"):
        world.observe(lambda post: (yield))
    with pytest.raises(at.Error, match="no resource 'typo'"):
        world.agents["ann"].memory.retrieve(resource="typo")
    with pytest.raises(at.Error, match="not a time"):
        world.run(until=1.6e12)


def test_one_script_reads_a_lone_memory_and_an_agents_alike():
    world = at.Replay(from_posts([("ann", "r", 0, "a"), ("ann", "s", 60, "b")]), "bll(noise=0.3)")
    world.run()
    alone = at.Memory(at.model("bll(noise=0.3)"))
    alone.learn("a", 0)
    alone.learn("b", 60)

    def script(memory):
        memory.learn_together(["a", "c"])
        chances, table = memory.probabilities(None, 90), memory.explain(None, 90)
        figures = memory.activation("a", 90), memory.recall_probability("b", 90)
        return [*figures, *map(chances.get, "abc"), *table["activation"], *memory.uses("a")]

    assert script(world.agents["ann"].memory) == pytest.approx(script(alone))
    with pytest.raises(at.Error, match="no slots"):
        world.agents["ann"].memory.retrieve("r")
