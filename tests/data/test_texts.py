"""All texts here are synthetic."""

import bz2
import gzip
import json
import lzma
import math

import polars as pl
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import actr_tags as at
from actr_tags.cli.commands import main
from actr_tags.data import files
from actr_tags.data.markup import hashtags_of, unescaped
from actr_tags.data.splitting import pair_up
from actr_tags.data.words import words_of

TWEETS = """id,id_str,user_id,screen_name,created_at,full_text
1e0,1,7,Ann,Thu Jan 01 01:00:05 +0100 1970,"Tea, milk
and, yes, #Cake &amp; #tea"
2e0,2,8,bob,Thu Jan 01 00:00:06 +0000 1970,We&#39;re #1
3e0,3,7,Ann,Thu Jan 01 00:00:07 +0000 1970,@bob #tea
3e0,3,7,Ann,Thu Jan 01 00:00:07 +0000 1970,@bob #tea
4e0,4,8,bob,Thu Jan 01 00:00:08 +0000 1970,=1+1 #sums
"""
DUMP = """\ufeff<?xml version="1.0" encoding="utf-8"?>
<posts>
<row Id="1" PostTypeId="1" CreationDate="1970-01-01T00:00:01.500" OwnerUserId="9" Title="a&lt;b"
 Body="&lt;p&gt;x &amp;lt; y&lt;/p&gt;&lt;p&gt;z&lt;/p&gt;" Tags="{}" />
<row Id="2" PostTypeId="2" CreationDate="1970-01-01T00:00:02" Body="answer" />
<row Id="3" PostTypeId="1" CreationDate="1970-01-01T00:00:03" Title="Who" Tags="|c#|" />
</posts>"""
FOLLOWS = pl.DataFrame({"follower": ["@ann", "bob", "cy"], "followee": ["Bob", "Ann", "bob"]})


@pytest.fixture
def saved(tmp_path):
    def save(content, name="posts"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        ("#1 a#b &#39; &amp;#x27; http://x.org/#top x.org/a?#top #\ufe0f\u20e3go #_", []),
        ("#हिन्दी, \uff03東京 #cafe\u0301!", ["हिन्दी", "東京", "cafe\u0301"]),
        ("#می\u200cروم #2020vision", ["می\u200cروم", "2020vision"]),
        ("#a/#b&amp; #c &#x #y#z #http://x ❤\ufe0f#d\n#e's", list("abcde")),
    ],
)
def test_hashtags(text, tags):
    assert hashtags_of(unescaped(pl.Series([text]))).to_list() == [tags]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(
        st.sampled_from([*" \n\u3000\u200c\u0301(/.-_#", "\n\n", "&amp;", "www.", "word", "é"])
        | st.builds(
            "{}{}qq".format,
            st.sampled_from(["#", " #", " \uff03", " &#35;", " &num;"]),
            st.text(st.characters(categories=["L", "M", "Nd"]), max_size=3),
        ),
        max_size=12,
    )
)
def test_no_hashtag_is_left_among_the_words(pieces):
    frame = pl.DataFrame({"user": "a", "time": 1, "text": ["".join(pieces) + " #Zqq"]})
    posts = at.read(frame)
    assert "zqq" in posts[0].tags
    assert not words_of(posts.text)["spelt"].str.contains("qq").any()


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress])
def test_tweets(pack, saved):
    posts = at.read(saved(pack(TWEETS.encode())))
    assert list(posts)[:2] == [("Ann", "1", 5, ("cake", "tea")), ("Ann", "3", 7, ("tea",))]
    assert posts.text[0] == "Tea, milk\nand, yes, #Cake & #tea"
    assert posts.dropped == {"posts without a hashtag": 1, "copies of a post": 1}


def test_tweets_as_json(saved):
    tweet = {"id": 5, "user": {"id": 1, "screen_name": "a"}, "created_at": 9, "text": "#b"}
    assert list(at.read(saved(json.dumps(tweet)))) == [("a", "5", 9, ("b",))]


def test_bad_packed_files(saved, monkeypatch):
    with pytest.raises(at.DataError, match="cannot be read"):
        at.read(saved(gzip.compress(TWEETS.encode())[:-20]))
    monkeypatch.setattr(files, "MAX_BYTES", 1000)
    with pytest.raises(at.DataError, match="unpacks to more"):
        at.read(saved(gzip.compress(b" " * 2000)))


def test_a_post_takes_its_latest_text():
    rows = {"user": "a", "item": "r", "tag": ["x", "y"], "time": [2, 1], "text": ["new", "old"]}
    posts, bare = at.read(pl.DataFrame(rows)), at.read(pl.DataFrame(rows), text="")
    assert posts.to_frame()["text"].to_list() == ["new"]
    assert bare.text is None
    assert bare.digest != posts.digest


