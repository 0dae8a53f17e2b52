"""Accuracy on real data against figures from elsewhere: the thesis' F1@5, MRR, MAP and nDCG."""

import math

import pytest

import actr_tags as at

# Measured with TagRec at commit 14d667c, on the same files.
TAGREC = {
    "lastfm": {
        "mp_u": (0.1938, 0.1929, 0.2266, 0.2923),
        "mp_r": (0.1995, 0.1865, 0.2268, 0.2833),
        "mp_ur": (0.2586, 0.2510, 0.3015, 0.3862),
        "bll": (0.2025, 0.2130, 0.2502, 0.3132),
        "bll_ac": (0.2511, 0.2604, 0.3128, 0.3759),
        "bll_ac+mp_r": (0.2838, 0.2839, 0.3446, 0.4259),
    },
    "movielens": {
        "mp_u": (0.0774, 0.1562, 0.1594, 0.1772),
        "mp_r": (0.1351, 0.2113, 0.2234, 0.2716),
        "mp_ur": (0.1538, 0.2602, 0.2692, 0.3289),
        "bll": (0.0795, 0.1684, 0.1723, 0.1872),
        "bll_ac": (0.0867, 0.1837, 0.1881, 0.2031),
        "bll_ac+mp_r": (0.1604, 0.2658, 0.2764, 0.3380),
    },
}
# Kowald (2017), Table 5.1.
THESIS = {
    "lastfm": {"mr_u": (0.189, 0.195, 0.228, 0.293), "ac_u": (0.202, 0.205, 0.248, 0.302)},
    "movielens": {"mr_u": (0.076, 0.164, 0.168, 0.183), "ac_u": (0.077, 0.156, 0.160, 0.176)},
}


@pytest.mark.parametrize("split", ["lastfm", "movielens"])
@pytest.mark.parametrize(("figures", "tolerance"), [(TAGREC, 0.001), (THESIS, 0.003)])
def test_tagrec_splits(real_data, split, figures, tolerance):
    train, test = (
        real_data / "tagrec-splits" / f"{split}_{part}.txt" for part in ("train", "test")
    )
    results = at.evaluate(train, list(figures[split]), test=test, metrics="thesis")
    for model, _, *metrics, _ in results.summary().iter_rows():
        assert metrics == pytest.approx(figures[split][model], abs=tolerance), model


def headline(results):
    return results.summary(["f1@5", "ndcg@10"]).row(0)[1:4]


# From an independent plain-Python BLL_AC+MP_r: posts tested, F1@5 and nDCG@10.
@pytest.mark.parametrize(
    ("name", "last_post", "replay"),
    [
        ("lastfm-2k", (1640, 0.292, 0.419), (71064, 0.291, 0.447)),
        ("ml-10m", (2275, 0.161, 0.335), (55484, 0.220, 0.466)),
    ],
)
def test_publishers_files(real_data, name, last_post, replay):
    posts = at.read(real_data / name)
    merged = at.read(real_data / name, revisit_after=math.inf)  # as that implementation reads
    assert at.evaluate(posts, "mr_u").by_post().equals(at.evaluate(merged, "mr_u").by_post())
    replayed = at.replay(merged, "bll_ac+mp_r", metrics="thesis")
    assert headline(replayed) == pytest.approx(replay, abs=0.003)
    # Those figures break ties by time. We go by the file, as TagRec does: see docs/results.md.
    by_time = at.evaluate(merged.take(merged.time_order()), "bll_ac+mp_r", metrics="thesis")
    assert headline(by_time) == pytest.approx(last_post, abs=0.003)
    by_file = at.evaluate(posts, "bll_ac+mp_r", metrics="thesis")
    assert headline(by_file) == pytest.approx(last_post, abs=0.004)


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("lastfm-2k/hetrec2011-lastfm-2k.zip", (85028, 1892, 12523, 9749, 186479)),
        ("ml-10m/tags.dat", (62197, 4009, 7601, 15238, 95574)),
        ("ml-latest-small", (1802, 58, 1572, 1475, 3683)),
    ],
)
def test_sizes(real_data, name, counts):
    assert tuple(at.read(real_data / name).counts.values()) == counts
