"""Finding the users, or the resources, with the most similar tags, at any horizon of a log."""

from __future__ import annotations

import numpy as np

from actr_tags.arrays import Floats, Ints, grown, offsets_of, ranges, stable_order
from actr_tags.memory.population.batch import Batch
from actr_tags.memory.population.compiling import kernel
from actr_tags.memory.population.index import NOBODY
from actr_tags.memory.population.lists import BEGIN, SIZE, Lists, count_below
from actr_tags.memory.population.log import EpisodeLog
from actr_tags.memory.requests import EVERYONE, OWN

_NEVER = 2**31 - 1


class Vocabularies:
    """The tags in the public posts of each owner in one role, as vectors that grow with the log.

    A vector holds `counts`, or else 1 for each tag. Every step of that growth is listed under its
    tag, so one owner's products with all other vectors take one walk over the lists of its tags.
    Its next request carries on where the last one stopped.
    """

    def __init__(self, log: EpisodeLog, role: str, counts: bool) -> None:
        self._log, self._role, self._counts, self._size = log, role, counts, 0
        self._posts = Lists()  # owner -> episodes
        self._steps, self._steppers = Lists(), Lists()  # tag -> episodes, and their owners
        self._square: Floats = np.zeros(0)  # episode -> its owner's squared length after it
        self._met: Ints = np.zeros(0, np.int32)  # owner -> when first met
        self._first_posts = Lists()  # one list: each owner's first episode

    def catch_up(self) -> None:
        log, owners = self._log, self._log.owners[self._role]
        for lists in self._steps, self._steppers:
            lists.allow(len(log.names))
        public = log.owners[EVERYONE][self._size : log.size] != NOBODY
        new, first = (self._size + np.flatnonzero(public)).astype(np.int32), self._size
        self._size = log.size
        if not len(new):
            return
        owner, start = owners[new].astype(np.int32), log.offsets[first]
        self._posts.allow(int(owner.max()) + 1)
        first_posts = new[self._posts.extend(owner, new) == 0]
        self._first_posts.extend(np.zeros_like(first_posts), first_posts)
        self._met = grown(self._met, len(self._posts.table), fill=_NEVER)
        np.minimum.at(self._met, owner, new if log.rank is None else log.rank[new].astype(np.int32))
        self._square = grown(self._square, log.size)
        is_step = np.zeros(log.offsets[log.size] - start, np.bool_)
        _measure(
            (self._posts.table, self._posts.items, log.offsets, log.chunk),
            np.unique(owner),
            self._counts,
            np.zeros(len(log.names), np.int32),
            (first, self._square, is_step),
        )
        sizes = log.offsets[new + 1] - log.offsets[new]
        uses = ranges(log.offsets[new], sizes)
        kept = is_step[uses - start]
        tags, episodes = log.chunk[uses[kept]], new.repeat(sizes)[kept]
        self._steps.extend(tags, episodes)
        self._steppers.extend(tags, owner.repeat(sizes)[kept])

    def nearest(self, requests: Batch, pool: str, most: int) -> tuple[Ints, Ints, Floats]:
        """Find the posts in each request's memory `pool` whose owners are the most similar.

        Returns offsets, posts and similarities, best first. A tie goes to the post met later.
        """
        log, askers = self._log, requests.owners[self._role].astype(np.int32)
        self._posts.allow(int(askers.max(initial=0)) + 1)
        n_owners, seen = len(self._posts.table), requests.bound(pool)
        episodes = log.index(pool).episodes
        posts = np.full((len(requests), min(most, n_owners)), -1, np.int32)
        similarities = np.zeros(posts.shape)
        by_horizon = stable_order(requests.horizon)
        _search(
            (self._posts.table, self._posts.items, log.offsets, log.chunk),
            (self._steps.table, self._steps.items, self._steppers.items),
            (self._square, self._met, self._first_posts[0], self._counts, self._role == OWN),
            (by_horizon[stable_order(askers[by_horizon])], askers, requests.horizon),
            (episodes.items, episodes.table[requests.owners[pool], BEGIN], seen),
            (log.owners[self._role], np.zeros(0, np.int64) if log.rank is None else log.rank),
            (np.zeros((4, len(log.names)), np.int32), np.zeros((3, n_owners), np.int32)),
            (np.zeros(n_owners), np.zeros(n_owners), np.empty(posts.shape[1], np.int64)),
            (posts, similarities),
        )
        found = posts >= 0
        return offsets_of(found.sum(axis=1)), posts[found], similarities[found]


@kernel
def _measure(
    posts: tuple[Ints, ...],
    owners: Ints,
    counts: bool,
    vector: Ints,
    out: tuple[int, Floats, Ints],
) -> None:
    """From episode `first` on, record which uses change their owner's vector, and its length."""
    table, items, offsets, chunk = posts
    first, squares, is_step = out
    for owner in owners:
        own, square = items[table[owner, BEGIN] :][: table[owner, SIZE]], 0.0
        for post in own:
            for use in range(offsets[post], offsets[post + 1]):
                if counts or not vector[chunk[use]]:
                    square += 2 * vector[chunk[use]] + 1
                    vector[chunk[use]] += 1
                    if post >= first:
                        is_step[use - offsets[first]] = True
            squares[post] = square
        for post in own:
            for use in range(offsets[post], offsets[post + 1]):
                vector[chunk[use]] = 0


