"""Texts become bags of words, whatever their portions, and no hashtag is among the words."""

import re
from collections import Counter

import attrs
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from actr_tags.data.words import words_of
from actr_tags.folksonomy.logs import Folksonomy
from actr_tags.folksonomy.texts import bags_of
from folksonomies import from_posts

pieces = st.sampled_from(["Cats", "cat", "grass", "is", "#tag", "www.a.org", "\n\n", "dogs,"])
texts = st.lists(st.lists(pieces, max_size=8).map(" ".join), min_size=1, max_size=6, unique=True)


def counted(text):
    words = re.findall(r"\w+", re.sub(r"#tag|www\S+", "", text).lower())
    return Counter({"cats": "cat", "dogs": "dog"}.get(word, word) for word in words)


@given(texts)
def test_a_bag_has_each_word_once_with_its_count(texts):
    bags, expected = bags_of(texts), []
    for text in texts:
        title = counted(text.partition("\n\n")[0] if "\n\n" in text else "")
        expected += [(word, count, title[word]) for word, count in counted(text).items()]
    words = [bags.names[word] for word in bags.words]
    assert list(zip(words, bags.counts, bags.in_title, strict=True)) == expected
    assert bags.sizes.tolist() == [len(counted(text)) for text in texts]


def test_a_log_that_shares_texts_finds_each_post_its_own(monkeypatch):
    monkeypatch.setattr("actr_tags.folksonomy.texts._PORTION", 8)
    posts = from_posts([("ann", str(time), time, "a") for time in range(4)])
    posts = attrs.evolve(posts, text=pl.Series(["one two", None, "three", "one two"]))
    known = Folksonomy(posts).log.texts
    later = Folksonomy(posts[2:], known)
    log, numbers = later.log, later.text_ids
    words = log.texts.words(numbers)[0].chunk
    assert [log.texts.spelt[word] for word in words] == ["three", "one", "two"]


@pytest.mark.parametrize("start", ["", "\u301c", "\uff5e", "\u30fb", "\xb7", "_"])
def test_no_hashtag_is_a_word_however_it_starts(start):
    assert words_of(pl.Series([f"on #{start}moss"]))["spelt"].to_list() == ["on"]
