"""A log of posts as a state. Its indexes are left out, and are built again when they are read."""

from __future__ import annotations

import numpy as np

from actr_tags.folksonomy.logs import RESOURCE, new_log
from actr_tags.memory.population.feeds import FollowLinks
from actr_tags.memory.population.index import NOBODY
from actr_tags.memory.population.log import EpisodeLog
from actr_tags.memory.requests import EVERYONE, FOLLOWEES, OWN, TEXT
from actr_tags.saving import checks
from actr_tags.saving.checks import State


def state_of(log: EpisodeLog) -> State:
    return {
        "time": log.time[: log.size],
        "offsets": log.offsets[: log.size + 1],
        "chunk": log.chunk[: log.offsets[log.size]],
        "owners": {role: owners[: log.size] for role, owners in log.owners.items()},
        "links": log.links and log.links._asdict(),
        "texts": log.texts and log.texts.state(),
    }


def restored(state: State, tags: list[str], users: int, resources: int) -> EpisodeLog:
    links = state["links"] and _links(state["links"], users)
    log = new_log(tags, links, state["texts"] is not None)
    limits = {OWN: users, RESOURCE: resources, EVERYONE: 1}
    if links:
        limits[FOLLOWEES] = len(links.offsets) - 1
    if log.texts:
        log.texts.restore(state["texts"])
        limits[TEXT] = log.texts.size
    time, chunk = checks.floats(state["time"]), checks.ids(state["chunk"], len(tags))
    offsets = checks.offsets(state["offsets"], len(chunk), len(time) + 1, least=1)
    checks.ordered(time, "times")
    checks.distinct_in_rows(offsets, chunk)
    owners = {
        role: checks.ids(state["owners"][role], limit, len(time), least=NOBODY * (role == TEXT))
        for role, limit in limits.items()
    }
    log.extend(time, np.diff(offsets), chunk, owners)
    return log


def _links(state: State, users: int) -> FollowLinks:
    known = checks.whole(len(state["offsets"]) - 2, users)
    followee, weight = checks.ids(state["followee"], known), state["weight"]
    return FollowLinks(
        checks.offsets(state["offsets"], len(followee)),
        followee,
        None if weight is None else checks.floats(weight, len(followee), least=0),
    )
