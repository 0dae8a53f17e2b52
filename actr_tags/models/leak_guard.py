"""Where a fitted model came from, so that it never predicts the posts that it was fitted to."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np
import polars as pl

from actr_tags.arrays import pack
from actr_tags.data.posts import Posts
from actr_tags.errors import ModelError
from actr_tags.folksonomy.logs import roles_of
from actr_tags.likelihood.space import Space
from actr_tags.memory.retrieval import Retrieve
from actr_tags.models.overlap import Overlap, overlap
from actr_tags.models.post_hashes import PostHashes, SampledPostHashes
from actr_tags.models.runs import Policy
from actr_tags.models.training import Combination, Tuned, Untrained
from actr_tags.saving import checks


class FittedParameter(NamedTuple):
    """The starting value, the bounds and the estimate of a free parameter."""

    start: float
    low: float
    high: float
    end: float


@attrs.frozen(eq=False, repr=False)
class Origin:
    """A fitted model's `origin`: its free parameters, and hashes of the posts that the fit saw.

    A fit that continued an earlier one also keeps the earlier fit's hashes in `marks`.
    """

    courses: Mapping[str, FittedParameter]
    prior: bool
    marks: tuple[PostHashes | SampledPostHashes, ...]
    has_constants: bool = False
    """Whether `fixed` or a `Shortlist` made constants of estimates, which cannot be refitted."""

    @classmethod
    def of(cls, start: Retrieve, space: Space, end: Retrieve, posts: Posts) -> Origin:
        marks: list[PostHashes | SampledPostHashes] = [PostHashes.of(posts)]
        courses, reached = {}, end.parameters
        if start.origin is not None:
            courses = start.origin.estimated(start)
            marks += [x for x in start.origin.marks if x.digest != marks[0].digest]
        columns = (x.tolist() for x in (space.centre, space.low, space.high))
        for name, first, low, high in zip(space.names, *columns, strict=True):
            first = min(max(courses[name].start, low), high) if name in courses else first
            courses[name] = FittedParameter(first, low, high, reached[name])
        has_constants = start.origin is not None and start.origin.has_constants
        return cls(courses, bool(space.precision.any()), tuple(marks), has_constants)

    @classmethod
    def joining(cls, parts: Sequence[tuple[Origin, Mapping[str, str]]], model: Retrieve) -> Origin:
        """Combine the origins of fitted models, given the new names of each one's parameters.

        A parameter that came with a further term is free, and has no estimate yet.
        """
        values, known = model.parameters, {name for _, new in parts for name in new.values()}
        courses = {
            name: FittedParameter(values[name], *bounds, math.nan)
            for name, bounds in model.bounds().items()
            if name not in known
        }
        for origin, new in parts:
            courses |= {new[name]: x for name, x in origin.courses.items() if name in new}
        marks = {x.digest: x for origin, _ in parts for x in origin.marks}
        lost = {x.end for origin, new in parts for k, x in origin.courses.items() if k not in new}
        has_constants = any(x.has_constants for x, _ in parts) or bool(lost & {*_numbers_in(model)})
        return cls(courses, any(x.prior for x, _ in parts), tuple(marks.values()), has_constants)

    @property
    def bounds(self) -> dict[str, tuple[float, float]]:
        return {name: (x.low, x.high) for name, x in self.courses.items()}

    def estimated(self, model: Retrieve) -> dict[str, FittedParameter]:
        """Return the parameters that still have their estimates, and were not reset by hand."""
        values = model.parameters
        return {name: x for name, x in self.courses.items() if values.get(name) == x.end}

    def undone(self, model: Retrieve) -> Retrieve:
        """Return the model with its estimated parameters back at their starting values."""
        starts = {name: x.start for name, x in self.estimated(model).items()}
        return attrs.evolve(model.with_parameters(starts), origin=None)

    def ending_at(self, values: Mapping[str, float]) -> Origin:
        """Return this origin with other estimates from the same posts, such as one user's."""
        ends = {name: self.courses[name]._replace(end=x) for name, x in values.items()}
        return attrs.evolve(self, courses={**self.courses, **ends})

    def to_dict(self) -> dict[str, Any]:
        """Return a dict for JSON, in which an infinite bound is null."""
        courses = {
            name: [x if math.isfinite(x) else None for x in course]
            for name, course in self.courses.items()
        }
        marks = [x.to_dict() for x in self.marks]
        return {
            "courses": courses,
            "prior": self.prior,
            "marks": marks,
            "constants": self.has_constants,
        }

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Origin:
        courses = {
            name: FittedParameter(
                start,
                -math.inf if low is None else low,
                math.inf if high is None else high,
                math.nan if end is None else end,
            )
            for name, (start, low, high, end) in saved["courses"].items()
        }
        marks = [
            (SampledPostHashes if "sample" in x else PostHashes).from_dict(x)
            for x in saved["marks"]
        ]
        checks.require(marks, "marks")
        return cls(courses, bool(saved["prior"]), tuple(marks), bool(saved.get("constants")))


