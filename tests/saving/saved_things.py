"""Small synthetic things of each kind, half-way through a script, and how each script goes on.

Running this file writes them to `format_N/` for a new format. Older folders must stay as they are.
"""

import json
from pathlib import Path

import numpy as np
import polars as pl

import actr_tags as at

WORDS = ["jazz", "rock", "piano", "live", "folk", "sax", "solo", "choir"]
MIDDLE = 20_000.0


def small_posts(count=80, seed=0):
    """With ties in time, texts and a network."""
    rng = np.random.default_rng(seed)
    rows = [
        {
            "user": f"u{rng.integers(5)}",
            "resource": f"r{row % 29}",
            "time": 1000.0 * (row // 2),
            "tags": rng.choice(WORDS, rng.integers(1, 4), replace=False).tolist(),
            "text": " ".join(rng.choice(WORDS, 4)),
        }
        for row in range(count)
    ]
    links = pl.DataFrame(
        {"follower": ["u0", "u1", "u2", "u3"], "followee": ["u1", "u2", "u0", "u0"]}
    )
    return at.read(pl.DataFrame(rows), network=links)


def memory():
    activation = (
        at.Spacing()
        + at.Constant(0.1, levels=[({"word": "sax"}, 1.0), (("a", 1), -0.5)])
        + at.Spreading(at.PMI(), strengths=[("bar", {"word": "jazz"}, 2.0)])
        + at.Mismatch(similarity={"word": {("jazz", "sax"): -0.2}})
    )
    made = at.Memory(activation, noise=0.4, permanent_noise=0.3, seed=1, finst_span=50)
    made.learn("forgotten", 0)
    made.forget()
    for time, word in enumerate(WORDS * 3):
        made.learn_together([{"word": word}, ("a", time % 3)], time, context=["bar", {"at": word}])
        made.retrieve(time=time + 0.5)
    return made


def memory_goes_on(made):
    seen = []
    for time in range(30, 60):
        found = made.retrieve({"word": "jazz"}, time, context="bar", recent=False, reinforce=True)
        made.learn({"word": f"new{time % 9}"}, time)
        seen.append([repr(found.chunk), found.activation])
        if time == 50:
            made.forget()
            made.learn({"word": "jazz"}, time)
    return seen


def recommender(model="bll_isc(noise=0.01)"):
    made = at.Recommender(small_posts(), model, seed=2)
    made.observe("new", "r1", ["banjo", "jazz"], 50_000, text="a banjo solo")
    made.recommend("u0", "r2", text="words that no post has")
    return made


def recommender_goes_on(made):
    seen = []
    for step, user in enumerate(["u0", "new", "u3", "newer"]):
        seen.append(made.recommend(user, "r1"))
        seen.append(made.explain(user, text="banjo words")["activation"].to_list())
        made.observe(user, f"s{step}", ["banjo", WORDS[step]], 60_000 + step, text="post has sax")
    return seen


def scripted(world):
    world.run(MIDDLE / 2)
    world.agents["u0"].memory.learn("taught", "jazz")
    world.agents["u1"].memory.forget()
    world.agents["u2"].memory.retrieve()
    world.run(MIDDLE)
    world.agents["u1"].memory.learn("late")
    return world


def replay(models=("bll(noise=0.5)", "bll_isc")):
    return scripted(at.Replay(small_posts(), models, seed=3))


def replay_goes_on(world):
    probe = world.agents["u2"].memory.retrieve()
    return [world.now, probe.activation, world.run().by_post()["predicted"].to_list()]


def simulation():
    habits = at.Habits(retrieve=1, imitate=1, repeat=1, borrow=2, coin=0.5, discount=0.5, privacy=1)
    social = at.Tagger("bll_is", habits.with_parameters(capacity=0.002))
    shown = at.Suggestions("mp_r", adoption=0.2)
    taggers = [social, at.Tagger("bll", habits)]
    return scripted(at.Simulation(taggers, like=small_posts(), suggestions=shown, seed=4))


def simulation_goes_on(world):
    return [list(post.tags) for post in world.run()]


def taggers():
    return at.fit_taggers(small_posts(), "bll_is")


def taggers_go_on(fitted):
    return [fitted.to_dict(), simulation_goes_on(at.Simulation(fitted, like=small_posts(), seed=5))]


KINDS = {
    "memory": (memory, memory_goes_on),
    "recommender": (recommender, recommender_goes_on),
    "replay": (replay, replay_goes_on),
    "simulation": (simulation, simulation_goes_on),
    "taggers": (taggers, taggers_go_on),
}

if __name__ == "__main__":
    from actr_tags.saving.archive import VERSION

    (folder := Path(__file__).with_name(f"format_{VERSION}")).mkdir()
    sequels = {}
    for kind, (make, go_on) in KINDS.items():
        (made := make()).save(folder / f"{kind}.actr")
        sequels[kind] = go_on(made)
    (folder / "sequels.json").write_text(json.dumps(sequels) + "\n")
