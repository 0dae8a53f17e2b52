"""Everyday tables that hold more than they seem to."""

import pytest

import actr_tags as at


def read(tmp_path, text, **options):
    (tmp_path / "t.csv").write_text(text, encoding="utf-8")
    return at.read(tmp_path / "t.csv", **options)


@pytest.mark.parametrize(
    ("header", "both", "one"),
    [
        ("tags,,", "rock,pop,", "jazz,,"),
        ("tag,tag2,tag3", "rock,pop,", "jazz,,"),
        ("Tag 1,Tag 2", "rock,pop", "jazz,"),
        ("keywords", "rock;pop", "jazz"),
        ("tags", "#rock #pop", "#jazz"),
        ("tags", "<rock><pop>", "<jazz>"),
        ("tags", '"rock\npop"', "jazz"),
        ("tags", '"[rock, pop]"', "[jazz]"),
        ("tags", '"{rock,pop}"', "{jazz}"),
        ("tags", "\"('rock', 'pop')\"", "\"('jazz',)\""),
        ("tag", "\"['rock', 'pop']\"", "['jazz']"),
    ],
)
def test_several_tags_in_a_row(tmp_path, header, both, one):
    blank = '""' + "," * header.count(",")
    posts = read(tmp_path, f"user,item,time,{header}\na,1,5,{both}\na,2,6,{blank}\na,3,7,{one}\n")
    assert [post.tags for post in posts] == [("rock", "pop"), ("jazz",)]


@pytest.mark.parametrize("column", ["title", "comment"])
def test_a_stray_quote_swallows_no_row(tmp_path, column):
    rows = ['a,1,x,2011-01-01,"Weird Al', "a,2,y,2011-01-02,ok", 'a,3,y,2011-01-03,Mix 12"']
    with pytest.raises(at.DataError, match="line 2: a double quote"):
        read(tmp_path, "\n".join([f"user,item,tag,time,{column}", *rows]))


def test_an_item_column_wins_over_an_id(tmp_path):
    posts = read(tmp_path, "id,user,item,hashtags,text,time\n1,a,u,x,hi,5\n2,b,u,y,ho,6\n")
    assert posts.resources.to_list() == ["u"]


def test_a_title_may_be_the_resource(tmp_path):
    text = "user,title,tag,date\na,Alien,x,2011-01-01\na,Heat,y,2011-01-01\n"
    with pytest.raises(at.DataError, match="--resource-column"):
        read(tmp_path, text)
    assert len(read(tmp_path, text, resource="title")) == 2


@pytest.mark.parametrize(
    ("time", "format"),
    [
        ("13.03.2011 19.06", None),
        ("13.03.2011 19:06 Uhr", None),
        ("13/03/2011 19h06", None),
        ("2011-03-13 19:06:00", "excel"),
        ("2011-03-13 19:06:00", "%d/%m/%Y"),
    ],
)
def test_times(tmp_path, time, format):
    posts = read(tmp_path, f"user,item,tag,time\na,1,x,{time}\n", time_format=format)
    assert posts.time.tolist() == [1_300_043_160]