def _numbers_in(mechanism: Any) -> Iterator[float]:
    fields = attrs.astuple(mechanism, recurse=False) if attrs.has(type(mechanism)) else ()
    yield from (value for value in fields if isinstance(value, float))
    for _, part in mechanism._parts():
        yield from _numbers_in(part)


def origin_state(model: Policy) -> dict[str, Any] | None:
    """Return a model's origin for saving, since the model's own encoding leaves it out."""
    return model.origin.to_dict() if isinstance(model, Retrieve) and model.origin else None


def with_origin(model: Any, saved: Mapping[str, Any] | None) -> Any:
    return model if saved is None else attrs.evolve(model, origin=Origin.from_dict(saved))


def trained_on(posts: Posts, learner: Policy, model: Retrieve) -> Retrieve:
    """Return a trained model with an origin which records that it saw these posts."""
    if not isinstance(learner, Tuned):
        return model
    learner = learner.suited(roles_of(posts))
    return attrs.evolve(model, origin=Origin.of(learner.model, learner.space(), model, posts))


def blind_to(tested: Posts, policy: Policy, train: Posts | None) -> tuple[Policy, Overlap]:
    """Return the model, set to be refitted if its estimates may have come from tested posts."""
    if isinstance(policy, Combination):
        overlaps: list[Overlap] = ["none"]

        def blinded(part: Policy) -> Untrained:
            part, found = blind_to(tested, part, train)
            overlaps.append(found)
            return Untrained(part)

        whole = Combination(policy.with_models(blinded))
        return whole, max(overlaps, key=["none", "possible", "certain"].index)
    tuned = Tuned(policy, ()) if isinstance(policy, Retrieve) else policy
    if not isinstance(tuned, Tuned) or (origin := tuned.model.origin) is None:
        return policy, "none"
    within = {name: origin.bounds[name] for name in origin.estimated(tuned.model)}
    marks = origin.marks if within or origin.has_constants else ()
    if not (found := {overlap(one, tested, train) for one in marks} - {"none"}):
        return policy, "none"
    if origin.has_constants:
        raise ModelError(
            "This model holds a fit inside at.fixed or a Shortlist, and that fit saw posts which "
            "are predicted here. Its estimates cannot be fitted again there. Use the model as it "
            "was before the fit, or fit it to the training posts alone."
        )
    blind = attrs.evolve(
        tuned, model=origin.undone(tuned.model), within=within | dict(tuned.within)
    )
    return blind, "certain" if "certain" in found else "possible"


def visits_in(tested: Posts, train: Posts, data: Posts) -> Posts:
    """Return the posts of `data` that were joined to make the tested posts."""
    if len(tested) + len(train) == len(data):
        return tested
    held, kept, whole = (pack(x.user, x.resource) for x in (tested, train, data))
    rows = np.flatnonzero(pl.Series(whole).is_in(pl.Series(held).implode()))
    order = held.argsort()
    post = order[held.searchsorted(whole[rows], sorter=order)]
    is_joined = ~pl.Series(held).is_in(pl.Series(kept).implode()).to_numpy()
    return data.take(rows[is_joined[post] | (data.time[rows] == tested.time[post])])
