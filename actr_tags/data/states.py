"""Convert posts and networks to and from the states that saved runs hold."""

from __future__ import annotations

import polars as pl

from actr_tags.data.network import Network
from actr_tags.data.posts import Posts
from actr_tags.saving import checks
from actr_tags.saving.checks import State
from actr_tags.saving.digests import digest

_ABOUT = "name", "files", "dropped", "notes"


def state_of(posts: Posts) -> State:
    return {
        **{name: getattr(posts, name) for name in ("user", "resource", "time", "offsets", "tag")},
        **{name: getattr(posts, name).to_list() for name in ("users", "resources", "tags")},
        "text": None if posts.text is None else posts.text.to_list(),
        "network": None if posts.network is None else _network_state(posts.network),
        **{name: getattr(posts, name) for name in _ABOUT},
        "dropped": {cause: int(count) for cause, count in posts.dropped.items()},
    }


def posts_from(state: State) -> Posts:
    users, resources, tags = (_names(state[name]) for name in ("users", "resources", "tags"))
    time, tag = checks.floats(state["time"]), checks.ids(state["tag"], len(tags))
    text = None if state["text"] is None else pl.Series(state["text"], dtype=pl.String)
    checks.require(len(time) and (text is None or len(text) == len(time)), "posts")
    return Posts(
        user=checks.ids(state["user"], len(users), len(time)),
        resource=checks.ids(state["resource"], len(resources), len(time)),
        time=time,
        offsets=checks.offsets(state["offsets"], len(tag), len(time) + 1, least=1),
        tag=tag,
        users=users,
        resources=resources,
        tags=tags,
        name=str(state["name"]),
        files=tuple(checks.texts(state["files"])),
        dropped={cause: checks.whole(count) for cause, count in state["dropped"].items()},
        notes=tuple(checks.texts(state["notes"])),
        text=text,
        network=None if state["network"] is None else _network_from(state["network"]),
    )


def content_digest(data: Posts | Network | None) -> str | None:
    """Hash all that a run reads, including texts and links, but not where it came from."""
    if data is None:
        return None
    state = state_of(data) if isinstance(data, Posts) else _network_state(data)
    if isinstance(data, Posts):
        state["network"] = content_digest(data.network)
    return digest({key: value for key, value in state.items() if key not in _ABOUT})


def _network_state(network: Network) -> State:
    return {
        **{end: network.links[end].to_list() for end in ("follower", "followee")},
        "weight": network.links["weight"].cast(pl.Float64).to_numpy(),
        "users": network.users.to_list(),
        "name": network.name,
        "files": network.files,
    }


def _network_from(state: State) -> Network:
    links = pl.DataFrame({end: _names(state[end]) for end in ("follower", "followee")})
    links = links.with_columns(weight=checks.floats(state["weight"], len(links), least=0))
    files = tuple(checks.texts(state["files"]))
    return Network(links, _names(state["users"]), str(state["name"]), files)


def _names(value: object) -> pl.Series:
    return pl.Series(checks.texts(value), dtype=pl.String)
