"""The same posts, as different people and programs save them."""

import bz2
import gzip
import io
import json
import lzma
import zipfile
from datetime import UTC, date, datetime, time

import polars as pl
import pytest
import xlsxwriter

import actr_tags as at
from actr_tags.data import cleaning, files

MOMENT = datetime(2011, 3, 13, 19, 6)
SECONDS = MOMENT.replace(tzinfo=UTC).timestamp()
HEADER = ["user", "item", "tag", "time"]
ROWS = [[7, 10, "café", MOMENT], [7, 10, "a, b", MOMENT], [8, "007", 1984, MOMENT]]
POSTS = [("7", "10", SECONDS, ("café", "a, b")), ("8", "007", SECONDS, ("1984",))]


def times(*values, **options):
    frame = pl.DataFrame({"user": "a", "item": range(len(values)), "tag": "b", "time": values})
    return at.read(frame, **options).time.tolist()


TIMES = """13/03/2011 19:06|3/13/2011 7:06 PM|3/13/11 7:06pm|13.03.2011 19:06:00|13-03-2011 19:06
2011/03/13 19:06|2011.3.13 19:06|2011-3-13 19:06|13. 3. 2011, 19:06|13 Mar 2011 19:06
13-Mar-11 19:06
March 13, 2011 at 7:06 p.m.|Sunday, March 13th, 2011 7:06:00 PM|13th of March 2011, 19:06
Sun, 13 Mar 2011 20:06:00 +0100|Sun, 13 Mar 2011 19:06:00 GMT|Sun Mar 13 19:06:00 2011
Sun Mar 13 19:06:00 +0000 2011|Sun Mar 13 20:06:00 CET 2011|7:06 PM - 13 Mar 2011|13MAR2011:19:06:00
Sun Mar 13 2011 20:06:00 GMT+0100 (Central European Time)|13/Mar/2011:12:06:00 -0700
2011-03-13 15:06 EDT|2011-03-13 20:06:00 +01:00|2011-03-14 00:36 UTC+5:30|2011-03-13 19:06:00.000+00
2011-03-13 20:06 Europe/Vienna|2011-03-13T20:06+01:00[Europe/Vienna]|2011-03-13 7:06 PM UTC
2011-03-13t19:06:00z|20110313T190600Z|2011年3月13日 19:06|2011-03-13 19:06:00 +0000 UTC
3/14/2011 12:06 AM GMT+5|3/13/2011 12:06 PM PDT|1300043160.0|1300043160,0|1,300,043,160
1 300 043 160|1.30004316e9|1300043160000|1300043160000000
2011-03-13 08:06:00.0000000 PM +01:00|13/03/2011 14:06 -0500 EST|7:06 PM MAR 13 2011"""


@pytest.mark.parametrize("spelling", TIMES.replace("\n", "|").split("|"))
def test_spellings_of_a_time(spelling):
    assert times(spelling) == [SECONDS]


@pytest.mark.parametrize(
    "text",
    [
        *("March 2011", "13 March", "19:06", "31/02/2011", "13/03/2011 25:00", "13/03/2011 noon"),
        *("2011-03-13 19.06", "2011-03-13+01:00"),
        *("13/03/2011 19:06 CST", "13/03/2011 19:06 PM", "13/03/2011 19:06 Nowhere/Land"),
    ],
)
def test_an_incomplete_or_unclear_time_is_not_guessed(text):
    with pytest.raises(at.DataError, match="is not a time"):
        times(text)


def test_day_and_month_are_settled_for_the_whole_column():
    day = 86_400
    assert times("02/01/1970", "13/01/1970") == [day, 12 * day]
    assert times("02/01/1970", "01/13/1970") == [31 * day, 12 * day]
    assert times("02/01/1970", time_format="dmy") == [day]
    assert times("02/01/1970", time_format="mdy") == [31 * day]
    with pytest.raises(at.DataError, match=r"row 1: '02/01/1970' could be.*'dmy' or 'mdy'"):
        times("01/01/1970", "02/01/1970")
    with pytest.raises(at.DataError, match="'dmy' or 'ymd'"):
        times("13/03/11")
    with pytest.raises(at.DataError, match="row 1: '01/13/1970' is not a time"):
        times("13/01/1970", "01/13/1970")