@kernel
def _search(
    posts: tuple[Ints, ...],
    steps: tuple[Ints, ...],
    owners: tuple[Floats, Ints, Ints, bool, bool],
    requests: tuple[Ints, ...],
    pools: tuple[Ints, ...],
    episodes: tuple[Ints, Ints],
    whole_scratch: tuple[Ints, Ints],
    scratch: tuple[Floats, Floats, Ints],
    out: tuple[Ints, Floats],
) -> None:
    table, items, offsets, chunk = posts
    step_table, step_items, steppers = steps
    squares, first_met, first_posts, counts, of_users = owners
    order, askers, horizons = requests
    pool_items, pool_begin, pool_size = pools
    owner_of, rank = episodes
    by_tag, by_owner = whole_scratch
    tags, vector, applied, walked = by_tag[0], by_tag[1], by_tag[2], by_tag[3]
    latest, valid_until, taken = by_owner[0], by_owner[1], by_owner[2]
    products, lengths, ties = scratch
    asker, n_tags, n_posts, square = NOBODY, 0, 0, 0.0
    for request in order:
        horizon = horizons[request]
        if askers[request] != asker:
            work = 0
            for tag in tags[:n_tags]:
                work += walked[tag]
            if 8 * work > len(products):
                products[:] = 0
            for tag in tags[:n_tags]:
                if 8 * work <= len(products):
                    for other in steppers[step_table[tag, BEGIN] :][: walked[tag]]:
                        products[other] = 0
                vector[tag] = applied[tag] = walked[tag] = 0
            asker, n_tags, n_posts, square = askers[request], 0, 0, 0.0

        while n_posts < table[asker, SIZE] and items[table[asker, BEGIN] + n_posts] < horizon:
            post = items[table[asker, BEGIN] + n_posts]
            n_posts, square = n_posts + 1, squares[post]
            for tag in chunk[offsets[post] : offsets[post + 1]]:
                if not vector[tag]:
                    tags[n_tags] = tag
                    n_tags += 1
                vector[tag] = vector[tag] + 1 if counts else 1
        for tag in tags[:n_tags]:
            begin, done = step_table[tag, BEGIN], walked[tag]
            gain = vector[tag] - applied[tag]
            if gain:
                for other in steppers[begin : begin + done]:
                    products[np.uint32(other)] += gain
            more = count_below(step_items, begin + done, step_table[tag, SIZE] - done, horizon)
            weight, applied[tag] = vector[tag], vector[tag]
            for other in steppers[begin + done : begin + done + more]:
                products[np.uint32(other)] += weight
            walked[tag] += more

        best, values, n = out[0][request], out[1][request], 0
        everyone = of_users and not pool_size[request]
        rivals = (
            count_below(first_posts, 0, len(first_posts), horizon)
            if everyone
            else pool_size[request]
        )
        # A newcomer ties with everyone, so the first rivals, which are the latest, win.
        all_tie = of_users and not n_posts and not len(rank)
        for i in range(rivals):
            if all_tie and n == len(best):
                break
            if everyone:
                other, post = owner_of[first_posts[rivals - 1 - i]], -1
            else:
                post = pool_items[pool_begin[request] + pool_size[request] - 1 - i]
                other = owner_of[post]
                if other in (asker, NOBODY) or taken[other] == request + 1:
                    continue
                taken[other] = request + 1
            if not latest[other] <= horizon < valid_until[other]:
                # A length is valid from `latest`, just past the owner's last post, to the next.
                begin, size = table[other, BEGIN], table[other, SIZE]
                below = count_below(items, begin, size, horizon)
                latest[other] = items[begin + below - 1] + 1 if below else 0
                valid_until[other] = items[begin + below] + 1 if below < size else _NEVER
                lengths[other] = squares[latest[other] - 1] if below else 0.0
            if not latest[other]:
                continue
            value = both = products[other]
            if both and counts:
                value = np.sqrt(both * both / (square * lengths[other]))
            elif both:
                value = both / (square + lengths[other] - both)
            if n == len(best) and value < values[n - 1]:
                continue
            tie = first_met[other] if everyone else rank[post] if len(rank) else post
            if not (of_users or n_posts):
                tie = -tie  # for a cold resource, TagRec takes the user's first posts
            if n == len(best) and value == values[n - 1] and tie < ties[n - 1]:
                continue
            n = min(n + 1, len(best))
            place = n - 1
            while place and (values[place - 1], ties[place - 1]) < (value, tie):
                best[place], values[place] = best[place - 1], values[place - 1]
                ties[place] = ties[place - 1]
                place -= 1
            best[place] = latest[other] - 1 if everyone else post
            values[place], ties[place] = value, tie
