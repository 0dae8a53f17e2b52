"""The checks that every built-in mechanism passes, for running on your own."""

from __future__ import annotations

import math
from collections.abc import Callable

import attrs
import numpy as np
import polars as pl

from actr_tags.data.posts import Posts
from actr_tags.data.reading import linked, read
from actr_tags.errors import ModelError
from actr_tags.evaluation.last_post import evaluate
from actr_tags.memory.retrieval import Retrieve
from actr_tags.memory.single.memory import Memory
from actr_tags.memory.terms.base_level import BaseLevel
from actr_tags.memory.terms.decay import Decay
from actr_tags.memory.terms.mismatch import Mismatch
from actr_tags.memory.terms.spreading import Spreading
from actr_tags.models import registry
from actr_tags.models.training import Learner
from actr_tags.saving.cache_key import CacheKey
from actr_tags.simulation.replay import Replay, replay

_DECADES = 50 * 365 * 86_400.0
_TODAY = 1.8e9


def check_model(model: registry.Model) -> list[str]:
    """Check a model against the contracts, and return those that applied to it.

    The first one that it breaks raises a `ModelError`. So a test needs only to call this function.
    """
    subject, posts = registry.model(model), _sample()
    if isinstance(subject, Learner):
        subject = attrs.evolve(evaluate(posts, subject).trained(), origin=None)
    passed = []
    slots_only = any(isinstance(term, Mismatch) for term in subject.activation.terms())
    for contract in _ALONE if slots_only else _ALONE + _ON_DATA:
        claim = (contract.__doc__ or "").rstrip(".")
        try:
            if contract(subject, posts) is not False:
                passed.append(claim)
        except ModelError as error:
            raise ModelError(f"The model breaks the contract '{claim}'. {error}") from error
    return passed


def _sample() -> Posts:
    posts = read("example")
    posts, users = posts.take(posts.user < 12), posts.users[:12]
    ring = pl.DataFrame({"follower": users, "followee": users.shift(1, fill_value=users[-1])})
    text = pl.Series([f"shelf{id % 7} row{id % 11} box{id}" for id in posts.resource.tolist()])
    return linked(attrs.evolve(posts, text=text), ring)


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise ModelError(otherwise)


def _parameters(model: Retrieve, posts: Posts) -> None:
    """It is rebuilt by its parameters."""
    copy = model.with_parameters(model.parameters)
    try:
        same = copy == model
    except ValueError:  # a field is an array
        same = CacheKey(copy).digest == CacheKey(model).digest
    _require(same and copy.parameters == model.parameters, "Give it @attrs.frozen.")


def _repeatable(model: Retrieve, posts: Posts) -> None:
    """The same seed gives the same predictions."""
    for protocol in replay, evaluate:
        first, second = (protocol(posts, model, seed=1).runs[0].predicted for _ in range(2))
        _require(np.array_equal(first, second), "Use its `noise`, and keep no state in it.")


def _no_leak(model: Retrieve, posts: Posts) -> None:
    """Later posts change no prediction."""
    whole = replay(posts, model, seed=1).runs[0].predicted
    for share in 0.1, 0.5:
        early = replay(posts, model, seed=1, until=float(np.quantile(posts.time, share)))
        predicted = early.runs[0].predicted
        _require(np.array_equal(predicted, whole[: len(predicted)]), "It mixes requests.")


def _extremes(model: Retrieve, posts: Posts) -> bool:
    """It has no NaN for an empty memory, lags of zero, lags of decades or Unix times."""
    if not model.activation.stands_alone:
        return False
    for start in 0.0, _TODAY:
        memory = Memory(model, seed=1)
        _require(not memory.retrieve(time=start, context="cue"), "An empty memory must fail.")
        for lag in 0, 0, 0, 1e-3, 1, _DECADES:
            memory.learn_together(["a", "b"], memory.now + lag if len(memory) else start)
            for later in 0, _DECADES:
                retrieval = memory.retrieve(time=memory.now + later, context=["a", "unknown"])
                finite = math.isfinite(retrieval.latency) and retrieval.activation < math.inf
                _require(finite, f"It gave {retrieval}.")
    return True


def _logs_agree(model: Retrieve, posts: Posts) -> bool:
    """The `log` of its decay laws agrees with their `__call__`, and so does `sinks`."""
    laws: list[Decay] = [
        term.decay for term in model.activation.terms() if isinstance(term, BaseLevel)
    ]
    lags = np.geomspace(0.05, _DECADES, 200)
    for law in laws:
        logs = law.log_strengths(lags)
        _require(np.allclose(np.exp(logs), law.strengths(lags)), f"They differ for {law}.")
        _require(not law.sinks or (logs[1:] <= logs[:-1]).all(), f"{law} rises at some lag.")
    return bool(laws)


def _same_everywhere(model: Retrieve, posts: Posts) -> bool:
    """It gives the same activations in a lone Memory as in a replay."""
    rules = [term.rule for term in model.activation.terms() if isinstance(term, Spreading)]
    if not model.activation.stands_alone or any(rule.links == "slots" for rule in rules):
        return False  # a lone memory's slots are not a replay's posts
    model = model.with_parameters(noise=0, permanent_noise=0)
    own = posts.take(posts.user == np.bincount(posts.user).argmax())
    world, alone = Replay(own, model), Memory(model)
    world.run()
    for post in own:
        alone.learn_together(post.tags, post.time)
    post, later = own[0], alone.now + 3600
    for tag in alone.chunks:
        ours = alone.activation(tag, later, context=post.tags)
        theirs = world.agents[post.user].memory.activation(tag, later, resource=post.resource)
        _require(
            math.isclose(ours, theirs, rel_tol=1e-9, abs_tol=1e-9),
            f"For {tag!r} it gave {ours:g} and {theirs:g}. Score each candidate on its own.",
        )
    return True


_ALONE: list[Callable[[Retrieve, Posts], bool | None]] = [_parameters, _extremes, _logs_agree]
_ON_DATA: list[Callable[[Retrieve, Posts], bool | None]] = [_repeatable, _no_leak, _same_everywhere]
