"""A table that pandas or polars writes is read back whole, whatever text its cells hold."""

import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import actr_tags as at

PIECES = [*"a1,;|\t\n\r\"'=#{[ \0\\é\u2028\x85", "\r\n", '""', "::", '";"', "\nb,r,t,5,x\n", "NA"]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=6).map("".join)
# Names are trimmed, so each begins and ends with a letter. So does a text, whose last carriage
# return pandas would leave unquoted before the end of the line.
cells = texts.map("x{}x".format)
WRITERS = {
    "pandas csv": lambda rows, path: pd.DataFrame(rows).to_csv(path),
    "pandas tabs": lambda rows, path: pd.DataFrame(rows).to_csv(path, sep="\t", index=False),
    "pandas quoted": lambda rows, path: pd.DataFrame(rows).to_csv(path, sep=";", quoting=1),
    "pandas json": lambda rows, path: pd.DataFrame(rows).to_json(path),
    "pandas records": lambda rows, path: pd.DataFrame(rows).to_json(path, orient="records"),
    "polars csv": lambda rows, path: pl.DataFrame(rows).write_csv(path),
    "polars tabs": lambda rows, path: pl.DataFrame(rows).write_csv(path, separator="\t"),
    "polars json lines": lambda rows, path: pl.DataFrame(rows).write_ndjson(path),
    "polars parquet": lambda rows, path: pl.DataFrame(rows).write_parquet(path),
}


@pytest.mark.parametrize("writer", WRITERS)
@given(
    records=st.lists(st.tuples(cells, cells, cells, texts), min_size=1, max_size=4),
    order=st.permutations(range(6)),
)
def test_any_text_comes_back(writer, tmp_path_factory, records, order):
    users, tags, bodies, remarks = map(list, zip(*records, strict=True))
    numbers = list(range(len(records)))
    columns = {"user": users, "item": numbers, "tag": tags, "time": numbers, "body": bodies}
    columns = [*columns.items(), ("remark", remarks)]
    rows, path = dict(columns[at] for at in order), tmp_path_factory.mktemp("table") / "posts"
    WRITERS[writer](rows, path)
    posts = at.read(path, tag_separator="")
    assert posts.text.to_list() == bodies
    assert list(posts) == list(at.read(pl.DataFrame(rows), tag_separator=""))


@given(st.lists(st.lists(cells, min_size=1, max_size=3), min_size=1, max_size=3))
def test_lists_of_any_text_come_back(tmp_path_factory, lists):
    frame = pd.DataFrame({"user": "a", "item": range(len(lists)), "tags": lists, "time": 5})
    frame.to_csv(path := tmp_path_factory.mktemp("lists") / "posts.csv")
    assert list(at.read(path)) == list(at.read(frame))


def test_an_apostrophe_is_removed_only_from_a_table_such_as_we_write(read):
    assert read("user,item,tag,time\na,r,'=x,1\n")[0].tags == ("'=x",)
    assert read("user,resource,tag,time\na,r,'=x,1\n")[0].tags == ("=x",)
    assert read("user,resource,tag,time\n@a,r,'=x,1\n")[0].tags == ("'=x",)
