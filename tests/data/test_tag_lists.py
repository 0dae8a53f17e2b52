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
        ("tags", "\"[u'rock', None, u'pop']\"", "[u'jazz']"),
        ("tags", "['rock' 'pop']", "['jazz']"),
        ("tags", '"c(""rock"", ""pop"")"', "jazz"),
        ("hashtags", "rock pop", "jazz"),
        ("tags", '"{""rock"",pop}"', "{jazz}"),
        ("tags", "[rock; pop]", "[jazz]"),
        ("tags", "\"[np.str_('rock'), np.str_('pop')]\"", "[np.str_('jazz')]"),
        ("tags", '"rock|""pop"""', "jazz"),
    ],
)
def test_several_tags_in_a_row(tmp_path, header, both, one):
    blank = '""' + "," * header.count(",")
    posts = read(tmp_path, f"user,item,time,{header}\na,1,5,{both}\na,2,6,{blank}\na,3,7,{one}\n")
    assert [post.tags for post in posts] == [("rock", "pop"), ("jazz",)]


@pytest.mark.parametrize("column", ["title", "comment"])
def test_a_quoted_value_that_looks_like_rows_is_read_with_a_warning(tmp_path, column):
    rows = ['a,1,x,2011-01-01,"Weird Al', "a,2,y,2011-01-02,ok", 'a,3,y,2011-01-03,Mix 12"']
    with pytest.warns(at.DataWarning, match="2 lines that look like rows"):
        posts = read(tmp_path, "\n".join([f"user,item,tag,time,{column}", *rows]))
    assert len(posts) == 1
    assert "stray quote" in posts.notes[0]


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


def with_cells(tmp_path, name, cells, **options):
    rows = "".join(f'a,{at},"{cell}",{at}\n' for at, cell in enumerate(cells))
    return read(tmp_path, f"user,item,{name},time\n{rows}", tag=name, **options)


@pytest.mark.parametrize(
    ("name", "mark"), [("tags", " "), ("tag", ","), ("tag", " "), ("genre", "|"), ("tags", "/")]
)
def test_cells_that_may_hold_several_tags_raise_a_question(tmp_path, name, mark):
    lists = [("moss", "fern"), ("fern", "kelp"), ("kelp", "moss", "reed")]
    cells = list(map(mark.join, lists))
    with pytest.raises(at.DataError, match="--tag-separator"):
        with_cells(tmp_path, name, cells)
    assert [x.tags for x in with_cells(tmp_path, name, cells, tag_separator=mark)] == lists
    whole = with_cells(tmp_path, name, cells, tag_separator="")
    assert list(whole.tags) == cells
    assert at.read(*at.write(whole, tmp_path / "again.csv")).digest == whole.digest


def test_a_few_rows_of_one_post_do_not_silence_the_question(tmp_path):
    rows = "".join(f"a,{max(at, 1)},w{at} v{at},5\n" for at in range(40))
    with pytest.raises(at.DataError, match="--tag-separator"):
        read(tmp_path, f"user,item,tags,time\n{rows}")


def test_titles_of_tracks_are_not_taken_for_lists(tmp_path):
    cells = ["the wet moss", "the tall fern", "moss, again", "the wet fern"]
    assert list(with_cells(tmp_path, "track", cells).tags) == cells


@pytest.mark.parametrize("gap", ["[]", "NA", "None", "{}"])
@pytest.mark.parametrize("both", ["a,b", "['a', 'b']", "#a #b", "[a, b]"])
def test_a_gap_in_a_column_of_lists_is_no_tag(tmp_path, both, gap):
    posts = with_cells(tmp_path, "tags", [both, gap])
    assert [post.tags for post in posts] == [("a", "b")]
    assert posts.dropped == {"posts without a tag": 1}