def test_what_a_spreadsheet_makes_of_times():
    with pytest.raises(at.DataError, match="'excel' or 's'"):
        times(40615.7958333333)
    assert times("40615,7958333333", time_format="excel") == [SECONDS]
    assert times(40615, time_format="s") == [40615]
    with pytest.raises(at.DataError, match="rounded the time"):
        times("1.30004E+12")


def test_what_a_spreadsheet_makes_of_ids(read):
    posts = read("user,item,tag,time\n9,1.0,a,1\n9.0,1,b,1\n10,2.00,2.0,1\n")
    assert list(posts) == [("9", "1", 1, ("a", "b")), ("10", "2", 1, ("2.0",))]
    assert list(read("user,tag,time\n1.0,a,1\n1.5,a,1\n").users) == ["1.0", "1.5"]
    with pytest.raises(at.DataError, match="line 2: a spreadsheet or a float has rounded"):
        read("user,item,tag,time\n9,1.23457E+17,a,1\n")


def workbook(sheets, start=(0, 0), **options):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yy hh:mm", **options}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(start[0] + number, start[1], row)
            if name == "hidden":
                sheet.hide()
    return file.getvalue()


TABLE = [HEADER, *ROWS]
WORKBOOKS = {
    "plain": lambda: workbook({"a": TABLE}),
    "title": lambda: workbook({"a": [["Tags, 2011"], [], *TABLE[:2], [], *TABLE[2:]]}, (2, 1)),
    "1904": lambda: workbook({"a": TABLE}, date_1904=True),
    "other sheets": lambda: workbook(
        {"notes": [["Read me"]], "a": TABLE, "hidden": TABLE, "b": []}
    ),
    "mixed cells": lambda: workbook({"a": [*TABLE[:3], ["8", "007", "1984", "13/3/2011 19:06"]]}),
    "seconds": lambda: workbook({"a": [HEADER, *([*row[:3], SECONDS * 1000] for row in ROWS)]}),
    "date and time": lambda: workbook(
        {"a": [[*HEADER, "Date"], *([*row[:3], time(19, 6), date(2011, 3, 13)] for row in ROWS)]}
    ),
}


@pytest.mark.parametrize("spelling", WORKBOOKS)
def test_spellings_of_a_workbook(read, spelling):
    assert list(read(WORKBOOKS[spelling]())) == POSTS


def test_sheets_and_their_rows_are_named(read, tmp_path):
    book = workbook({"a": TABLE, "b": [HEADER, [1, 2, "x\ny", 3], [1, 2, "z"]]}, (2, 0))
    with pytest.raises(at.DataError, match=r"It has 'a', 'b'.*--sheet"):
        read(book)
    assert list(read(book, sheet="a")) == POSTS
    with pytest.raises(at.DataError, match="sheet 'b', row 5: there is no time"):
        read(book, sheet="b")
    with pytest.raises(at.DataError, match="no sheet 'c'"):
        read(book, sheet="c")
    with pytest.raises(at.DataError, match="damaged"):
        read(book[:900])
    read(workbook({"a": TABLE, "b": [["from", "to"], [7, 8]]}))
    assert at.read_network(tmp_path / "posts.csv").links.rows() == [("7", "8", 1)]


ANN, BOB = "a" * 32, "b" * 32
DUMPS = {
    "citeulike": "10|{0}|2011-03-13 19:06:00.0+00|café\n11|{1}|2011-03-13 20:06:00+01|time\n",
    "pints": "2011-03-13 19:06:00\t7\t10\tcafé\n2011-03-13 19:06:00\t8\t11\ttime\n",
    "movielens": "7::10::café::1300043160\n8::11::time::1300043160\n",
    "tagrec": '"7";"10";"1300043160";"café";""\n"8";"11";"1300043160";"time";""\n',
}
SAVINGS = {
    "plain": str.encode,
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "title": lambda text: f"Tags by user, date\nExported 2011\n\n{text}\n\n".encode("utf-8-sig"),
    "partly floats": lambda text: text.replace("11|", "11.0|").replace(":11:", ":11.0:").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode(), preset=0),
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("dump", DUMPS)
def test_spellings_of_a_dump(read, dump, saving):
    ann, bob = (ANN, BOB) if dump == "citeulike" else "78"
    posts = read(SAVINGS[saving](DUMPS[dump].format(ANN, BOB)))
    assert list(posts) == [(ann, "10", SECONDS, ("café",)), (bob, "11", SECONDS, ("time",))]


