"""Where a fitted model came from, so that it never predicts the posts that it was fitted to."""

from __future__ import annotations

import base64
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import attrs
import numpy as np

from actr_tags.data.posts import Posts
from actr_tags.likelihood.space import Space
from actr_tags.memory.retrieval import Retrieve
from actr_tags.memory.shared.streams import Keys, branch, keys_of
from actr_tags.policies.training import Learner, Tuned

_MARKS = 256


class Course(NamedTuple):
    """Of a free parameter."""

    start: float
    low: float
    high: float
    end: float


@attrs.frozen
class Origin:
    """How a fit went, and marks by which to know its posts again. It is a model's `origin`.

    A mark is a hash of a post's user, resource and second. Only the smallest are kept (Broder
    1997): some of all the posts, and some of each user's last, which `evaluate` would test.
    """

    courses: Mapping[str, Course]
    prior: bool
    marks: bytes

    @classmethod
    def of(cls, start: Retrieve, space: Space, end: Retrieve, posts: Posts) -> Origin:
        """Of a fit to these posts, which are in time order. It may go on from an earlier fit."""
        hashes = _hashes(posts)
        last = hashes[::-1][np.unique(posts.user[::-1], return_index=True)[1]]
        marks = [np.sort(x)[:_MARKS] for x in (hashes, last)]
        courses, reached = {}, end.parameters
        if start.origin is not None:
            courses = start.origin.estimated(start)
            marks.append(np.frombuffer(start.origin.marks, "<u8"))
        columns = (x.tolist() for x in (space.centre, space.low, space.high))
        for name, first, low, high in zip(space.names, *columns, strict=True):
            first = min(max(courses[name].start, low), high) if name in courses else first
            courses[name] = Course(first, low, high, reached[name])
        distinct = np.unique(np.concatenate(marks)).astype("<u8")
        return cls(courses, bool(space.precision.any()), distinct.tobytes())

    @property
    def bounds(self) -> dict[str, tuple[float, float]]:
        return {name: (x.low, x.high) for name, x in self.courses.items()}

    def estimated(self, model: Retrieve) -> dict[str, Course]:
        """The parameters that still have their estimates, and were not set by hand since."""
        values = model.parameters
        return {name: x for name, x in self.courses.items() if values.get(name) == x.end}

    def undone(self, model: Retrieve) -> Retrieve:
        """The model with those parameters as they began."""
        starts = {name: x.start for name, x in self.estimated(model).items()}
        return attrs.evolve(model.with_parameters(starts), origin=None)

    def saw(self, posts: Posts) -> bool:
        return bool(np.isin(_hashes(posts), np.frombuffer(self.marks, "<u8")).any())

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON, in which an open bound is null."""
        courses = {
            name: [x if math.isfinite(x) else None for x in course]
            for name, course in self.courses.items()
        }
        return {
            "courses": courses,
            "prior": self.prior,
            "marks": base64.b64encode(self.marks).decode(),
        }

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Origin:
        courses = {
            name: Course(
                start, -math.inf if low is None else low, math.inf if high is None else high, end
            )
            for name, (start, low, high, end) in saved["courses"].items()
        }
        marks = np.frombuffer(base64.b64decode(saved["marks"]), "<u8")
        return cls(courses, bool(saved["prior"]), marks.tobytes())


def blind_to(tested: Posts, policy: Retrieve | Learner) -> Retrieve | Learner:
    """The policy or, if its estimates came from tested posts, one that is fitted again."""
    tuned = Tuned(policy, ()) if isinstance(policy, Retrieve) else policy
    if not isinstance(tuned, Tuned) or (origin := tuned.model.origin) is None:
        return policy
    within = {name: origin.bounds[name] for name in origin.estimated(tuned.model)}
    if not (within and origin.saw(tested)):
        return policy
    return attrs.evolve(tuned, model=origin.undone(tuned.model), within=within | dict(tuned.within))


def _hashes(posts: Posts) -> Keys:
    users = keys_of(posts.users.to_list(), posts.user, "user")
    resources = keys_of(posts.resources.to_list(), posts.resource, "resource")
    return branch(branch(users, resources), np.floor(posts.time).astype(np.int64))
