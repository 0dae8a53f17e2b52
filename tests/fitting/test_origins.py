"""A fit never predicts the posts that it was fitted to."""

import attrs
import numpy as np
import pytest

import actr_tags as at
from actr_tags.memory.json_codec import Codec


@pytest.fixture(scope="module")
def posts(example):
    return example.take(example.user < 20)


@pytest.fixture(scope="module")
def fit(posts):
    return at.fit(posts, "bll+mp_r(decay=0.7)", free=["decay"], bounds={"beta": (0.1, 0.3)})


@pytest.mark.parametrize("protocol", [at.evaluate, at.replay])
def test_it_is_fitted_again_as_it_began(protocol, posts, fit, tmp_path):
    fit.save(tmp_path / "fit")
    (tmp_path / "mine.py").write_text(
        f"import actr_tags\nmodel = actr_tags.load(r'{tmp_path}/fit')"
    )
    start = at.model("bll+mp_r(decay=0.7, beta=0.3)")
    honest = protocol(posts, at.Tuned(start, ["decay"], {"beta": (0.1, 0.3)}))
    for model in fit, tmp_path / "fit", tmp_path / "mine.py", fit.model, at.model(tmp_path / "fit"):
        results = protocol(posts, model)
        assert results.trained() == honest.trained() != fit.model
        assert results.by_post()["predicted"].equals(honest.by_post()["predicted"])
        assert "fitted again" in results.notes[0]
    assert 0.1 <= results.trained().parameters["beta"] <= 0.3


@pytest.mark.parametrize("protocol", [at.evaluate, at.replay])
def test_the_tags_of_tested_posts_reach_no_prediction_through_it(protocol, posts):
    last = at.split_last_post(posts)[1].time if protocol is at.evaluate else posts.time.max()
    tested = np.isin(posts.time, last).repeat(posts.sizes)
    other = attrs.evolve(posts, tag=np.where(tested, (posts.tag + 7) % len(posts.tags), posts.tag))
    fits = [at.fit(x, fixed="offset") for x in (posts, other)]
    assert fits[0].model != fits[1].model
    assert protocol(posts, fits[0]).trained() == protocol(other, fits[1]).trained()


def test_a_part_or_more_of_its_data_is_known(example, posts, fit):
    for other in example, posts.take(posts.user == 3), at.prepare(posts, whole_seconds=True).posts:
        assert at.evaluate(other, fit).notes
    train, test = at.split_last_share(posts)
    assert at.evaluate(train, fit, test=test).notes


def test_on_other_posts_it_keeps_its_values(example, posts, fit):
    assert at.evaluate(example.take(example.user >= 20), fit).trained() == fit.model
    early = at.fit(at.split_last_post(posts)[0], fixed="offset")
    results = at.evaluate(posts, early)
    assert (results.trained(), results.notes) == (early.model, [])


def test_a_parameter_that_is_set_is_held(posts, fit, tmp_path):
    fit.save(tmp_path / "fit.json")
    trained = at.evaluate(posts, f"{tmp_path}/fit.json(beta=0.9)").trained().parameters
    assert trained["beta"] == 0.9
    assert trained["decay"] not in (0.7, fit.model.parameters["decay"])


def test_a_fit_of_a_fit_has_seen_what_both_saw(example, posts, fit):
    second = at.fit(example.take(example.user >= 70), fit, free=["decay"])
    assert second.model.parameters["beta"] == fit.model.parameters["beta"]
    assert at.evaluate(posts, second).trained() == at.evaluate(posts, fit).trained()


def test_a_comparison_starts_afresh(posts, fit):
    [again] = at.compare(posts, [fit]).fits.values()
    assert [x[:3] for x in again.model.origin.courses.values()] == [(0.7, 0, 20), (0.3, 0.1, 0.3)]


def test_a_run_that_fits_it_again_resumes(posts, fit, tmp_path):
    world = at.Replay(posts, fit, seed=1)
    world.run(posts.time[len(posts) // 2])
    world.save(tmp_path / "run")
    assert at.load(tmp_path / "run").run().by_post().equals(world.run().by_post())


def test_a_second_fit_keeps_what_it_was_told(posts, fit):
    held, bounded = (
        at.evaluate(posts, at.fit(posts, fit, **told)).trained().parameters
        for told in ({"fixed": {"decay": 0.9}}, {"bounds": {"decay": (1.5, 2)}})
    )
    assert (held["decay"], bounded["decay"]) == (0.9, pytest.approx(1.5))


def test_freeing_one_parameter_of_a_fit_leaks_no_other(posts, fit):
    expected = at.evaluate(posts, fit).trained()
    assert at.evaluate(posts, at.model(fit, decay="fit")).trained().parameters == pytest.approx(
        expected.parameters
    )


def test_a_fit_keeps_its_prior(posts):
    first = at.fit(posts[:150], "fitted")
    assert at.fit(posts[:150], first).n_parameters == pytest.approx(first.n_parameters, abs=2)


def test_two_fits_of_one_model_are_told_apart(posts):
    fits = [at.fit(posts, free="decay"), at.fit(posts, fixed={"decay": 2})]
    rows = at.evaluate(posts, fits).to_dict()["results"]
    assert [row["model"] for row in rows] == ["bll (fitted)", "bll (fitted) #2"]
    assert rows[0]["trained"]["decay"] != rows[1]["trained"]["decay"] == 2


def test_a_renamed_test_set_of_one_post_is_known(posts, fit, tmp_path):
    fit.save(tmp_path / "fit.json")
    at.write((posts[:-1], posts[-1:]), tmp_path / "ids.csv", ids=True)
    train, test = tmp_path / "ids_train.csv", tmp_path / "ids_test.csv"
    assert "cannot be ruled out" in at.evaluate(train, tmp_path / "fit.json", test=test).notes[0]


def test_posts_that_it_only_remembered_count_as_seen(posts):
    last = np.isin(posts.time, at.split_last_post(posts)[1].time)
    own, shared = (at.fit(posts, x, free="decay", where=~last) for x in ("bll", "bll+mp_r"))
    assert not at.evaluate(posts, own).notes
    assert at.evaluate(posts, shared).notes


def test_every_estimated_model_has_the_guard(posts, fit, tmp_path):
    at.fit_taggers(posts, "bll(decay=fit)").save(tmp_path / "taggers")
    at.Recommender(posts, fit).save(tmp_path / "recommender")
    honest = at.replay(posts, "bll(decay=fit)")
    for model in (
        at.fit_users(posts, "bll", free="decay").model_of(posts[0].user),
        at.load(tmp_path / "taggers").tagger.model,
        honest.trained(),
    ):
        assert at.replay(posts, model).trained() == honest.trained()
        assert at.replay(posts, model).notes
    assert at.replay(posts, at.load(tmp_path / "recommender").model).notes


def test_a_file_of_version_1_is_safe(example, posts, request, tmp_path):
    old = at.load(request.path.with_name("format_1.json"))
    old.save(tmp_path / "new.json")
    unseen = attrs.evolve(posts[:5], time=posts.time[:5] + 1e9, resources="x" + posts.resources)
    for model in old, tmp_path / "new.json":
        assert at.evaluate(posts[:-1], model, test=posts[-1:]).notes
        assert at.evaluate(example, model, test=unseen).trained() == old.model
    state = at.fit_taggers(posts, "bll(decay=fit)")._state()
    del state["origin"]
    taggers = at.FittedTaggers._restored(state | {"notes": []}, Codec())
    assert at.evaluate(posts, taggers.tagger.model).notes
