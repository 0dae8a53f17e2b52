"""What the memories say about each shortlisted tag: the raw material of `fitted`'s terms."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

import numpy as np

from actr_tags.arrays import Bools, Floats, Ints, picked
from actr_tags.folksonomy.logs import RESOURCE
from actr_tags.memory.candidates import Candidates, Scores
from actr_tags.memory.expressions import shares
from actr_tags.memory.population.batch import Batch
from actr_tags.memory.population.similar_memories import Episodes, Neighbourhood
from actr_tags.memory.requests import OWN
from actr_tags.memory.terms.decay import PowerLaw
from actr_tags.models.fitted.context import CONTEXTS

_DAY, _SESSION = 86_400, 3600
_FADING = PowerLaw(0.5)
# How far each search goes. They bound the cost of a request, whatever the size of the data.
_OWN_POSTS, _RESOURCE_POSTS, _RECENT_POSTS = 200, 100, 30
_SIMILAR_RESOURCES = {"cues": 20, "sightings": 40, "neighbours": 50, "episodes": 20}
_SIMILAR_USERS = {"cues": 12, "sightings": 25, "neighbours": 16, "episodes": 50}
_SHORTLIST = {"own": 60, "resource": 50, "associated": 25, "peers": 10, "popular": 15}


class Evidence:
    """Arrays with a value for each of the `candidates`, none of which depends on a parameter.

    The candidates are the best of the user's tags, of the resource's, of similar resources' and
    similar users', and the tags with the most users. Logarithms are of 1 + a count.
    """

    def __init__(self, requests: Batch, roles: Sequence[str]) -> None:
        self._requests = requests
        own, seen = requests.indexed(OWN, timed=True), requests.indexed(RESOURCE, timed=False)
        users, resources = (
            Neighbourhood(requests, OWN, own),
            Neighbourhood(requests, RESOURCE, seen),
        )
        self.posts, taggings = Episodes(own, _OWN_POSTS), Episodes(seen, _RESOURCE_POSTS)
        self.resemblance = resources.resemblance(self.posts)
        """For each of the user's `posts`: how much its resource resembles this one."""
        like_minds = _shares(
            seen.candidates, taggings.total((users.resemblance(taggings) + 0.01) ** 2)
        )
        associated = resources.recall(**_SIMILAR_RESOURCES)
        peers = users.recall(**_SIMILAR_USERS)
        reminded = self.posts.total((self.resemblance + 0.1) * _FADING(self.posts.ago))
        proposals = {
            "own": Scores(own.candidates, reminded + 1e-3 * own.count, 0.0),
            "resource": Scores(seen.candidates, seen.count + like_minds.values, 0.0),
            "associated": associated,
            "peers": peers,
            "popular": users.most_held(_SHORTLIST["popular"]),
        }
        lists = [
            requests.best(proposals[name], size).candidates for name, size in _SHORTLIST.items()
        ]
        contexts = [CONTEXTS[role](requests, self.posts) for role in roles]
        lists += [
            requests.best(context.scores[name], size).candidates
            for context in contexts
            for name, size in context.PROPOSES
        ]
        self.candidates = candidates = reduce(lambda *pair: requests.unite(*pair)[0], lists)
        self._own_place = requests.align(candidates, own.candidates)
        self._seen_place = requests.align(candidates, seen.candidates)

        self.own_count = self.of_own(own.count)
        self.own = np.sign(self.own_count)
        self.previous_post = self.of_own(self.posts.total(self.posts.ago == 1))
        self.best_episode = self.of_own(self.posts.total(self.resemblance**4)) ** 0.25

        waits = requests.time[self.posts.request] - self.posts.time
        self.this_session = self.of_own(self.posts.total(waits < _SESSION))

        days = (requests.time[taggings.request] - taggings.time) / _DAY
        lately = taggings.total((days >= 0) * _FADING(abs(days) + 1))
        by_newcomers = taggings.total(_FADING(users.sizes_of(taggings)))
        self.log_seen_count = np.log1p(self._of_seen(seen.count))
        self.seen = np.sign(self.log_seen_count)
        self.seen_before = self._of_seen(taggings.total(days >= 0))
        self.seen_share = self._of_seen(_shares(seen.candidates, seen.count.astype(float)).values)
        self.like_minds = self._of_seen(like_minds.values)
        self.seen_lately = self._of_seen(_shares(seen.candidates, lately).values)
        self.by_newcomers = self._of_seen(_shares(seen.candidates, by_newcomers).values)
        self.by_sparing = self._of_seen(
            _shares(seen.candidates, taggings.total(1 / taggings.size)).values
        )

        self.associated, self.peers = self._of(associated), self._of(peers)
        holders = users.holders(candidates)
        self.log_users, self.one_user = np.log1p(holders), (holders == 1) * 1.0
        self.log_resources = np.log1p(resources.holders(candidates))
        self.log_uses = np.log1p(requests.everyones_counts(candidates))
        until_now, until_last_month, until_last_year = (
            requests.everyones_counts(candidates, requests.time - days * _DAY)
            for days in (0, 30, 365)
        )
        self.uses_this_month = until_now - until_last_month
        self.uses_this_year = until_now - until_last_year

        self.log_experience = np.log1p(own.bound)[candidates.request]
        self.resource_posts = seen.bound[candidates.request] * 1.0
        self.further: dict[str, Floats] = {}
        """The terms of the text and of the network."""
        for context in contexts:
            terms = context.terms(lambda name, of=context.scores: self._of(of[name]), self.own)  # type: ignore[misc]
            self.further |= zip(context.NAMES, terms, strict=True)
        self._habits(Episodes(own, _RECENT_POSTS), users, resources)
        del self._requests  # the batch keeps its evidence, and a cycle would outlive the block

    def by_candidate(self) -> list[Floats]:
        """Every array that has a value per candidate."""
        public = (item for item in vars(self).items() if not item[0].startswith("_"))
        others = "candidates", "posts", "resemblance", "further"
        return [*(value for name, value in public if name not in others), *self.further.values()]

    def of_own(self, values: Floats | Ints) -> Floats:
        """From a value for each of the user's tags to one for each candidate, 0 for any other."""
        return picked(values, self._own_place, 0)

    def _of_seen(self, values: Floats | Ints) -> Floats:
        return picked(values, self._seen_place, 0)

    def _of(self, scores: Scores) -> Floats:
        return picked(scores.values, self._requests.align(self.candidates, scores.candidates), 0)

    def _habits(self, recent: Episodes, users: Neighbourhood, resources: Neighbourhood) -> None:
        """How the user has been tagging lately, with newer posts counting more."""
        requests, own = self._requests, recent.uses
        tags, request = recent.chunks(), self.candidates.request
        place = requests.align(tags, own.candidates)
        weight = _FADING(recent.ago).repeat(recent.size)

        def log_odds(yes: Bools, no: Bools) -> Floats:
            totals = [tags.per_request(np.add, weight * side) + 0.5 for side in (yes, no)]
            return np.log(totals[0] / totals[1])[request]

        first_uses = own.times("events", np.zeros_like(own.count), np.ones_like(own.count))
        number = (own.bound[recent.request] - recent.ago).repeat(recent.size)
        is_first = first_uses[place] == number
        self.novelty = log_odds(is_first & (number > 0), ~is_first)
        shared = resources.counts_in(recent, tags) > 1
        self.imitation = log_odds(
            shared, ~shared & (resources.sizes_of(recent) > 1).repeat(recent.size)
        )
        times = [np.bincount(place, side, len(own.count)) for side in (shared, None)]
        self.borrowed = self.of_own((times[0] + 0.5) / (times[1] + 1))
        n_tags = np.maximum(tags.sizes, 1)
        self.verbosity = (tags.sizes / np.maximum(recent.per_request, 1))[request]
        self.conformity = (tags.per_request(np.add, np.log1p(users.holders(tags))) / n_tags)[
            request
        ]


def _shares(candidates: Candidates, values: Floats) -> Scores:
    return shares(Scores(candidates, values, 0.0))
