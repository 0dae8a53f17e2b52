"""Files as people and other tools write them. All their content is synthetic."""

import json
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from click.testing import CliRunner

import actr_tags as at
from actr_tags.cli.commands import main

SAMPLES = Path(__file__).parent / "samples"
LABELS = {"tag": "labels.name", "user": "user.login", "resource": "number"}
RIGHT = [
    ("return_visit.csv", {}, "moss fern; moss; kelp", 1, 2),
    ("listening.csv", {"tag": "track"}, "one two; one; one", 1, 1),
    ("copied_rows.csv", {}, "moss; fern; kelp; reed", 2, 4),
    ("copied_rows_tagrec.txt", {}, "moss; fern", 1, 2),
    (
        "tags_between_spaces.json",
        {"tag_separator": " "},
        "moss fern kelp; fern moss; kelp reed moss",
        1,
        3,
    ),
    (
        "named_column_of_lists.csv",
        {"tag": "additional tags"},
        "moss tall_fern kelp; tall_fern moss; kelp reed",
        2,
        3,
    ),
    ("valid_multiline.csv", {}, "moss fern; kelp", 2, 2),
    ("carriage_return_in_text.csv", {}, "moss fern kelp; reed", 1, 2),
    ("truncated_tweets.jsonl", {}, "moss fern; waterlily reed; kelp", 3, 3),
    ("cut_hashtags.csv", {}, "waterlily", 1, 1),
    ("hashtag_edges.csv", {}, "moss; ね〜こ; い\uff5eぬ", 1, 3),
    ("twarc1.csv", {}, "memory tags; memory", 1, 2),
    ("twarc2.csv", {}, "memory tags; memory", 1, 2),
    ("hashtags_na.csv", {}, "memory tags", 1, 1),
    ("twitter_v2_pages.jsonl", {}, "moss; fern moss", 2, 2),
    ("mastodon.json", {}, "moss fern; moss", 2, 2),
    ("issue_labels.json", LABELS, "bug docs; bug; question", 3, 3),
    ("one_user.json", {"user": "", "resource": "href"}, "moss fern; moss", 1, 2),
    ("one_user.json", {"resource": "href"}, "moss fern; moss", 1, 2),
    ("tagrec_quotes.txt", {}, '12"_vinyl; a; 7"_single; x', 2, 3),
    ("tagrec_8_fields.txt", {}, "moss fern; moss; kelp", 2, 2),
    ("hetrec-delicious", {}, "alpha; beta", 2, 1),
    ("control_character.xml", {}, "a", 1, 1),
    ("many_columns.csv", {"tag": "Manual Tags"}, "moss", 1, 1),
]


def tags_of(posts):
    return "; ".join(" ".join(tag.replace(" ", "_") for tag in post.tags) for post in posts)


@pytest.mark.parametrize(("name", "options", "tags", "users", "resources"), RIGHT)
def test_a_sample_is_read_rightly(name, options, tags, users, resources):
    posts = at.read(SAMPLES / name, **options)
    assert (tags_of(posts), len(posts.users), len(posts.resources)) == (tags, users, resources)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("tags_between_spaces.json", "--tag-separator"),
        ("stray_byte.csv", "line 6: .*--encoding"),
        ("rounded_ids.csv", "line 2: .*rounded the resource"),
        ("double_colon.csv", "'issues', 'labels', 'dates', 'reporters'.*--user-column"),
        ("many_columns.csv", "'Manual Tags'"),
        ("issue_labels.json", "'labels.name'.*--tag-column"),
        ("one_user.json", "'href'.*--user-column"),
    ],
)
def test_a_doubtful_sample_is_refused_with_the_way_out(name, message):
    with pytest.raises(at.DataError, match=message):
        at.read(SAMPLES / name)


@pytest.mark.parametrize(
    ("name", "links"),
    [
        ("contacts.csv", "12 21"),
        ("konect_time.txt", "12 23"),
        ("konect_sym.txt", "12 23 21 32"),
        ("networkx.txt", "12 23"),
        ("hetrec-delicious", "89 98"),
    ],
)
def test_a_sample_network(name, links):
    assert at.read_network(SAMPLES / name).links.rows() == [(*x, 1) for x in links.split()]


