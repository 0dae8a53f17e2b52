import zipfile
from datetime import datetime

import pandas as pd
import polars as pl
import pytest

import actr_tags as at

CLEAN = """user,resource,tag,time
7,10,café,1300000000
7,10,a; b,1300000060
8,10,rock,1300000030
"""
POSTS = [("7", "10", 1300000060, ("café", "a; b")), ("8", "10", 1300000030, ("rock",))]


def with_times(*times):
    text = CLEAN
    for old, new in zip(("1300000000", "1300000060", "1300000030"), times, strict=True):
        text = text.replace(old, new)
    return text


SPELLINGS = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-32": CLEAN.encode("utf-32"),
    "two carriage returns": CLEAN.replace("a; b", '"a; b"').replace("\n", "\r\r\n"),
    "decomposed": CLEAN.replace("é", "e\u0301"),
    "no-break space": CLEAN.replace("a; b", "a;\u00a0b"),
    "semicolons": CLEAN.replace("a; b", '"a; b"').replace(",", ";"),
    "spaces": CLEAN.replace(",", ", "),
    "spaces and quotes": CLEAN.replace("rock", '"rock"').replace(",", ", "),
    "title": "Tags of users, 2011\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n8", "\n\n,,,\n  \n8") + "\n\n",
    "trailing commas": CLEAN.replace("0\n", "0,\n"),
    "header": CLEAN.replace("user,resource,tag,time", "User ID,movieId,TAG,Timestamp"),
    "spreadsheet ids": CLEAN.replace(",10,", ".0,10.0,"),
    "milliseconds": CLEAN.replace("0\n", "0000\n"),
    "iso": with_times("2011-03-13T07:06:40Z", "2011-03-13 08:07:40+01:00", "2011-03-13 07:07:10"),
    "lists as pandas writes them": "user,item,tags,time\n7,10,\"['café', 'a; b']\",1300000060\n"
    "8,10,['rock'],1300000030\n",
    "movielens": CLEAN.partition("\n")[2].replace(",", "::"),
    "tagrec": '"7";"10";"1300000060";"café,a; b";"t1,t2";"4"\n"8";"10";"1300000030";"rock"\n',
    "tagrec from a spreadsheet": '7,10,1300000060,"café,a; b",\n8,10,1300000030,rock,\n',
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spellings_of_the_same_posts(read, spelling):
    posts = read(SPELLINGS[spelling])
    assert list(posts) == POSTS
    assert posts.digest == read(CLEAN).digest


def test_names_stay_text(read):
    names = ["007", "7", "1e3", "NA", "null", "7.0"]
    posts = read("user,item,tag,time\n" + "".join(f"{n},{n},{n},1\n" for n in names))
    assert list(posts) == [(name, name, 1, (name.lower(),)) for name in names]


@pytest.mark.parametrize("tag", ['12" vinyl', "ã…berg", "℃㎡№§°", "\x1b[31m", "=1+1"])
def test_odd_tags_survive(read, tag):
    assert read(f"user,item,tag,time\nann,p,{tag},1\nbob,p,x,2\n")[0].tags == (tag,)


def test_quotes_between_tabs_may_be_plain_text(read):
    posts = read('user\titem\ttag\ttime\na\tp\t"great\t1\na\tp\told\t2\na\tp\tmovie"\t3\n')
    assert posts[0].tags == ('"great', "old", 'movie"')


def test_gaps_in_a_list_are_not_tags():
    frame = pd.DataFrame({"user": ["a"], "tags": [["x", None, float("nan")]], "time": [1]})
    assert at.read(frame)[0].tags == ("x",)


def test_a_post_is_dated_by_its_latest_row_and_cleaned(read):
    posts = read("user,item,tag,time\nann,p, Jazz ,9\nbob,p,x,2\nann,p,JAZZ,9\nann,p,,50\n")
    assert list(posts) == [("bob", "p", 2, ("x",)), ("ann", "p", 9, ("jazz",))]
    assert posts.dropped == {"blank tags": 1, "tags repeated in a post": 1}


def test_a_late_return_can_be_a_post_of_its_own(read):
    text = "user,item,tag,time\nann,p,a,0\nann,p,b,50\nann,p,a,500\n"
    assert [post[2:] for post in read(text, revisit_after=60)] == [(50, ("a", "b")), (500, ("a",))]


def test_without_resources_a_post_is_a_user_and_a_time(read):
    posts = read("user,tag,time\nann,a,1\nann,b,1\nann,a,2\n")
    assert [post.tags for post in posts] == [("a", "b"), ("a",)]
    assert posts.describe()["folksonomy"] == "narrow"


