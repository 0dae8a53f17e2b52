"""Tagging in the terms of memory.

A post is an episode and its tags are chunks. It enters three memories: its user's own, its
resource's, and everyone's. The tags in the resource's memory are the cues of a request.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

import attrs
import numpy as np

from actr_tags.arrays import Floats, Ints, ranges, stable_order
from actr_tags.data.cleaning import clean_tag
from actr_tags.data.posts import Posts
from actr_tags.folksonomy.texts import bags_of, numbered
from actr_tags.memory.candidates import Candidates
from actr_tags.memory.population.batch import Batch
from actr_tags.memory.population.feeds import FollowLinks
from actr_tags.memory.population.index import NOBODY
from actr_tags.memory.population.log import EpisodeLog
from actr_tags.memory.population.random_keys import RandomKeys
from actr_tags.memory.population.texts import Texts
from actr_tags.memory.requests import EVERYONE, FOLLOWEES, OWN, TEXT
from actr_tags.saving import checks
from actr_tags.saving.checks import State

RESOURCE = "resource"


class Folksonomy:
    """A log of posts, with the names of its users, resources and tags.

    It starts empty. Posts of the data set that it was made for are appended by `enter`, and any
    other post by `add`.

    Args:
        posts: A data set in time order, whose names, network and texts it takes.
        texts: Those of another log of the same data, which saves splitting them into words again.
    """

    def __init__(self, posts: Posts | None = None, texts: Texts | None = None) -> None:
        self.tags: list[str] = [] if posts is None else posts.tags.to_list()
        self._users: Iterable[str] = () if posts is None else posts.users
        self._resources: Iterable[str] = () if posts is None else posts.resources
        links, has_texts = None, posts is None or posts.text is not None
        if posts is not None and posts.network is not None:
            offsets, followees, weights = posts.network.among(posts.users)
            links = FollowLinks(offsets, followees, weights if (weights != 1).any() else None)
        self._start(links, (texts or Texts(bags_of)) if has_texts else None)
        if posts is not None:
            self.posts, self.text_ids = posts, self._text_ids(posts)

    @cached_property
    def users(self) -> dict[str, int]:
        """The id of each user, by name."""
        return {name: id for id, name in enumerate(self._users)}

    @cached_property
    def resources(self) -> dict[str, int]:
        """The id of each resource, by name."""
        return {name: id for id, name in enumerate(self._resources)}

    def enter(self, rows: slice = slice(None), own: Ints | None = None) -> None:
        """Append these posts of the data set. See `owners` for the meaning of `own`."""
        posts, (start, stop, _) = self.posts, rows.indices(len(self.posts))
        offsets = posts.offsets[start : stop + 1]
        tags = posts.tag[offsets[0] : offsets[-1]]
        self.log.extend(posts.time[rows], offsets[1:] - offsets[:-1], tags, self.owners(rows, own))

    def owners(self, rows: slice | Ints, own: Ints | None = None) -> dict[str, Ints]:
        """Return, for each role, the owner of the memory that each of these posts belongs to.

        `own` is each post's private memory. It differs from the user's id once the user has
        forgotten, while the user's place in a network stays the same.
        """
        return _by_role(self.posts.user[rows], self.posts.resource[rows], self.text_ids[rows], own)

    def add(self, user: str, resource: str, tags: Iterable[str], time: float, text: int) -> None:
        """Append a post, given its cleaned names, which may be new, and the number of its text."""
        user_id = self.users.setdefault(user, len(self.users))
        resource_id = self.resources.setdefault(resource, len(self.resources))
        self.log.context_names = self.resources
        self._append(self.log.enrolled(tags), time, self._alike(1, user_id, resource_id, text))
        self.log.catch_up()

    def add_private(self, own: int, tags: list[int], time: float) -> None:
        """Append an episode that enters one private memory, and no other."""
        owners = dict.fromkeys(self.log.owners, np.array([NOBODY]))
        self._append(tags, time, owners | {OWN: np.array([own])})

    def ask(
        self,
        user: int,
        resource: int,
        text: int,
        times: Floats,
        keys: RandomKeys,
        own: int | None = None,
    ) -> Batch:
        """Build a request at each of these times, which sees every post up to its time."""
        owners = self._alike(len(times), user, resource, text, own)
        return Batch(self.log, times, self.log.before(times, inclusive=True), owners, keys)

    def state(self) -> State:
        """Return the names and the log for saving. Indexes are rebuilt when they are needed."""
        log = self.log
        return {
            "tags": self.tags,
            "users": list(self.users),
            "resources": list(self.resources),
            "log": {
                "time": log.time[: log.size],
                "offsets": log.offsets[: log.size + 1],
                "chunk": log.chunk[: log.offsets[log.size]],
                "owners": {role: owners[: log.size] for role, owners in log.owners.items()},
                "links": log.links and log.links._asdict(),
                "texts": log.texts and log.texts.state(),
            },
        }

    @classmethod
    def restored(cls, state: State) -> Folksonomy:
        """Rebuild a folksonomy from its `state`."""
        self, saved = cls(), state["log"]
        self.tags, self._users, self._resources = (
            checks.texts(state[key]) for key in ("tags", "users", "resources")
        )
        links = saved["links"] and _restored_links(saved["links"], len(self.users))
        self._start(links, None if saved["texts"] is None else Texts(bags_of))
        limits = {OWN: len(self.users), RESOURCE: len(self.resources), EVERYONE: 1}
        if links:
            limits[FOLLOWEES] = len(links.offsets) - 1
        if texts := self.log.texts:
            texts.restore(saved["texts"])
            limits[TEXT] = texts.size
        time, chunk = checks.floats(saved["time"]), checks.ids(saved["chunk"], len(self.tags))
        offsets = checks.offsets(saved["offsets"], len(chunk), len(time) + 1, least=1)
        owners = {
            role: checks.ids(saved["owners"][role], limit, len(time), least=NOBODY * (role == TEXT))
            for role, limit in limits.items()
        }
        self.log.extend(time, np.diff(offsets), chunk, owners)
        self.check()
        return self

    def check(self) -> None:
        """Refuse a log from a file if it is out of order, or if a post in it repeats a tag."""
        log = self.log
        checks.ordered(log.time[: log.size], "times")
        checks.distinct_in_rows(log.offsets[: log.size + 1], log.chunk[: log.offsets[log.size]])

    def _start(self, links: FollowLinks | None, texts: Texts | None) -> None:
        roles = OWN, RESOURCE, EVERYONE, *[FOLLOWEES] * bool(links), *[TEXT] * bool(texts)
        self.log = EpisodeLog(self.tags, roles, context=RESOURCE, spell=clean_tag)
        self.log.links, self.log.texts, self.log.context_names = links, texts, self._resources

    def _text_ids(self, posts: Posts) -> Ints:
        if self.log.texts is None or posts.text is None:
            return np.broadcast_to(np.int32(NOBODY), len(posts))
        return numbered(self.log.texts, posts.text)

    def _append(self, tags: list[int], time: float, owners: dict[str, Ints]) -> None:
        self.log.extend(np.array([time]), np.array([len(tags)]), np.array(tags), owners)

    def _alike(
        self, size: int, user: int, resource: int, text: int, own: int | None = None
    ) -> dict[str, Ints]:
        """Repeat one set of owners `size` times. A user new to the network follows no one."""
        follower = min(user, len(self.log.links.offsets) - 2) if self.log.links else user
        ids = follower, resource, text, user if own is None else own
        return _by_role(*np.array(ids, np.int32)[:, None].repeat(size, axis=1))


def held_out_requests(train: Posts, test: Posts, seed: int, known: Texts | None = None) -> Batch:
    """Build a request for each test post that sees all of `train`, met in file order."""
    order = train.time_order()
    train = (attrs.evolve(train, text=None) if test.text is None else train).take(order)
    folksonomy = Folksonomy(train, known)
    folksonomy.enter()
    log, owners = folksonomy.log, _by_role(test.user, test.resource, folksonomy._text_ids(test))
    log.rank, log.asked = order, {RESOURCE: test.resource}
    horizon = np.full(len(test), log.size, np.int32)
    return Batch(log, test.time, horizon, owners, noise_keys(test, seed))


def roles_of(posts: Posts) -> set[str]:
    """Return which of the optional memories, text and followees, these posts have."""
    return {role for role, x in ((TEXT, posts.text), (FOLLOWEES, posts.network)) if x is not None}


def chosen_in(posts: Posts) -> Candidates:
    """Return the tags of each post."""
    return Candidates(posts.offsets, posts.tag)


def noise_keys(posts: Posts, seed: int) -> RandomKeys:
    """Key each post's noise by its user's name and its number among that user's posts."""
    order, sizes = stable_order(posts.user), np.bincount(posts.user)
    number = np.empty(len(posts), np.int32)
    number[order] = ranges(np.zeros_like(sizes), sizes)
    return RandomKeys(seed, posts.users, posts.user, number)  # type: ignore[arg-type]


def _by_role(user: Ints, resource: Ints, text: Ints, own: Ints | None = None) -> dict[str, Ints]:
    own, everyone = user if own is None else own, np.zeros(len(user), np.int32)
    return {OWN: own, RESOURCE: resource, EVERYONE: everyone, FOLLOWEES: user, TEXT: text}


def _restored_links(state: State, users: int) -> FollowLinks:
    known = checks.whole(len(state["offsets"]) - 2, users)
    followee, weight = checks.ids(state["followee"], known), state["weight"]
    return FollowLinks(
        checks.offsets(state["offsets"], len(followee)),
        followee,
        None if weight is None else checks.floats(weight, len(followee), least=0),
    )
