"""Sets are taken in a fixed order, and an assignment either works or is refused."""

import pytest

import actr_tags as at
from actr_tags.seeds import in_order
from actr_tags.sweeps.planning import points_of
from folksonomies import from_posts

WORDS = list("abcdefghijkl")


def test_a_set_of_chunks_is_learnt_in_sorted_order():
    memory, live = at.Memory(), at.Recommender(model="mp_u")
    memory.learn_together(set(WORDS), 0)
    assert memory.chunks == WORDS
    live.observe("ann", "p", frozenset(WORDS), 0)
    assert live.recommend("ann", k=12) == WORDS[::-1]
    nested = [frozenset([word, "z"]) for word in WORDS]
    assert in_order(set(nested)) == nested


def test_sets_of_models_metrics_and_values_are_sorted(example):
    models, metrics = ["bll", "mp", "mp_r", "mp_u", "mr_u"], [f"f1@{k}" for k in range(1, 8)]
    table = at.evaluate(example[:200], set(models)).summary(set(metrics))
    assert (table["model"].to_list(), table.columns[2:-1]) == (models, metrics)
    grid = {"of": {"own", "resource", "everyone"}}
    assert [point["of"] for point in points_of(grid)] == ["everyone", "own", "resource"]


def test_a_process_may_yield_sets():
    class Shrinking(at.Process):
        def __call__(self, schedule, rng):
            return (self.kind(WORDS[:size]) for size in schedule.sizes)

    schedule, runs = at.Schedule(posts=20, tags_per_post=4), []
    for Shrinking.kind in list, set:
        runs.append(list(at.simulate(Shrinking(), schedule, seed=1)))
    assert runs[0] == runs[1]


def test_assignments_that_would_do_nothing_are_refused(example):
    for world in at.Replay(example[:20], "bll"), at.Simulation("bll", at.Schedule(posts=20)):
        agent = world.agents[0]
        owners = world, agent, agent.memory, at.Recommender(model="bll"), at.Memory()
        for owner in owners:
            for name in "seed", "noise", "posts", "env", "memory", "taggers":
                with pytest.raises(AttributeError, match=name):
                    setattr(owner, name, 1)
        for owner in owners[:3]:
            with pytest.raises(at.Error, match="model cannot be set"):
                owner.model = at.model("mp_u")


def test_a_recommender_keeps_an_assigned_model():
    posts = from_posts([("ann", "p", 0, ["own"]), ("bob", "q", 1, ["other"])])
    live = at.Recommender(posts, "mp_u")
    live.model = "mp_r"
    live.train()
    assert live.recommend("ann", "q") == ["other"]


def test_a_number_is_a_position_unless_users_are_named_by_numbers():
    named, numbered = (
        at.Replay(from_posts([(user, "p", 0, "a") for user in users])).agents
        for users in (["ann", "bob"], ["7", "1"])
    )
    assert (named[0], named[-1]) == (named["ann"], named["bob"])
    assert numbered[7].name == "7"
    for agents, missing in (named, 2), (numbered, 0):
        with pytest.raises(KeyError, match="The first are"):
            agents[missing]
