import pytest

import actr_tags as at


@pytest.fixture(scope="module")
def trained(example):
    return at.Recommender(example[:800])


def test_a_post_counts_at_once(example):
    live = at.Recommender(example[:100], "bll+mp_r")
    live.observe(" new ", 7, [" Zydeco", "zydeco", ""])
    assert live.recommend("new") == live.recommend(resource="7") == ["zydeco"]
    why = live.explain("new", 7, time=live.latest + 3 * 86_400)["why"][0]
    assert why == "the user gave it once, last 3 days ago; it is on 1 of this resource's 1 post"


@pytest.mark.parametrize("user", ["user-50", "stranger", None])
@pytest.mark.parametrize("resource", ["album-024", "unheard of", None])
def test_known_and_unknown_are_explained(trained, user, resource):
    table = trained.explain(user, resource, 5)
    assert table["tag"].to_list() == trained.recommend(user, resource, 5)
    assert (len(table), all(table["why"])) == (5, True)
    parts = table.drop("tag", "share", "why", "activation").sum_horizontal()
    assert parts.to_list() == pytest.approx(table["activation"].to_list())
    assert ("the user gave it" in " ".join(table["why"])) == (user == "user-50")


def test_it_starts_from_nothing():
    live = at.Recommender()
    assert (live.recommend("ann", "p"), len(live.explain("ann", "p"))) == ([], 0)
    live.observe("ann", "p", "jazz", "2020-01-01")
    live.train()
    assert live.recommend("bob", "q") == ["jazz"]


@pytest.mark.parametrize(
    ("post", "message"),
    [
        (("ann", "p", ["x"], 4), "before the latest"),
        (("ann", "p", [" "], 6), "1 to 10,000 tags"),
        ((None, "p", ["x"], 6), "needs a user"),
        (("ann", "p", ["x", 7], 6), "must be text"),
    ],
)
def test_a_bad_post_changes_nothing(post, message):
    live = at.Recommender(model="mp")
    live.observe("ann", "p", ["jazz"], 5)
    with pytest.raises(at.Error, match=message):
        live.observe(*post)
    assert (live.recommend(), live.latest) == (["jazz"], 5)
