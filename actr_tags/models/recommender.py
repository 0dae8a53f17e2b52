"""A recommender to embed in an application."""

from __future__ import annotations

import contextlib
import math
import time as clock
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import attrs
import numpy as np
import polars as pl

from actr_tags.choice.choices import Examples
from actr_tags.data.cleaning import MAX_TAGS_IN_POST, clean_name, clean_tag
from actr_tags.data.posts import Posts, renumbered
from actr_tags.data.reading import read
from actr_tags.data.times import When, show_time, to_seconds
from actr_tags.errors import Error
from actr_tags.folksonomy.logs import RESOURCE, Folksonomy
from actr_tags.memory.candidates import Candidates
from actr_tags.memory.chunks import several
from actr_tags.memory.json_codec import Codec
from actr_tags.memory.parameters import Mechanism
from actr_tags.memory.population.batch import Batch
from actr_tags.memory.population.index import NOBODY
from actr_tags.memory.population.random_keys import RandomKeys
from actr_tags.memory.requests import OWN, TEXT
from actr_tags.memory.retrieval import Retrieve
from actr_tags.models import registry
from actr_tags.models.idle_terms import idle_terms
from actr_tags.models.leak_guard import origin_state, with_origin
from actr_tags.models.reasons import reasons
from actr_tags.models.runs import Policy, encode_trained
from actr_tags.models.training import Learner, TrainingData, later_half
from actr_tags.read_only import ReadOnly
from actr_tags.saving import checks
from actr_tags.saving.checks import State
from actr_tags.saving.saveable import Saveable
from actr_tags.seeds import in_order, settle_seed