def test_a_line_of_tags_is_a_post(read):
    posts = read("user,item,tags,time\nann,p,a|b,1\nann,p,c,2\nann,q,,3\n")
    assert [post.tags for post in posts] == [("a", "b"), ("c",)]
    assert posts.dropped["posts without a tag"] == 1


def test_unusual_columns_and_times_can_be_named(read):
    text = "who,song,word,day\nann,p,a,02/01/1970\n"
    named = {"user": "who", "resource": "song", "tag": "word", "time": "day"}
    assert read(text, **named, time_format="%d/%m/%Y")[0] == ("ann", "p", 86400, ("a",))
    assert read(CLEAN.replace("café", "джаз").encode("cp1251"), encoding="cp1251").tags[0] == "джаз"


def test_movielens_tags_may_hold_colons(read):
    posts = read('1::2:::-)::5\n1::2::"a::b", c:::6\n', "tags.dat")
    assert posts[0].tags == (":-)", '"a::b", c:')


def test_lastfm_as_zip_folder_and_file(tmp_path):
    files = {
        "tags.dat": "tagID\ttagValue\r\n1\tEspañol\r\n2\t80's\r\n".encode("cp1252"),
        "user_taggedartists-timestamps.dat": (
            b"userID\tartistID\ttagID\ttimestamp\r\n"
            b"2\t52\t2\t1238536800000\r\n2\t52\t1\t1238536800000\r\n3\t9\t1\t-428720400000\r\n"
        ),
    }
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name, content in files.items():
            archive.writestr(f"wrapped/{name}", content)
        archive.extractall(tmp_path)
    for source in "a.zip", "wrapped", "wrapped/user_taggedartists-timestamps.dat":
        assert list(at.read(tmp_path / source)) == [
            ("2", "52", 1238536800, ("80's", "español")),
            ("3", "9", -428720400, ("español",)),
        ]


@pytest.mark.parametrize("frame", [pl.DataFrame, pl.LazyFrame, pd.DataFrame])
def test_data_frames(frame):
    rows = {"userId": [7, 7, 8], "item": [10.0] * 3, "tag": ["Café", "a; b", "rock"]}
    seconds = [1300000000, 1300000060, 1300000030]
    dates = [datetime(2011, 3, 13, 7, *time) for time in ((6, 40), (7, 40), (7, 10))]
    for times in seconds, dates:
        assert list(at.read(frame(rows | {"time": times}))) == POSTS
    lists = {"user": ["7", "8"], "item": ["10"] * 2, "tags": [["café", "a; b"], ["rock"]]}
    assert list(at.read(frame(lists | {"time": seconds[1:]}))) == POSTS
    with pytest.raises(at.DataError, match="row 1: there is no user"):
        at.read(frame(rows | {"userId": [7, None, 8], "time": seconds}))


def test_a_pandas_time_zone_is_respected():
    time = pd.to_datetime(["1970-01-01 02:00+01:00"])
    assert at.read(pd.DataFrame({"user": "a", "tag": "b", "time": time}))[0].time == 3600


def test_posts_survive_their_own_frame(example):
    assert at.read(example.to_frame()).digest == example.digest
    assert "synthetic" in example.notes[0]


def test_an_existing_path_wins_over_a_name(read, tmp_path, monkeypatch):
    read(CLEAN, "example")
    monkeypatch.chdir(tmp_path)
    assert list(at.read("example")) == POSTS


