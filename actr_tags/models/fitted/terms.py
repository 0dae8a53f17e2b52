"""The terms of `fitted`. A name starts with its mechanism, and docs/fitted.md describes each."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from actr_tags.arrays import Floats
from actr_tags.models.fitted.context import lift
from actr_tags.models.fitted.evidence import Evidence

MECHANISMS = ("pooled", "own", "episode", "resource", "association", "popularity")


class Strengths(NamedTuple):
    """What depends on the fitted decays, for each candidate."""

    by_time: Floats
    """Its share of the user's base-level strength, with lags in seconds."""
    freshness: Floats
    """That strength itself, relative to a single use a day ago."""
    by_posts: Floats
    """Its share of the user's base-level strength, with lags in posts."""
    episodic: Floats
    """Its share of the user's posts, each weighted by recency and by resemblance to this one."""


ln1p = np.log1p

FADING: dict[str, Callable[[Evidence, Strengths], Floats]] = {
    "pooled": lambda e, s: lift((s.by_time + s.episodic + 2 * e.like_minds + e.associated) / 5),
    "own_base_level": lambda e, s: np.sqrt(s.by_time),
    "own_freshness": lambda e, s: ln1p(s.freshness),
    "own_by_posts": lambda e, s: lift(s.by_posts),
    "own_and_on_resource": lambda e, s: e.seen * lift(s.by_posts),
    "episode": lambda e, s: lift(s.episodic),
}
STEADY: dict[str, Callable[[Evidence], Floats]] = {
    "own": lambda e: e.own,
    "own_count": lambda e: ln1p(e.own_count),
    "own_previous_post": lambda e: e.previous_post,
    "own_previous_if_novel": lambda e: e.previous_post * e.novelty,
    "own_this_session": lambda e: ln1p(e.this_session),
    "own_if_novel": lambda e: e.own * e.novelty,
    "own_if_experienced": lambda e: e.own * e.log_experience,
    "own_if_verbose": lambda e: e.own * ln1p(e.verbosity),
    "own_if_imitator": lambda e: e.own * e.imitation,
    "own_borrowed": lambda e: e.borrowed,
    "episode_best": lambda e: e.best_episode,
    "resource": lambda e: e.seen,
    "resource_count": lambda e: e.log_seen_count,
    "resource_before": lambda e: ln1p(e.seen_before),
    "resource_share": lambda e: lift(e.seen_share, 0.01),
    "resource_recency": lambda e: lift(e.seen_lately, 0.01),
    "resource_like_minds": lambda e: lift(e.like_minds, 0.01),
    "resource_newcomers": lambda e: lift(e.by_newcomers, 0.01),
    "resource_sparing": lambda e: lift(e.by_sparing, 0.01),
    "resource_if_imitator": lambda e: e.seen * e.imitation,
    "resource_count_if_imitator": lambda e: e.log_seen_count * e.imitation,
    "association": lambda e: lift(e.associated),
    "association_on_resource": lambda e: e.seen * lift(e.associated),
    "association_peers": lambda e: lift(e.peers),
    "association_peers_own": lambda e: e.own * lift(e.peers),
    "popularity": lambda e: e.log_users,
    "popularity_squared": lambda e: e.log_users**2 / 4,
    "popularity_one_user": lambda e: e.one_user,
    "popularity_hers_alone": lambda e: e.own * e.one_user,
    "popularity_own": lambda e: e.own * e.log_users,
    "popularity_if_conformist": lambda e: e.log_users * e.conformity / 4,
    "popularity_if_experienced": lambda e: e.log_users * e.log_experience / 4,
    "popularity_if_well_tagged": lambda e: e.log_users * ln1p(e.resource_posts) / 4,
    "popularity_this_month": lambda e: ln1p(e.uses_this_month),
    "popularity_this_year": lambda e: ln1p(e.uses_this_year),
    "popularity_uses": lambda e: e.log_uses,
    "popularity_uses_own": lambda e: e.own * e.log_uses,
    "popularity_agreement": lambda e: e.log_uses - e.log_resources,
    "popularity_agreement_on_resource": lambda e: e.seen * (e.log_uses - e.log_resources),
}