@pytest.mark.parametrize("name", ["copied_rows.csv", "copied_rows_tagrec.txt"])
def test_a_copy_gives_no_test_post_away(name):
    with pytest.warns(at.DataWarning, match="copies of a post"):
        posts = at.read(SAMPLES / name)
    assert posts.dropped == {"copies of a post": len(posts)}
    assert "copies of a post" in repr(posts)
    assert at.evaluate(posts, "bll").summary()["ndcg@10"].item() == 0


def test_texts_of_the_samples():
    assert at.read(SAMPLES / "mastodon.json").text[0] == "look #moss #fern"
    assert at.read(SAMPLES / "twarc2.csv").text[1] == "Slides\n#memory"
    assert at.read(SAMPLES / "tagrec_8_fields.txt").text[1] == "A title\n\nA few words"
    retweet = at.read(SAMPLES / "truncated_tweets.jsonl").text[1]
    assert retweet == "RT @cy: by the pond #waterlily #reed"
    assert at.read(SAMPLES / "cut_hashtags.csv").dropped["hashtags that were cut off"] == 2


def test_nested_keys_have_the_same_names_in_frames():
    records = json.loads((SAMPLES / "issue_labels.json").read_text())
    for frame in pl.DataFrame(records), pd.DataFrame(records), pd.json_normalize(records):
        assert tags_of(at.read(frame, **LABELS)) == "bug docs; bug; question"


def json_lines(*records):
    return "\n".join(map(json.dumps, records))


def test_twitter_v2_keeps_whole_texts_apart_from_the_tweets(read):
    def tweet(number, text, **more):
        return {"id": number, "author_id": "7", "created_at": number, "text": text, **more}

    retweet = tweet(1, "RT @b: #wat…", referenced_tweets=[{"type": "retweeted", "id": "9"}])
    quote = tweet(2, "see #kelp", referenced_tweets=[{"type": "quoted", "id": "9"}])
    long = tweet(3, "#moss and…", note_tweet={"text": "#moss and #fern \ud83d"})
    includes = {"users": [{"id": "7", "username": "ann"}], "tweets": [tweet("9", "#water #reed")]}
    pages = {"data": [retweet, quote], "includes": includes}, {"data": long}, {"meta": {}}
    posts = read(json_lines(*pages))
    assert (tags_of(posts), list(posts.users)) == ("water reed; kelp; moss fern", ["ann"])


def test_a_stream_of_tweets_has_notices_and_keys_that_change_type(read):
    tweet = {"id_str": "1", "created_at": 5, "user": {"screen_name": "Ann"}, "text": "#a"}
    again = tweet | {"id_str": "2", "user": {"screen_name": "ann"}, "place": {"name": "x"}}
    posts = read(json_lines(tweet | {"place": False}, {"limit": {"track": 3}}, again))
    assert (len(posts), list(posts.users)) == (2, ["Ann"])
    assert posts.dropped == {"notices from Twitter": 1}


def test_a_users_own_archive_of_tweets(read):
    tweet = {"id_str": "1", "created_at": 5, "full_text": "#a", "display_text_range": ["0", "2"]}
    posts = read("window.YTD.tweets.part0 = " + json.dumps([{"tweet": tweet | {"lang": "en"}}]))
    assert list(posts) == [("user", "1", 5, ("a",))]


def test_a_boost_has_the_tags_of_its_status(read):
    status = json.loads((SAMPLES / "mastodon.json").read_text())[0]
    boost = status | {"id": "3", "content": "", "tags": [], "reblog": status}
    posts = read(json.dumps([status, boost]))
    assert (tags_of(posts), posts.text[1]) == ("moss fern; moss fern", "look #moss #fern")


@pytest.mark.parametrize(
    "ids",
    [[1.23456e18, 2.0], [1234567890123456.0, 2.0], [1234567890123450000, 2234567890123450000]],
)
def test_ids_that_went_through_a_float_are_refused(read, ids):
    frame = pd.DataFrame({"user": "a", "item": ids, "tag": "b", "time": 1})
    for source in frame, pl.DataFrame(frame.to_dict("list")):
        with pytest.raises(at.DataError, match="rounded the resource"):
            at.read(source)
    for text in frame.to_csv(), json.dumps(frame.to_dict("records")):
        with pytest.raises(at.DataError, match="rounded the resource"):
            read(text)


