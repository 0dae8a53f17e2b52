"""`prepare`: from a raw data set to that of an experiment, with an account of each step."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from numbers import Integral
from pathlib import Path
from typing import Any, TypeAlias

import attrs
import numpy as np
import polars as pl

from actr_tags.data import filtering, splitting
from actr_tags.data.cleaning import clean_tag
from actr_tags.data.files import read_text
from actr_tags.data.network import Network
from actr_tags.data.posts import Posts, renumbered
from actr_tags.data.reading import read
from actr_tags.data.times import When, to_seconds
from actr_tags.data.writing import write
from actr_tags.errors import DataError, Error, suggest
from actr_tags.phrases import counted
from actr_tags.seeds import settle_seed

SPLITS = ("last-post", "random-post", "last-share", "random-share", "date")
Blacklist: TypeAlias = str | os.PathLike[str] | Iterable[str]


@attrs.frozen(eq=False, repr=False, kw_only=True)
class Prepared:
    """The `posts` that remain, their `train` and `test` parts if split, and their `network`."""

    posts: Posts
    train: Posts | None
    test: Posts | None
    network: Network | None
    steps: pl.DataFrame
    """A row per step, with the counts left and, as `removed_posts` and so on, those lost."""
    notes: tuple[str, ...]
    seed: int | None
    """The seed that was used, or None if no step was random."""

    def __repr__(self) -> str:
        return f"<Prepared {self.posts!r}>"

    def __str__(self) -> str:
        def listed(row: dict[str, Any], prefix: str = "") -> str:
            return ", ".join(counted(row[prefix + name], name[:-1]) for name in self.posts.counts)

        first, *others = self.steps.iter_rows(named=True)
        lines = [f"Read {listed(first)}."]
        lines += [f"The {row['step']} removed {listed(row, 'removed_')}." for row in others]
        lines += [f"That leaves {listed(row)}." for row in others[-1:]]
        return "\n".join([*lines, *self.notes])

    def write(
        self, path: str | os.PathLike[str], format: str | None = None, *, ids: bool = False
    ) -> list[str]:
        """Write the posts, the split and the network as `at.write` does."""
        posts = self.posts if self.train is None or self.test is None else (self.train, self.test)
        return write(posts, path, format, ids=ids, network=self.network)


def prepare(
    posts: Any,
    *,
    blacklist: Blacklist | None = None,
    sample_users: float | None = None,
    core: int = 1,
    user_core: int | None = None,
    resource_core: int | None = None,
    tag_core: int | None = None,
    split: str | None = None,
    test_share: float | None = None,
    test_from: When | None = None,
    whole_seconds: bool = False,
    network: Any = None,
    encoding: str | None = None,
    seed: int | None = None,
) -> Prepared:
    """Drop blacklisted tags, sample users, take the p-core and split, in that order, as asked.

    Args:
        posts: `Posts`, or anything that `read` takes.
        blacklist: `"tagrec"`, a file with a tag on each line, or a list of tags.
        sample_users: The share of users to keep, with all their posts.
        core: The fewest posts that each user, resource and tag must be in.
        user_core, resource_core, tag_core: Overrides `core` for users, resources or tags.
        split: `"last-post"`, `"random-post"`, `"last-share"`, `"random-share"` or `"date"`.
        test_share: The share that a split by share holds out. The default is 0.2.
        test_from: The time at which the test posts of a split by date begin.
        whole_seconds: Round times down first, as TagRec's format needs.
        network: Anything that `read_network` takes. Its links among the remaining users are kept.
        encoding: The encoding of the blacklist's file, if it is not UTF-8.
        seed: Fixes the sample and a random split. Without one, a seed is picked and reported.
    """
    least = [core if one is None else one for one in (user_core, resource_core, tag_core)]
    for threshold in core, *least:
        _check_whole("A p-core's threshold", threshold, 1)
    if sample_users is not None:
        splitting.share_of(1, sample_users)
    seed = settle_seed(seed)
    sampling, parting = np.random.default_rng(seed).spawn(2)
    splitter = _splitter(split, test_share, test_from, parting)
    data = read(posts, network=network)

    notes = []
    if whole_seconds:
        notes.append(f"{np.count_nonzero(data.time % 1):,} times were rounded down to the second.")
        data = attrs.evolve(data, time=np.floor(data.time))
    stages: dict[str, Callable[[Posts], Posts]] = {}
    if blacklist is not None:
        unwanted, files = _blacklisted(data.tags, blacklist, encoding)
        data = attrs.evolve(data, files=(*data.files, *files))
        stages["blacklist"] = lambda posts: filtering.without_tags(posts, unwanted.to_numpy())
    if sample_users is not None:
        step = f"sample of {100 * sample_users:g}% of users"
        stages[step] = lambda posts: filtering.sample_users(posts, sample_users, sampling)
    if max(least) > 1:
        levels = "-".join(map(str, least if len(set(least)) > 1 else least[:1]))
        stages[f"{levels}-core"] = lambda posts: filtering.core(posts, *least)
    data, steps = _apply(stages, data)

    links = data.network and data.network.within(data.users)
    if data.network and links:
        given = len(data.network.links)
        notes.append(f"The network keeps {len(links.links):,} of its {given:,} links.")
        data = attrs.evolve(data, network=links)
    train, test = None, None
    if splitter is not None:
        train, test = splitter(data)
        notes += splitting.split_notes(data, test, own_file=False)
        notes += _describe_split(split or "date", train, test)
    if by_chance := sample_users is not None or split in ("random-post", "random-share"):
        notes.append(f"The seed is {seed}.")
    return Prepared(
        posts=data,
        train=train,
        test=test,
        network=links,
        steps=steps,
        notes=tuple(notes),
        seed=seed if by_chance else None,
    )


def _apply(stages: dict[str, Callable[[Posts], Posts]], posts: Posts) -> tuple[Posts, pl.DataFrame]:
    counts = [posts.counts]
    for step, stage in stages.items():
        posts = stage(posts)
        if not len(posts):
            raise DataError(
                f"The {step} leaves nothing of the {counts[-1]['posts']:,} posts by "
                f"{counts[-1]['users']:,} users that it got from {posts.name}. Make it less strict."
            )
        counts.append(posts.counts)
    left = pl.col(pl.Int64)
    steps = pl.DataFrame(counts).select(
        pl.Series("step", ["reading", *stages]),
        left,
        (-left.diff()).fill_null(0).name.prefix("removed_"),
    )
    return renumbered(posts), steps


def _check_whole(what: str, value: object, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise Error(f"{what} must be a whole number from {least} up, but got {value!r}.")


def _blacklisted(
    tags: pl.Series, blacklist: Blacklist, encoding: str | None
) -> tuple[pl.Series, list[str]]:
    """Mark the tags that are on the blacklist, and return the list's file if it has one."""
    if blacklist == "tagrec":
        return filtering.machine_made(tags), []
    files = []
    if isinstance(blacklist, str | os.PathLike):
        path = Path(blacklist).expanduser()
        if not os.path.exists(path):
            raise DataError(
                f"There is no file {str(blacklist)!r}. A blacklist is 'tagrec', a file with a tag "
                "on each line, or in Python a list of tags."
            )
        blacklist, files = read_text(path, encoding).lines()["line"], [str(path)]
    return tags.is_in([clean_tag(str(tag)) for tag in blacklist]), files