def test_a_title_is_told_from_a_header_and_from_a_faulty_record(read):
    assert "'My tags' was skipped" in read("My tags\n" + DUMPS["movielens"]).notes[0]
    assert len(read("UserID::MovieID::Tag::Timestamp\n" + DUMPS["movielens"])) == 2
    assert len(read('"1";"2";"3";"a,user,tag,time,url";""\n')) == 1
    with pytest.raises(at.DataError, match="line 1: a line of MovieLens"):
        read("7::10\n" + DUMPS["movielens"])
    for unclear in "film,who,when,word,x\n1,2,1300043160,a,\n", "ann|p|2011-03-13|jazz\n":
        with pytest.raises(at.DataError, match="needs a header"):
            read(unclear)


def test_bibsonomy_resources_are_types_and_hashes(read, tmp_path):
    rows = [(7, "a", 1, 1), (7, "b", 1, 1), (8, "a", 2, 1), (8, "c", 3, 2), (9, "d", 4, 2)]
    tas = "".join("\t".join(map(str, row)) + "\t2011-03-13 19:06:00\n" for row in rows)
    with pytest.raises(at.DataError, match="bookmark and bibtex beside it"):
        read(tas, "tas")
    assert list(read(tas, "tas", resource="content_id").resources) == ["1", "2", "3", "4"]
    (tmp_path / "bookmark").write_bytes(b"1\tff\turl\tone\\\n2\\\ttwo\n2\tff\turl\t\\N\n")
    (tmp_path / "bibtex").write_bytes(b"3\ta\\\tb\r\\\nc\\\\" + b"\t\\N" * 26 + b"\tff\tee\n")
    posts = at.read(tmp_path)
    assert [(post.user, post.resource, post.tags) for post in posts] == [
        ("7", "1:ff", ("a", "b")),
        ("8", "1:ff", ("a",)),
        ("8", "2:ff", ("c",)),
    ]
    assert list(posts.dropped.values()) == [1]


def test_json_as_python_writes_it(read):
    record = {"user": 7, "item": 1, "tags": ["NaN"], "time": 5, "title": float("nan")}
    for text in json.dumps(record), json.dumps([record], indent=2):
        assert list(read(text)) == [("7", "1", 5, ("nan",))]


def test_a_named_encoding_finds_the_stray_byte(read):
    with pytest.raises(at.DataError, match="line 3: the byte 0xe9"):
        read("user,tag,time\na,é,1\n".encode() + b"a,\xe9,2\n", encoding="utf-8")


def test_long_fields_are_refused(read, monkeypatch):
    with pytest.raises(at.DataError, match="line 3: the tag is longer than the limit"):
        read(f"user,tag,time\na,b,1\na,{'x' * 200_000},2\n")
    monkeypatch.setattr(cleaning, "MAX_TEXT", 5)
    with pytest.raises(at.DataError, match="line 2: the text is longer"):
        read("user,tag,time,text\na,b,1,a long text\n")


def test_what_unpacks_too_far_is_refused(read, monkeypatch):
    monkeypatch.setattr(files, "_HARMLESS", 1000)
    zipped, parquet, blanks = io.BytesIO(), io.BytesIO(), b" " * 2**20
    with zipfile.ZipFile(zipped, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", blanks)
    pl.select(user=pl.repeat(1, 10**6)).write_parquet(parquet)
    pl.select(user=pl.lit("x" * 2**20)).write_parquet(field := io.BytesIO(), statistics=False)
    packed = {
        "a.gz": gzip.compress(blanks),
        "rows.parquet": parquet.getvalue(),
        "field.parquet": field.getvalue(),
        "shared.xlsx": workbook({"a": [["x" * 30_000]] * 100}),
    }
    for name, content in (packed | dict.fromkeys(["a.zip", "a.xlsx"], zipped.getvalue())).items():
        with pytest.raises(at.DataError, match="over 250 times its size"):
            read(content, name)


def test_a_workbook_with_a_far_cell_or_entities_is_refused(read):
    with pytest.raises(at.DataError, match="1,000,001 rows and 16,001 columns"):
        read(workbook({"a": [["x"]]}, (10**6, 16_000)))
    file = io.BytesIO(workbook({"a": TABLE}))
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("xl/more.xml", '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>')
    with pytest.raises(at.DataError, match="DOCTYPE"):
        read(file.getvalue())