def test_xml_is_decoded_as_it_declares_or_as_the_user_says(read):
    row = '<posts><row Id="1" CreationDate="1" OwnerUserId="4" Tags="|café|"/></posts>'
    declared = '<?xml version="1.0" encoding="windows-1252"?>' + row
    assert tags_of(read(declared.encode("cp1252"))) == "café"
    assert tags_of(read(row.encode("cp850"), encoding="cp850")) == "café"
    with pytest.raises(at.DataError, match=r"line 2: .*--encoding"):
        read(("\n" + row).encode("cp850"))


def test_info_shows_the_roles_and_the_first_posts():
    line = ["info", str(SAMPLES / "issue_labels.json")]
    line += [f"--{role}-column={name}" for role, name in LABELS.items()]
    answer = json.loads(CliRunner().invoke(main, [*line, "--json"]).stdout)
    assert answer["columns"] == LABELS | {"time": "created_at", "text": "body"}
    assert answer["first_posts"][0]["tags"] == ["bug", "docs"]
    shown = CliRunner().invoke(main, line, env={"COLUMNS": "120"}).stdout
    assert "from labels.name" in shown
    assert "'bug', 'docs'" in shown


@pytest.mark.parametrize(
    "line",
    [
        "info {}",
        "replay {} -m bll",
        "evaluate {} -m bll",
        "evaluate example -m bll --test {}",
        "fit {} --fix offset",
        "compare {} -m bll(offset=1,decay=fit) -m bll(decay=fit)",
        "recommend {} -m bll",
        "prepare {}",
        "analyze {}",
        "simulate --like {} -m bll",
        "sweep {} -m bll --workers 1",
    ],
)
def test_every_command_says_what_was_dropped(line, example, tmp_path):
    frame = example[:150].to_frame().with_columns(user="x" + pl.col("user"))
    pl.concat([frame, frame[:7]]).write_parquet(file := tmp_path / "posts.parquet")
    result = CliRunner().invoke(main, [word.format(file) for word in line.split()])
    assert result.exit_code == 0, result.output
    assert "7 copies of a post" in " ".join(result.output.split())


ROWS = {"user": ["a", "a"], "item": [1, 2], "tag": ["x", "y"], "ts": [5, 6]}
RECORDS = pd.DataFrame(ROWS).to_dict("records")
SHAPES = {
    **{x: pd.DataFrame(ROWS).to_json(orient=x) for x in ("split", "index", "columns", "table")},
    "lists": json.dumps(ROWS),
    "wrapped": json.dumps({"date": "2021-03-01", "posts": RECORDS}),
    "pages": json_lines(*({"cursor": "c", "feed": [record]} for record in RECORDS)),
    "array of pages": json.dumps([{"data": RECORDS}, {"data": None}]),
    "gap": json.dumps([*RECORDS, None, {"user": "a", "ts": 7}]),
    "broken header": 'user,item,tag,ts,"a\nremark"\na,1,x,5,\na,2,y,6,\n',
    "unescaped quotes": 'user;id;ts;text\na;1;5;"a "fine" #x"\na;2;6;"12" of #y"\n',
    "bytes": "user,id,ts,text\na,1,5,b'a\\n#x #cu\\xe2\\x80\\xa6'\na,2,6,b'#y'\n",
    "lossy hashtags": "user,id,ts,text,hashtags\na,1,5,#x,#\na,2,6,#y,#y\n",
    "unquoted rating": '"a";"1";"5";"x";;4\n"a";"2";"6";"y";;\n',
}


@pytest.mark.parametrize("shape", SHAPES)
def test_other_shapes_of_the_same_posts(read, shape):
    assert list(read(SHAPES[shape])) == [("a", "1", 5, ("x",)), ("a", "2", 6, ("y",))]


def test_a_record_in_a_cell_is_no_user(read):
    frame = pd.DataFrame(ROWS | {"user": [{"name": "a", "followers": n} for n in (1, 2)]})
    with pytest.raises(at.DataError, match="line 2: the user is a whole record"):
        read(frame.to_csv())