def _splitter(
    split: str | None, share: float | None, start: When | None, rng: np.random.Generator
) -> Callable[[Posts], tuple[Posts, Posts]] | None:
    if split is not None and split not in SPLITS:
        raise Error(f"There is no split {split!r}. {suggest(str(split), SPLITS)}")
    if share is not None and split not in ("last-share", "random-share"):
        raise Error("--test-share (in Python, test_share=) needs last-share or random-share.")
    if start is not None:
        if split not in (None, "date"):
            raise Error(f"--test-from (in Python, test_from=) is for the split date, not {split}.")
        to_seconds(start)
        return lambda posts: splitting.split_by_date(posts, start)
    if split == "date":
        raise Error("A split by date needs --test-from (in Python, test_from=).")
    part = 0.2 if share is None else share
    splitting.share_of(1, part)
    splitters: dict[str | None, Callable[[Posts], tuple[Posts, Posts]]] = {
        "last-post": splitting.split_last_post,
        "random-post": lambda posts: splitting.split_random_post(posts, rng),
        "last-share": lambda posts: splitting.split_last_share(posts, part),
        "random-share": lambda posts: splitting.split_random_share(posts, part, rng),
    }
    return splitters.get(split)


def _describe_split(split: str, train: Posts, test: Posts) -> list[str]:
    notes = [
        f"The {split} split has {len(train):,} training posts, and {len(test):,} test posts by "
        f"{test.counts['users']:,} users."
    ]
    if split.startswith("random"):
        notes.append("A random split trains on posts that their user made after their test posts.")
    if twins := len(splitting.also_tested(train, test)):
        notes.append(
            f"{twins:,} training posts have a test post's user and resource, and are no earlier. "
            "`evaluate --test` leaves them out."
        )
    return notes