FAULTS = {
    "is empty": " \n",
    "has no rows": "user,item,tag,time\n",
    "has no time column": "user,item,tag\nann,p,a\n",
    "line 2: there is no time": "user,item,tag,time\nann,p,a,\n",
    "line 5: there is no time": CLEAN + "9,10\n",
    "line 7: 'soon' is not a time": CLEAN + '9,10,"two\nlines",1300000000\n9,10,x,soon\n',
    "line 5: 'nan' is not a time": CLEAN + "9,10,x,nan\n",
    "line 5: '1300000000000' is not a time": CLEAN + "9,10,x,1300000000000\n",
    "line 3: most times are milliseconds": with_times(
        "1300000000000", "1300000060", "1300000030000"
    ),
    "could be years or seconds": with_times("2009", "2010", "2011"),
    "could be dates or seconds": with_times("20090301", "20100301", "20110301"),
    "line 2: '01/02/2011' could be.*--time-format": with_times(*["01/02/2011"] * 3),
    "line 5: there is no user": CLEAN + ",10,x,1\n",
    "line 5: there are 5 fields": CLEAN + "9,10,x,y,1\n",
    "line 5: there are 6 fields": CLEAN + "9,10,x,y,z,1\n",
    "line 5: a double quote": CLEAN + '9,10,"x,1\n9,10,y,2\n',
    "one of 'song'": CLEAN.replace("resource", "song"),
    "'date' and 'time' could each be": "user,tag,date,time\na,b,2011-01-01,1293840000\n",
    "separated by ',' or ';'": 'user,tags,time\na,"b,c;d",1\n',
    "or be one to a row": 'user,tags,time\na,"good, bad",1\na,ugly,1\n',
    "could be dates with times": with_times(*["200903011200"] * 3),
    "all are blank": "user,tag,time\na, ,1\n",
    "needs a header.*has 'ann', 'p'": "ann,p,jazz,1300000000\n",
    "no known format": "Dear diary\n",
    "line 1: the byte 0x89.*--encoding": b"\x89PNG\r\n\x1a\n\x00\x00",
    "line 1: this is not UTF-8.*--encoding": "user,tag,time\na,b,1".encode("utf-16-le"),
    "line 2: the byte 0xe9": CLEAN.replace("\n", "\r").encode("cp1252"),
    "line 2: a line of MovieLens": "1::2::a::5\n1::2::5\n",
    "line 2: a line of TagRec": '"a";"p";"1";"x";""\n"a";"q";"2"\n',
    "line 1: there is no time": '"a";"p";"";"x";""\n',
    "200,000 tags, and the limit": 'user,tags,time\na,"'
    + ",".join(map(str, range(200_000)))
    + '",1\n',
    "the limit is 10,000": "user,tags,time\na," + "|".join(map(str, range(10_001))) + ",1\n",
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_named_with_its_file_and_line(read, message):
    with pytest.raises(at.DataError, match=message) as caught:
        read(FAULTS[message])
    assert "posts.csv" in str(caught.value)


def test_sources_that_are_not_data(read, tmp_path):
    with pytest.raises(at.DataError, match="no file or folder"):
        at.read(tmp_path / "missing.csv")
    with pytest.raises(at.DataError, match="It has: no files"):
        at.read(tmp_path)
    with pytest.raises(at.DataError, match="not a zip"):
        read("text", "a.zip")
    with pytest.raises(at.DataError, match="not list"):
        at.read([1])


@pytest.mark.parametrize(
    "tags",
    [
        ["l\u2019été", "cœur", "à côté", "«déjà»", "ÉLÈVE", "5 €"],
        ["Größe", "süß", "„Grüße“", "ÄÖÜ"],
        ["¿Qué?", "¡Olé!", "ESPAÑA", "pingüino"],
        ["„Spaß“"],  # its last two bytes are also a letter in UTF-8
    ],
)
def test_windows_text(read, tags):
    content = "user,resource,tag,time\n" + "".join(f"7,10,{tag},1\n" for tag in tags)
    with pytest.raises(at.DataError, match=r"line 2: .*--encoding"):
        read(content.encode("cp1252"))
    posts = read(content.encode("cp1252"), encoding="windows-1252")
    assert posts[0].tags == tuple(map(str.lower, tags))


@pytest.mark.parametrize(
    "names",
    [
        "tagID\ttagValue\tseen\n1\tjazz\tyes\n",
        'Tags\n\n"tagValue";"tagID"\n"jazz";"1.0"\n',
        "1\tjazz\n",
    ],
)
def test_lastfm_names_as_a_spreadsheet_saves_them(read, tmp_path, names):
    (tmp_path / "tags.dat").write_text(names)
    rows = "userID\tartistID\ttagID\ttimestamp\n2\t52\t1\t1238536800000\n"
    assert read(rows, "user_taggedartists-timestamps.dat")[0].tags == ("jazz",)


@pytest.mark.parametrize("cell", ["#N/A", "#DIV/0!", "#NAME?"])
def test_an_error_cell_is_no_name(read, cell):
    with pytest.raises(at.DataError, match="line 4: a spreadsheet has replaced the user"):
        read(CLEAN.replace("\n8,", f"\n{cell},"))


def test_users_who_are_spelt_almost_alike_are_pointed_out(read):
    posts = read("user,item,tag,time\nAnn,r,a,1\nbob,r,a,2\nann,r,a,3\n")
    assert (len(posts.users), posts.notes[0][-13:]) == (3, "'Ann', 'ann'.")
