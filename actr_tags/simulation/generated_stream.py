"""The state of a generative run: a stream whose tags are drawn when its posts happen."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from actr_tags.analysis.summary import is_first
from actr_tags.arrays import Floats, Ints, offsets_of, pack, ranges, stable_order
from actr_tags.choice.habits import SOURCES, Pools
from actr_tags.data.posts import Post, Posts
from actr_tags.errors import ModelError
from actr_tags.evaluation.stream import Stream
from actr_tags.memory.candidates import Candidates, Scores
from actr_tags.memory.json_codec import Codec
from actr_tags.memory.population.batch import Batch
from actr_tags.memory.population.compiling import kernel
from actr_tags.memory.population.feeds import FollowLinks
from actr_tags.memory.population.log import EpisodeLog
from actr_tags.memory.requests import EVERYONE, FOLLOWEES, OWN
from actr_tags.memory.retrieval import Retrieve
from actr_tags.models.runs import Progress, check_independence
from actr_tags.saving import checks
from actr_tags.saving.checks import State
from actr_tags.simulation.schedules import tag_name
from actr_tags.simulation.tag_sampling import SourceWeights, Vocabulary, traits_of
from actr_tags.simulation.taggers import Suggestions, Tagger

_LARGEST_BLOCK = 512


class AgentKinds(NamedTuple):
    """Who the agents are: each user's kind, and the user's own factor for each of its habits."""

    kinds: Sequence[Tagger]
    kind: Ints
    factors: Floats


class GeneratedStream(Stream):
    """A stream of generated posts. Each sees all earlier ones, even at equal times.

    Consecutive posts that read none of each other's memories are scored together. That changes
    no tag, and neither does reading the stream in between.
    """

    def __init__(
        self,
        schedule: Posts,
        agent_kinds: AgentKinds,
        suggestions: Suggestions | None,
        seed: int,
        progress: Progress | None,
    ) -> None:
        shown = [] if suggestions is None else [("suggestions", suggestions.model)]
        super().__init__(schedule, shown, "file", seed, progress)
        self.tags.clear()
        self.agent_kinds, self.suggestions = agent_kinds, suggestions
        self._vocabulary, self._keys = Vocabulary(), self._random_keys.keys("generation")
        self._drawing = False
        self._unchecked = {
            id(kind.model) for kind in agent_kinds.kinds if not kind.model.is_built_in
        }
        read = _memories_read(
            [*(kind.model for kind in agent_kinds.kinds), *(model for _, model in shown)]
        )
        if schedule.network is not None and FOLLOWEES not in read:
            raise ModelError(
                "No agent reads the network, so it would change nothing. Give the model a term "
                "such as at.BaseLevel(of='followees'), or leave the network out."
            )
        self._stops = _block_ends(self.posts, EVERYONE in read, self._log.links)
        self._traits = np.array([traits_of(kind) for kind in agent_kinds.kinds], float)

    def model_now(self, given: Any, user: int) -> Retrieve:
        if given is None:
            return self.agent_kinds.kinds[self.agent_kinds.kind[user]].model
        return super().model_now(given, user)

    def post(self, row: int) -> Post:
        self.log()
        return super().post(row)

    def log(self) -> EpisodeLog:
        if self._drawing:  # a recommender in training looks back
            return self._log
        self._drawing, reported = True, self._logged
        try:
            while self._logged < self.posted:
                start = self._logged
                rows = slice(start, min(self._stops.item(start), self.posted))
                self._draw(rows)
                self._write(rows)
                if self.progress and (not start or start > reported + 200):
                    self.progress("Generating", reported := start, len(self.posts))
        finally:
            self._drawing = False
        return self._log

    def setting(self, codec: Codec) -> State:
        """Return the settings that `of_setting` needs, in addition to the schedule."""
        return {
            "kinds": codec.encode(tuple(self.agent_kinds.kinds)),
            "kind": self.agent_kinds.kind,
            "factors": self.agent_kinds.factors,
            "suggestions": codec.encode(self.suggestions),
            "seed": self._random_keys.seed,
        }

    @classmethod
    def of_setting(cls, schedule: Posts, state: State, codec: Codec) -> GeneratedStream:
        kinds, users = [codec.decode_as(Tagger, x) for x in state["kinds"]], len(schedule.users)
        factors = checks.floats(state["factors"], users, len(SOURCES), least=0)
        agent_kinds = AgentKinds(kinds, checks.ids(state["kind"], len(kinds), users), factors)
        shown = state["suggestions"] and codec.decode_as(Suggestions, state["suggestions"])
        return cls(schedule, agent_kinds, shown, checks.whole(state["seed"]), None)

    def state(self, codec: Codec) -> State:
        """Return the state, without what an interrupted block has drawn or coined."""
        drawn = self.posts.tag[: self.posts.offsets[self._logged]]
        known = 1 + max([int(drawn.max(initial=-1)), *(max(x.tags) for x in self._taught)])
        return super().state(codec) | {"drawn": drawn, "tags": self.tags[:known]}

    def restore(self, state: State, codec: Codec) -> None:
        size = self.posts.offsets.item(len(state["own"]))
        self.posts.tag[:size] = drawn = checks.ids(state["drawn"], len(state["tags"]), size)
        super().restore(state, codec)
        log, rows = self._log, self._position[: self._logged]
        sizes = np.diff(log.offsets[: log.size + 1])
        uses = pack(log.owners[OWN][: log.size].repeat(sizes), log.chunk[: sizes.sum()])
        first = is_first(uses)
        new_to_user = first[ranges(log.offsets[rows], sizes[rows])]
        self._vocabulary = Vocabulary.after(drawn, new_to_user, len(self.tags))

    def _draw(self, rows: slice) -> None:
        posts, agent_kinds, size = self.posts, self.agent_kinds, rows.stop - rows.start
        user, offsets = posts.user[rows], posts.offsets[rows.start : rows.stop + 1]
        self._own[rows], self._horizon[rows] = self._memory_of[user], self._log.size
        requests, kind = self._frozen(rows), agent_kinds.kind[user]
        if len(agent_kinds.kinds) == 1:
            parts = [(agent_kinds.kinds[0], slice(None))]
            pools = Pools(requests, self._activations(agent_kinds.kinds[0].model, requests))
        else:
            parts = [(agent_kinds.kinds[k], np.flatnonzero(kind == k)) for k in np.unique(kind)]  # type: ignore[misc]
            scores = [self._activations(who.model, requests.part(at)) for who, at in parts]
            pools = Pools(requests, _interleaved(scores, stable_order(kind)))
        circumstances = pools.circumstances(offsets[:-1], offsets[1:] - offsets[:-1])
        weights = agent_kinds.factors[user]
        for who, at in parts:
            weights[at] *= who.habits.weights(circumstances[at])
        adoption, suggested = 0.0, np.zeros((size, 0), np.int32)
        if self.suggestions and (adoption := self.suggestions.adoption):
            recommender = self._runs[0].as_of(
                self.checkpoints(rows, self._runs[0].model).item(0), self
            )
            suggested = recommender.rank(requests, self.suggestions.shown).chunk
        source_weights = SourceWeights(weights, self._traits[kind], suggested, float(adoption))
        known = len(self.tags)
        tags = self._vocabulary.draw(
            pools, source_weights, self._keys[rows], offsets - offsets[0], known
        )
        posts.tag[offsets[0] : offsets[-1]] = tags
        self.tags += map(tag_name, range(known, tags.item(tags.argmax()) + 1))

    def _activations(self, model: Retrieve, requests: Batch) -> Scores:
        candidates, values, rest = model.scores(requests, noisy=False)
        if (
            self._unchecked
            and np.count_nonzero(candidates.sizes > 1) > 1
            and id(model) in self._unchecked
        ):
            check_independence(str(model), model, requests, model.rank(requests, 10))
            self._unchecked.remove(id(model))
        return Scores(candidates, values / model.temperature, rest)


def _memories_read(models: Iterable[Any]) -> set[str]:
    """Return the memories that the models read. A self-training model may read any."""
    trained = [
        model.activation.memories if isinstance(model, Retrieve) else None for model in models
    ]
    return {memory for read in trained for memory in read or (EVERYONE, FOLLOWEES)}


def _interleaved(parts: Sequence[Scores], rows: Ints) -> Scores:
    sizes = np.concatenate([part.candidates.sizes for part in parts])
    order = rows.argsort()
    taken = ranges(offsets_of(sizes)[order], sizes[order])
    chunk = np.concatenate([part.candidates.chunk for part in parts])[taken]
    values = np.concatenate([part.values for part in parts])[taken]
    return Scores(Candidates(offsets_of(sizes[order]), chunk), values, -np.inf)


def _block_ends(posts: Posts, read_everyone: bool, links: FollowLinks | None) -> Ints:
    """For a block that starts at each post, find the first post that needs one of its tags."""
    rows = np.arange(len(posts))
    if read_everyone:
        return rows + 1
    nobody = np.zeros(len(posts.users) + 1, np.int64), np.zeros(0, np.int32)
    needs = _latest_needed(posts.user, posts.resource, *(links[:2] if links else nobody))
    ends = np.append(rows + _LARGEST_BLOCK, 0)
    np.minimum.at(ends, needs, rows)
    return np.minimum.accumulate(ends[-2::-1])[::-1]


@kernel
def _latest_needed(user: Ints, resource: Ints, offsets: Ints, followee: Ints) -> Ints:
    """Return the latest earlier post of each post's user, resource or followees, or -1."""
    by_user, on_resource = np.full(len(offsets), -1), np.full(resource.max() + 1, -1)
    needs = np.empty(len(user), np.int64)
    for row in range(len(user)):
        needs[row] = max(by_user[user[row]], on_resource[resource[row]])
        for other in followee[offsets[user[row]] : offsets[user[row] + 1]]:
            needs[row] = max(needs[row], by_user[other])
        by_user[user[row]] = on_resource[resource[row]] = row
    return needs
