"""The times and hashed names that a fit keeps of its posts, so that it can recognise them."""

from __future__ import annotations

import base64
import zlib
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import attrs
import numpy as np
import polars as pl

from actr_tags.arrays import Bools, Ints, offsets_of, ranges
from actr_tags.data.posts import Posts
from actr_tags.memory.population.random_keys import Keys, branch, keys_of
from actr_tags.saving import checks
from actr_tags.saving.digests import digest

_BYTES = {"second": 8, "millisecond": 2, "user": 4, "resource": 3, "size": 4, "tag": 2, "words": 4}
_MOST_WORDS, _MOST_VALUES = 4096, 2**28


@attrs.frozen(eq=False, repr=False, slots=False)
class PostHashes:
    """Posts in time order, with a short hash in place of each name.

    A *word* is a tag without a digit. Ids, pseudonyms and simulated tags are not words.
    """

    second: Ints
    millisecond: Ints
    user: Ints
    resource: Ints
    size: Ints
    tag: Ints
    words: Ints
    """Longer hashes of the commonest words."""

    @classmethod
    def of(cls, posts: Posts) -> PostHashes:
        posts = posts.take(posts.time_order())
        uses = np.bincount(posts.tag, minlength=len(posts.tags)) * are_words(posts.tags)
        commonest = np.argsort(-uses, kind="stable")[: min(np.count_nonzero(uses), _MOST_WORDS)]
        return cls(
            second=np.floor(posts.time).astype(np.int64),
            millisecond=np.minimum(np.round(posts.time % 1 * 1000), 999).astype(np.int64),
            user=hashed(posts.users, posts.user, "user"),
            resource=hashed(posts.resources, posts.resource, "resource"),
            size=posts.sizes.astype(np.int64),
            tag=hashed(posts.tags, posts.tag, "tag"),
            words=np.sort(hashed(posts.tags, commonest, "words")),
        )

    def __len__(self) -> int:
        return len(self.second)

    def take(self, rows: Ints | Bools) -> PostHashes:
        columns = self.second, self.millisecond, self.user, self.resource, self.size
        tag = self.tag[ranges(offsets_of(self.size)[:-1][rows], self.size[rows])]
        return PostHashes(*(column[rows] for column in columns), tag, self.words)  # type: ignore[call-arg]

    @property
    def tags(self) -> Keys:
        """A hash of each post's set of tags."""
        return np.add.reduceat(mixed(self.tag), offsets_of(self.size)[:-1])

    @cached_property
    def digest(self) -> str:
        return digest([getattr(self, name) for name in _BYTES])

    def to_dict(self) -> dict[str, Any]:
        """Return a dict for JSON. Columns are stored byte by byte, as high bytes compress well."""
        columns = attrs.asdict(self, recurse=False) | {"second": np.diff(self.second, prepend=0)}
        saved = {}
        for name, width in _BYTES.items():
            table = columns[name].astype("<i8").view(np.uint8).reshape(-1, 8)[:, :width]
            saved[name] = base64.b64encode(zlib.compress(table.T.tobytes(), 1)).decode()
        return saved

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> PostHashes:
        columns = {}
        for name, width in _BYTES.items():
            packed, unpacker = base64.b64decode(saved[name]), zlib.decompressobj()
            try:
                plain = np.frombuffer(unpacker.decompress(packed, _MOST_VALUES * width), np.uint8)
            except zlib.error as error:
                raise ValueError(error) from None
            checks.require(unpacker.eof, "marks")
            table = np.zeros((len(plain) // width, 8), np.uint8)
            table[:, :width] = plain.reshape(width, -1).T
            columns[name] = table.view("<i8").ravel()
        hashes = cls(**columns | {"second": columns["second"].cumsum()})
        lengths = {len(x) for name, x in columns.items() if name not in ("tag", "words")}
        checks.require(len(lengths) == 1 and len(hashes) and hashes.size.all(), "marks")
        checks.require(hashes.size.sum() == len(hashes.tag), "marks")
        return hashes


@attrs.frozen
class SampledPostHashes:
    """All that a file of version 1 kept: hashes of some posts, and the digest of the data."""

    sample: bytes = b""
    data_digest: str = ""

    @property
    def digest(self) -> str:
        return digest(self.to_dict())

    def are_just(self, posts: Posts) -> bool:
        """Return whether these posts are the fit's data, and no earlier fit saw any others."""
        if attrs.evolve(posts, text=None, network=None).digest != self.data_digest:
            return False
        users = keys_of(posts.users.to_list(), posts.user, "user")
        resources = keys_of(posts.resources.to_list(), posts.resource, "resource")
        hashes = branch(branch(users, resources), np.floor(posts.time).astype(np.int64))
        return bool(np.isin(np.frombuffer(self.sample, "<u8"), hashes).all())

    def to_dict(self) -> dict[str, Any]:
        return {"sample": base64.b64encode(self.sample).decode(), "digest": self.data_digest}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> SampledPostHashes:
        sample = np.frombuffer(base64.b64decode(saved["sample"]), "<u8")
        return cls(sample.tobytes(), str(saved["digest"]))


def are_words(tags: pl.Series) -> Bools:
    return ~tags.str.contains(r"\d").to_numpy()


def hashed(names: pl.Series, ids: Ints, column: str) -> Ints:
    """Return the hash of each id's name, cut to the width that `column` is stored with."""
    used = np.flatnonzero(np.bincount(ids, minlength=1))
    sums = np.zeros(len(names), np.int64)
    sums[used] = np.fromiter(map(zlib.crc32, names.gather(used).cast(pl.Binary).to_list()), int)
    return (mixed(sums) >> np.uint64(64 - 8 * _BYTES[column])).astype(np.int64)[ids]


def mixed(*columns: Any) -> Keys:
    """Return one hash for each row of some columns of integers."""
    keys = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        keys = branch(keys, column.astype(np.uint64))
    return keys
