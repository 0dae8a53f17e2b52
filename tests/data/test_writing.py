import csv

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import actr_tags as at
from actr_tags.data.spreadsheets import spreadsheet_safe, unguarded

SUFFIXES = ["csv", "tsv", "parquet", "jsonl", "txt"]
NAMES = ["007", "NA", "=1+1", "'=1+1", "-5", "'-5", "a,b", "a\nb", 'a"b', '"a"', "a\tb", "é;|"]
PIECES = [*"a1,;|\t\n\r\"'=-#{ \0\\é\u2028", "9.0", '""']
names = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join).filter(str.strip)


def posts_of(*rows):
    return at.read(pl.DataFrame(rows, ["user", "resource", "time", "tags"], orient="row"))


@pytest.mark.parametrize("suffix", SUFFIXES[:4])
def test_awkward_names_and_times_come_back(suffix, tmp_path):
    posts = posts_of(*((name, name, 1.3e9 + n / 7, [name, "x"]) for n, name in enumerate(NAMES)))
    (file,) = at.write(posts, tmp_path / f"posts.{suffix}")
    assert list(at.read(file)) == list(posts)
    assert at.read(file).digest == posts.digest


@pytest.mark.parametrize("suffix", SUFFIXES)
@given(
    rows=st.lists(
        st.tuples(names, names, st.just(5), st.tuples(names).map(list)), min_size=1, max_size=3
    )
)
def test_what_is_written_comes_back(suffix, tmp_path_factory, rows):
    posts, path = posts_of(*rows), tmp_path_factory.mktemp("any") / f"posts.{suffix}"
    try:
        at.write(posts, path)
    except at.DataError:
        assert not list(path.parent.iterdir())
    else:
        assert at.read(path).digest == posts.digest


@pytest.mark.parametrize("suffix", SUFFIXES[:4])
@pytest.mark.parametrize("time", [2009.0, 20090301.0, 2e11, -5.25, 1e-7])
def test_times_that_look_like_something_else(suffix, time, tmp_path):
    frame = pl.DataFrame({"user": ["a"], "item": "r", "tag": "t", "time": time})
    (file,) = at.write(at.read(frame, time_format="s"), tmp_path / f"posts.{suffix}")
    assert at.read(file)[0].time == time


def test_trimming_reaches_past_invisible_characters():
    assert posts_of(("\u200b\na\t\ufeff", "r", 5, ["x"]))[0].user == "a"


def test_layouts(tmp_path):
    posts = posts_of(("ann", "007", 5, ["=a", "b"]))
    for format, text in {
        "csv": "user,resource,tag,time\nann,007,'=a,5\nann,007,b,5\n",
        "jsonl": '{"user":"ann","resource":"007","time":5,"tags":["=a","b"]}\n',
        "tagrec": '"ann";"007";"5";"=a,b";""\n',
        "tensor": "ann\t007\t=a\nann\t007\tb\n",
        "mymedialite": "ann\t007\n",
    }.items():
        at.write(posts, tmp_path / "out", format)
        assert (tmp_path / "out").read_text() == text


def test_returns_to_a_resource_stay_apart(tmp_path):
    posts = posts_of(("a", "r", 1, ["x"]), ("a", "r", 2, ["y"]))
    for suffix in SUFFIXES:
        assert list(at.read(*at.write(posts, tmp_path / f"posts.{suffix}"))) == list(posts)


def test_posts_that_look_like_copies_come_back(tmp_path):
    twice = posts_of(("a", "r", 1, ["x"])).take([0, 0])
    for suffix in SUFFIXES[:4]:
        assert list(at.read(*at.write(twice, tmp_path / f"posts.{suffix}"))) == list(twice)
    with pytest.raises(at.DataError, match="copies"):
        at.write(twice, tmp_path / "posts.txt")


def test_a_split_for_tagrec_with_ids_and_a_legend(tmp_path):
    posts = posts_of(("a", "r", 2, ["x,y"]), ("a", "s", 1, ["=z"]), ("b", "r", 3, ["=z"]))
    split, network = at.split_last_post(posts), at.read_network(pl.DataFrame({"x": "b", "y": "a"}))
    with pytest.raises(at.DataError, match=r"',' in a tag.*--ids"):
        at.write(split, tmp_path / "p.txt")
    at.write(split, tmp_path / "p.txt", ids=True, network=network)
    text = {file.name: file.read_text() for file in tmp_path.iterdir()}
    assert text["p.txt"] == text["p_train.txt"] + text["p_test.txt"]
    assert (text["p_test.txt"], text["p_network.txt"]) == ('"0";"1";"2";"1";""\n', "1\t0\n")
    legend = list(csv.reader(text["p_legend.csv"].splitlines()))
    assert legend[-2:] == [["tag", "0", "'=z"], ["tag", "1", "x,y"]]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_written_split_scores_as_the_whole(suffix, example, tmp_path):
    parts, models = at.split_last_post(example), ["bll_ac+mp_r", "mp"]
    _, train, test = at.write(parts, tmp_path / f"split.{suffix}")
    assert [at.read(train).digest, at.read(test).digest] == [part.digest for part in parts]
    whole, apart = at.evaluate(example, models), at.evaluate(train, models, test=test)
    metrics = ["f1@5", "mrr@10", "map@10", "ndcg@10"]
    assert whole.summary()[metrics].equals(apart.summary()[metrics])


def test_no_part_of_a_split_replaces_an_input(example, tmp_path):
    (file,) = at.write(example, tmp_path / "p_test.csv")
    with pytest.raises(at.Error, match="is an input"):
        at.write(at.split_last_post(at.read(file)), tmp_path / "p.csv")
    assert len(list(tmp_path.iterdir())) == 1


@given(st.lists(names | st.none(), min_size=1))
def test_no_formula_is_left_and_the_guard_comes_off(texts):
    table = pl.DataFrame({"text": pl.Series(texts, dtype=pl.String), "number": -1.5})
    safe = spreadsheet_safe(table)
    assert not any(text.lstrip().startswith("=") for text in safe["text"].drop_nulls())
    assert unguarded(safe).equals(table)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"user":"a","time":1,"tag":"x"}\n\n{"user":', "line 3: this is not JSON"),
        (b'{"user":"a","time":1,"tag":"x"}\n\n{"time":1,"tag":"x"}', "line 3: there is no user"),
        (b"PAR1 nothing PAR1", "damaged Parquet"),
    ],
)
def test_bad_files_are_explained(content, message, tmp_path):
    (tmp_path / "bad").write_bytes(content)
    with pytest.raises(at.DataError, match=message):
        at.read(tmp_path / "bad")