@pytest.mark.parametrize("tags", ["&lt;c++&gt;&lt;.net&gt;", "|c++|.net|", "c++,.net"])
def test_stack_exchange(tags, saved):
    export = (
        "Id\tPostTypeId\tCreationDate\tOwnerUserId\tTitle\tBody\tTags\n"
        f"1\t1\t1.5\t9\ta<b\t<p>x &lt; y</p><p>z</p>\t{unescaped(pl.Series([tags]))[0]}\n"
        "2\t2\t2\t\t\tanswer\t\n3\t1\t3\t\tWho\t\tc#\n"
    )
    for content in DUMP.format(tags), export:
        posts = at.read(saved(content))
        assert list(posts) == [("9", "1", 1.5, ("c++", ".net")), ("anonymous-3", "3", 3, ("c#",))]
        assert posts.text.to_list() == ["a<b\n\nx < y z", "Who\n\n"]
        assert posts.dropped == {"answers": 1}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('<!DOCTYPE posts [<!ENTITY a "b">]><posts/>', "entities"),
        (DUMP[:-20], "incomplete"),
        ('<?xml version="1.0"?><users/>', "Posts.xml"),
        ("<posts/>", "no questions"),
    ],
)
def test_bad_dumps(content, message, saved):
    with pytest.raises(at.DataError, match=message):
        at.read(saved(content))


def test_resources_texts(saved):
    tags = saved("1::7::fun::5\n1::8::sad::6\n", "tags.dat")
    saved("7::Up: Away (2009)::Comedy|Drama\n", "movies.dat")
    assert at.read(tags.parent).text.to_list() == ["Up: Away (2009)\n\nComedy|Drama", None]
    assert at.read(tags, resource_text="").text is None
    for table in "8\tRain, again\n", 'title,item\n"Rain, again",8\n', "8;Rain, again":
        assert at.read(tags, resource_text=saved(table)).text.to_list() == [None, "Rain, again"]
    with pytest.raises(at.DataError, match="none of the resources"):
        at.read(tags, resource_text=saved("9,Other"))


@pytest.mark.parametrize("suffix", ["csv", "parquet", "jsonl"])
def test_text_and_network_are_written(suffix, saved, tmp_path):
    prepared = at.prepare(at.read(saved(TWEETS), network=FOLLOWS), split="last-post")
    _, train, test, network = at.write((prepared.train, prepared.test), tmp_path / f"o.{suffix}")
    train, test = pair_up(at.read(train, network=network), at.read(test))
    assert train.text.equals(prepared.train.text)
    assert test.text.to_list() == ["@bob #tea"]
    assert test.network.links.rows() == [("Ann", "bob", 1), ("bob", "Ann", 1)]


def test_lost_text_is_announced(saved, tmp_path):
    posts = at.read(saved(TWEETS))
    with pytest.warns(UserWarning, match="leaves out the posts' text"):
        (file,) = at.write(posts[:1], tmp_path / "o.tsv")
    train, _ = pair_up(posts, at.read(file))
    assert train.text is None
    assert "no model uses it" in train.notes[-1]


def test_exposure():
    links = pl.DataFrame({"follower": [*"abbca"], "followee": [*"ccccb"], "weight": 5})
    status = at.read_network(links, weights="status").links["weight"]
    assert status.to_list() == pytest.approx([math.log2(3)] * 4 + [1])
    assert set(at.read_network(links, weights="equal").links["weight"]) == {1}


def test_a_network_that_hardly_matches_is_flagged():
    rows = pl.DataFrame({"user": [*"abc"], "tag": "t", "time": 1})
    posts = at.read(rows, network=pl.DataFrame({"from": [*"axy"], "to": "b"}))
    assert "2 of 3 users follow no one" in posts.notes[-1]


def test_info(saved):
    network = saved(FOLLOWS.write_csv(), "follows.csv")
    line = ["info", str(saved(TWEETS)), "--network", str(network), "--exposure", "status", "--json"]
    data = json.loads(CliRunner().invoke(main, line).stdout)["data"]
    assert data["with_text"] == 3
    assert list(data["network"].values()) == [2, 1, 0, 0]


@pytest.mark.parametrize(
    ("name", "posts"),
    [("senators", 48_116), ("se-cardano", 1042), ("se-datascience-meta", 257), ("se-ai", 2151)],
)
def test_real_sets(name, posts, real_data):
    assert at.read(real_data / name).describe()["with_text"] == posts
