"""For each assignment, how long ago its user, a followee or anyone else last gave the tag."""

from __future__ import annotations

import numpy as np
import polars as pl

from actr_tags.analysis.rewiring import rewired
from actr_tags.arrays import Floats, Ints, ranges, stable_order
from actr_tags.data.network import Network
from actr_tags.data.posts import Posts
from actr_tags.errors import DataError
from actr_tags.memory.population.compiling import kernel


def lags(posts: Posts, seed: int) -> pl.DataFrame:
    """Return a row per assignment, with the seconds since a strictly earlier use of its tag.

    The value is null if there was none. That use is the `user`'s `own`, a followee's in the `real`
    or the `rewired` network, or another user's (`everyone`). `follows` says whether the user
    follows anyone who posts.
    """
    order = posts.time_order()
    sizes = posts.sizes[order]
    tag = posts.tag[ranges(posts.offsets[order], sizes)]
    by_tag = stable_order(tag)
    post = order.repeat(sizes)[by_tag]
    tag, user, time = tag[by_tag], posts.user[post], posts.time[post]

    nobody: tuple[Ints, Ints] = np.zeros(len(posts.users) + 2, np.int64), np.zeros(0, np.int32)
    real = mixed = nobody
    if (network := _among_authors(posts)) is not None:
        real, mixed = (one.among(posts.users)[:2] for one in (network, rewired(network, seed)))
    own, followees, anyone = time - _latest(tag, user, time, *real)
    columns = {
        "user": user,
        "follows": np.diff(real[0])[user] > 0,
        "own": own,
        "real": followees,
        "rewired": time - _latest(tag, user, time, *mixed)[1],
        "everyone": anyone,
    }
    return pl.DataFrame(columns, nan_to_null=True)


def _among_authors(posts: Posts) -> Network | None:
    """Drop the users who never post, since rewiring links to them would lose exposures."""
    try:
        return posts.network and posts.network.within(posts.users.gather(np.unique(posts.user)))
    except DataError:
        return None


@kernel
def _latest(tag: Ints, user: Ints, time: Floats, offsets: Ints, followee: Ints) -> Floats:
    """Find when the user, a followee and anyone else last used a tag. Rows go by tag and time.

    It looks back over as many uses as there are followees, and only then asks each of those. So
    neither a common tag nor an account with many links is costly.
    """
    found = np.full((3, len(tag)), np.nan)
    last = np.full(len(offsets), -1)  # each user's latest row before `seen`
    first, seen, runner_up = 0, 0, -1  # the last is the latest row of another user than `seen - 1`
    for row in range(len(tag)):
        if tag[row] != tag[first]:
            first = seen = row
        while time[seen] < time[row]:
            last[user[seen]] = seen
            if seen > first and user[seen] != user[seen - 1]:
                runner_up = seen - 1
            seen += 1
        if seen == first:
            continue
        followed = followee[offsets[user[row]] : offsets[user[row] + 1]]
        exposure = -1
        for earlier in range(seen - 1, max(first, seen - len(followed)) - 1, -1):
            place = np.searchsorted(followed, user[earlier])
            if place < len(followed) and followed[place] == user[earlier]:
                exposure = earlier
                break
        if exposure < 0 and seen - first > len(followed):
            for other in followed:
                exposure = max(exposure, last[other])
        anyone = runner_up if user[seen - 1] == user[row] else seen - 1
        for kind, earlier in enumerate((last[user[row]], exposure, anyone)):
            if earlier >= first:
                found[kind, row] = time[earlier]
    return found
