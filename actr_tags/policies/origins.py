"""Where a fit came from, so that it never predicts the posts that it was fitted to."""

from __future__ import annotations

import base64
import math
from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from actr_tags.data.posts import Posts
from actr_tags.likelihood.space import Space
from actr_tags.memory.retrieval import Retrieve
from actr_tags.memory.shared.streams import Keys, branch, keys_of
from actr_tags.policies.training import Tuned

_MARKS = 256


@attrs.frozen
class Origin:
    """How a fit began, and marks by which to know its posts again.

    A mark is a hash of a post's user, resource and second. Only the smallest are kept (Broder
    1997): some of all the posts, and some of each user's last, which `evaluate` would test.
    """

    starts: Mapping[str, tuple[float, float, float]]
    """Each free parameter's start, and its lower and upper bound."""
    marks: frozenset[int]

    @classmethod
    def of(cls, space: Space, posts: Posts) -> Origin:
        """Of a fit to these posts, which are in time order."""
        hashes = _hashes(posts)
        last = hashes[::-1][np.unique(posts.user[::-1], return_index=True)[1]]
        marks = frozenset(np.append(*(np.sort(x)[:_MARKS] for x in (hashes, last))).tolist())
        starts = np.column_stack([space.centre, space.low, space.high]).tolist()
        return cls(dict(zip(space.names, map(tuple, starts), strict=True)), marks)

    def after(self, earlier: Origin) -> Origin:
        """Of a fit that went on from an earlier one."""
        return Origin({**self.starts, **earlier.starts}, self.marks | earlier.marks)

    def saw(self, posts: Posts) -> bool:
        """Whether any estimate came from any of these posts."""
        return bool(self.starts and np.isin(_hashes(posts), np.fromiter(self.marks, "u8")).any())

    def start(self, fitted: Retrieve) -> Retrieve:
        return fitted.with_parameters({name: start for name, (start, *_) in self.starts.items()})

    def undone(self, fitted: Retrieve) -> Tuned:
        """The model as it began, to be fitted again."""
        within = {name: bounds for name, (_, *bounds) in self.starts.items()}
        return Tuned(self.start(fitted), within, within)

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON, in which an open bound is null."""
        starts = {
            name: [x if math.isfinite(x) else None for x in row]
            for name, row in self.starts.items()
        }
        marks = base64.b64encode(np.array(sorted(self.marks), "<u8").tobytes())
        return {"starts": starts, "marks": marks.decode()}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Origin:
        starts = {
            name: (start, -math.inf if low is None else low, math.inf if high is None else high)
            for name, (start, low, high) in saved["starts"].items()
        }
        marks = np.frombuffer(base64.b64decode(saved["marks"]), "<u8")
        return cls(starts, frozenset(marks.tolist()))


def _hashes(posts: Posts) -> Keys:
    users = keys_of(posts.users.to_list(), posts.user, "user")
    resources = keys_of(posts.resources.to_list(), posts.resource, "resource")
    return branch(branch(users, resources), np.floor(posts.time).astype(np.int64))