class Recommender(ReadOnly, Saveable):
    """A live recommender. It can recommend as soon as it observes a post, without retraining.

    A model that trains itself does so once, on `posts`, and again only at `train()`. One instance
    serves one thread at a time.

    Args:
        posts: What has happened so far: `Posts`, or anything that `read` takes.
        model: A model, its name, or a fit.
        network: Who follows whom. It may name users who have no post yet.
        seed: Fixes the noise, if the model has any.

    >>> recommender = Recommender(model="bll+mp_r")
    >>> recommender.observe("ann", "album", ["Jazz"], time=0)
    >>> recommender.recommend("bob", "album")
    ['jazz']
    """

    _KIND = "Recommender"
    _INSTEAD = "To change a parameter, assign a model: recommender.model = 'bll(decay=0.8)'."
    seed: int

    def __init__(
        self,
        posts: Any = None,
        model: registry.Model = "fitted",
        *,
        network: Any = None,
        seed: int | None = None,
    ) -> None:
        self._policy, self.seed = registry.model(model), settle_seed(seed)
        if posts is None and network is not None:
            raise Error("A network needs posts too, because its names are matched to their users.")
        posts = None if posts is None else read(posts, network=network)
        self._folksonomy = Folksonomy() if posts is None else _filled_with(posts)
        self._log, self._asked = self._folksonomy.log, 0
        self._files: tuple[str, ...] = () if posts is None else posts.files
        self.train()

    def __repr__(self) -> str:
        users = len(np.unique(self._log.owners[OWN][: self._log.size]))
        return f"<Recommender: {self._log.size:,} posts by {users:,} users>"

    @property
    def latest(self) -> float:
        """The time of the latest post."""
        return float(self._log.time[self._log.size - 1]) if self._log.size else -math.inf

    @property
    def model(self) -> Retrieve:
        """The trained model. You can assign any model, which is then trained if it needs to be."""
        return self._model

    @model.setter
    def model(self, given: registry.Model) -> None:
        self._train(registry.model(given), self._log.size)

    def train(self) -> None:
        """Fit the model to the posts so far, if it is one that trains itself."""
        self._train(self._policy, self._log.size)

    def _train(self, policy: Policy, posts: int) -> None:
        training_data = TrainingData(self._log, posts, self.seed, partial(self._examples, posts))
        self._model = policy.train(training_data) if isinstance(policy, Learner) else policy
        self._policy, self._trained_on = policy, posts

    def observe(
        self,
        user: str,
        resource: str,
        tags: Iterable[str],
        time: When | None = None,
        *,
        text: str | None = None,
    ) -> None:
        """Remember a post. Its time defaults to now, and cannot be before the latest post."""
        when = max(clock.time(), self.latest) if time is None else self._checked(time)
        texts = several(tags)
        if not all(isinstance(text, str) for text in texts):
            raise Error(f"Tags must be text, but got {texts!r:.80}.")
        names = [name for name in dict.fromkeys(map(clean_tag, texts)) if name]
        user, resource = clean_name(user), clean_name(resource)
        if not (user and resource and 0 < len(names) <= MAX_TAGS_IN_POST):
            raise Error(f"A post needs a user, a resource and 1 to {MAX_TAGS_IN_POST:,} tags.")
        self._folksonomy.add(user, resource, names, when, self._text(resource, text))

    def recommend(
        self,
        user: str | None = None,
        resource: str | None = None,
        k: int = 10,
        *,
        time: When | None = None,
        text: str | None = None,
        chosen: Iterable[str] = (),
    ) -> list[str]:
        """Return at most k tags, best first. The user and the resource may be unknown or None.

        `time` defaults to the time of the latest post, and `text` to the resource's text. The tags
        that were already `chosen` for this post are left out, and can cue the others.
        """
        tags = self._folksonomy.tags
        with self._request(user, resource, k, time, text, chosen) as request:
            left_out = request.chosen().chunk.tolist()
            ranked = self.model.rank(request, min(k + len(left_out), len(tags) + 1)).chunk[0]
        self._asked += 1
        return [tags[id] for id in ranked.tolist() if id >= 0 and id not in left_out][:k]

    def explain(
        self,
        user: str | None = None,
        resource: str | None = None,
        k: int = 10,
        *,
        time: When | None = None,
        text: str | None = None,
        chosen: Iterable[str] = (),
    ) -> pl.DataFrame:
        """Explain what `recommend` would return, in a table with a row per `tag`.

        The columns are its `share` of the choice among the candidates, `why` in words, and its
        `activation` term by term.
        """
        with self._request(user, resource, k, time, text, chosen) as request:
            return self._explain(request, k)

    def _explain(self, request: Batch, k: int) -> pl.DataFrame:
        table = self.model.explain(request, noisy=True).rename({"chunk": "tag"})
        left_out = pl.Series(map(request.name, request.chosen().chunk.tolist()), dtype=pl.String)
        table = table.filter(~pl.col("tag").is_in(left_out.implode()))
        steady = pl.col("activation") - (pl.col("noise") if self.model.noise else 0)
        weights = ((steady - steady.max()) / self.model.temperature).exp()
        table = table.insert_column(1, (weights / weights.sum()).fill_nan(0).alias("share"))
        table = table.filter(pl.col("activation") >= self.model.least_listed).head(k)
        why = reasons(self.model, request, table["tag"].to_list())
        return table.insert_column(2, pl.Series("why", why, pl.String))

    def notes(
        self, user: str | None = None, resource: str | None = None, *, text: str | None = None
    ) -> list[str]:
        """Sentences that say which terms of the model have nothing to read for this request."""
        with self._request(user, resource, 1, None, text) as request:
            return idle_terms(self.model, request)

    def knows(self, *, user: str | None = None, resource: str | None = None) -> bool:
        """Return whether the given user or resource has a post. If both are given, both must."""
        log, folksonomy = self._log, self._folksonomy
        named = (user, folksonomy.users, OWN), (resource, folksonomy.resources, RESOURCE)
        found = [
            ids.get(clean_name(name), NOBODY) in log.owners[role][: log.size]
            for name, ids, role in named
            if name is not None
        ]
        return bool(found) and all(found)

    def _inputs(self) -> Iterable[str]:
        return self._files

    def _state(self) -> State:
        codec = Codec()
        learns = isinstance(self._policy, Learner)
        return {
            "policy": codec.encode(self._policy),
            "model": encode_trained(self.model, codec) if learns else codec.encode(self.model),
            "origin": origin_state(self._policy),
            "trained_on": self._trained_on,
            "seed": self.seed,
            "asked": self._asked,
            **self._folksonomy.state(),
        }

    @classmethod
    def _restored(cls, state: State, codec: Codec) -> Recommender:
        self = cls.__new__(cls)
        self._policy = registry.model(codec.decode_as(Mechanism, state["policy"]))  # type: ignore[arg-type]
        self._policy = with_origin(self._policy, origin := state.get("origin"))
        self.seed, self._asked = checks.whole(state["seed"]), checks.whole(state["asked"], 2**62)
        self._folksonomy, self._files = Folksonomy.restored(state), ()
        self._log = self._folksonomy.log
        self._trained_on = checks.whole(state["trained_on"], self._log.size)
        if state["model"] is None:
            self._train(self._policy, self._trained_on)
        else:
            self._model = with_origin(codec.decode_as(Retrieve, state["model"]), origin)
        return self

    def _examples(self, posts: int, wanted: int) -> list[Examples]:
        """Return training posts as requests, each of which sees only strictly earlier posts."""
        log, rows = self._log, later_half(posts, wanted)
        time = log.time[rows]
        owners = {role: owner[rows] for role, owner in log.owners.items()}
        keys = RandomKeys(0, list(self._folksonomy.users), owners[OWN], rows)
        requests = Batch(log, time, log.before(time), owners, keys)
        return [Examples(requests, log.contents(rows))]

    @contextlib.contextmanager
    def _request(
        self,
        user: str | None,
        resource: str | None,
        k: int,
        time: When | None,
        text: str | None,
        chosen: Iterable[str] = (),
    ) -> Iterator[Batch]:
        if not (isinstance(k, int | np.integer) and k > 0):
            raise Error(f"k must be a whole number above 0, but got {k!r}.")
        when = max(self.latest, -1e15) if time is None else self._checked(time)
        user, resource = clean_name(user), clean_name(resource)
        users, resources = self._folksonomy.users, self._folksonomy.resources
        ids = users.get(user, len(users)), resources.get(resource, len(resources))
        keys = RandomKeys(self.seed, [user], np.zeros(1, int), np.array([self._asked]))
        request = self._folksonomy.ask(*ids, self._text(resource, text), np.array([when]), keys)
        names = dict.fromkeys(
            map(clean_tag, [chosen] if isinstance(chosen, str) else in_order(chosen))
        )
        known = np.array([id for id in map(self._log.id_of, names) if id >= 0], np.int32)
        request.already_chosen = Candidates(np.array([0, len(known)]), known)
        request.context_name = resource
        try:
            yield request
        finally:
            if text is not None and self._log.texts:
                self._log.texts.drop_last()

    def _text(self, resource: str, text: str | None) -> int:
        """Add a text and return its number. For None, return that of the resource's last text."""
        log, resources = self._log, self._folksonomy.resources
        if text is not None and (log.texts is None or not isinstance(text, str)):
            raise Error(
                "A text must be a string, and the posts must have texts to compare it with. "
                "Name their column with --text-column (in Python, text=)."
            )
        if log.texts is None or (text is None and resource not in resources):
            return NOBODY
        if text is not None:
            return log.texts.add([text])
        return log.owners[TEXT].item(log.index(RESOURCE).episodes[resources[resource]][-1])

    def _checked(self, time: When) -> float:
        if (seconds := to_seconds(time)) < self.latest:
            raise Error(f"{time!r} is before the latest post, of {show_time(self.latest)}.")
        return seconds


def _filled_with(posts: Posts) -> Folksonomy:
    """Build a folksonomy of these posts that also knows network users with no post yet."""
    posts = renumbered(posts.take(posts.time_order()))
    if posts.network is not None:
        others = posts.network.users.filter(~posts.network.users.is_in(posts.users.implode()))
        posts = attrs.evolve(posts, users=pl.concat([posts.users, others.alias(posts.users.name)]))
    folksonomy = Folksonomy(posts)
    folksonomy.enter()
    return folksonomy
