import json
from collections import Counter

import polars as pl
import pytest
from click.testing import CliRunner

import actr_tags as at
from actr_tags.cli.commands import main


def naive_core(posts, user, resource, tag):
    while True:
        users, resources = Counter(p.user for p in posts), Counter(p.resource for p in posts)
        tags = Counter(name for p in posts for name in p.tags)
        rest = [
            p._replace(tags=kept)
            for p in posts
            if users[p.user] >= user
            and resources[p.resource] >= resource
            and (kept := tuple(name for name in p.tags if tags[name] >= tag))
        ]
        if rest == posts:
            return posts
        posts = rest


@pytest.mark.parametrize("least", [(5, 5, 5), (20, 1, 1), (1, 9, 1), (1, 1, 90), (8, 5, 40)])
def test_the_core_is_the_fixed_point(example, least):
    thresholds = dict(zip(["user_core", "resource_core", "tag_core"], least, strict=True))
    prepared = at.prepare(example, **thresholds)
    assert list(prepared.posts) == naive_core(list(example), *least)
    assert prepared.steps["removed_posts"].sum() == len(example) - len(prepared.posts) > 0


def test_blacklists(tmp_path):
    tags = [["no-tag"], ["bibtex-import", "no-tags"], ["system:x", "Jazz"]]
    frame = pl.DataFrame({"user": "a", "item": [1, 2, 3], "time": 5, "tags": tags})
    (tmp_path / "list").write_text(" JAZZ\n\nno-tag\n")
    own = [("bibtex-import", "no-tags"), ("system:x",)]
    for blacklist, left in [
        ("tagrec", [("no-tags",), ("jazz",)]),
        (tmp_path / "list", own),
        (["Jazz", "no-tag"], own),
    ]:
        assert [post.tags for post in at.prepare(frame, blacklist=blacklist).posts] == left


def test_a_sample_keeps_whole_users_and_follows_the_seed(example):
    def users(posts, seed):
        return set(at.prepare(posts, sample_users=0.29, seed=seed).posts.users)

    first = at.prepare(example, sample_users=0.29)
    chosen = users(example[::-1], first.seed)
    assert len(chosen) == 23
    assert users(example, 1) != users(example, 2)
    assert list(first.posts) == [post for post in example if post.user in chosen]


def test_splits(example):
    def tested(**options):
        prepared = at.prepare(example, seed=1, **options)
        assert sorted([*prepared.train, *prepared.test]) == sorted(example)
        return list(prepared.test)

    by_user = {user: [] for user in example.users}
    for post in example:
        by_user[post.user].append(post)
    last = [post for own in by_user.values() for post in own[len(own) - len(own) // 5 :]]
    assert sorted(tested(split="last-share")) == sorted(last)
    assert sorted(post.user for post in tested(split="random-post")) == sorted(by_user)
    assert tested(split="random-post") != tested(split="last-post")
    assert len(tested(split="random-share", test_share=0.1)) == len(example) // 10
    assert tested(test_from="2021-01-01") == [p for p in example if p.time >= 1_609_459_200]


def test_a_share_is_exact_and_ties_go_by_row():
    posts = at.read(pl.DataFrame({"user": "a", "item": range(100), "time": 5, "tag": "t"}))
    assert list(at.split_last_share(posts, 0.29)[1]) == list(posts[71:])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"core": 500}, "500-core leaves nothing"),
        ({"core": 2.5}, "whole number"),
        ({"sample_users": 30}, "between 0 and 1"),
        ({"split": "last_post"}, "Did you mean 'last-post'"),
        ({"split": "date"}, "needs --test-from"),
        ({"test_share": 0.1}, "needs last-share"),
        ({"test_from": "1999-01-01"}, "no training post"),
        ({"test_from": "2099-01-01"}, "no test post"),
        ({"blacklist": "jazz"}, "no file 'jazz'"),
    ],
)
def test_refusals(example, options, message):
    with pytest.raises(at.Error, match=message):
        at.prepare(example, **options)


def test_the_command_keeps_the_links_of_those_who_remain(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [f"{user},{item},t,5.5" for user, item in ("a1", "a2", "b1", "b2", "c1")]
    (tmp_path / "in.csv").write_text("\n".join(["user,item,tag,time", *rows]))
    (tmp_path / "links.csv").write_text("a,b\na,c\nz,a\n")
    command = "prepare in.csv --user-core 2 --network links.csv --whole-seconds -o out.txt --json"
    answer = json.loads(CliRunner().invoke(main, command.split()).stdout)
    assert (answer["data"]["posts"], answer["steps"][1]["removed_users"]) == (4, 1)
    assert at.read("out.txt", network="out_network.txt").digest == answer["data"]["digest"]
    assert (tmp_path / "out_network.txt").read_text() == "a\tb\n"
