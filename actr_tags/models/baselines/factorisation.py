"""`pitf` and `fm`: tags ranked by inner products of factors that are learnt from pairs."""

from __future__ import annotations

import math

import attrs
import numpy as np
from numpy.typing import NDArray

from actr_tags.arrays import Floats, Ints, Singles, offsets_of, rows_of
from actr_tags.errors import ModelError
from actr_tags.folksonomy.logs import RESOURCE
from actr_tags.memory.candidates import Candidates, Scores
from actr_tags.memory.expressions import Expression
from actr_tags.memory.parameters import parameter
from actr_tags.memory.population.compiling import Function, kernel
from actr_tags.memory.requests import EVERYONE, OWN, Population, Requests
from actr_tags.memory.retrieval import Retrieve
from actr_tags.models.baselines.trained_ids import TrainedIds
from actr_tags.models.training import Snapshot, TrainingData

_SPREAD = 0.01
_SLIGHT = 0.02  # a gradient below this is taken at this size, and that much more rarely


def _vectorised(function: Function) -> Function:
    """Compile a kernel whose sums may be reordered, in the same way each time on one machine."""
    return kernel(function, fastmath={"reassoc", "contract"})


@attrs.frozen(repr=False)
class PITF(Snapshot):
    """score = <user, tag for users> + <resource, tag for resources>.

    Training maximises ln sigmoid(score(t) - score(t')), for a tag t of a training post and a tag t'
    that the post lacks. Rendle and Schmidt-Thieme (2010), Proceedings of WSDM, 81-90.

    Args:
        factors: The length of each vector.
        iterations: How often each tag assignment is visited.
        draws: How many tags t' are drawn at each visit.
        cooling: The share of the learning rate that is gone by the end, in even steps.
        popular: The share of the draws that go by the tags' frequency. The others are uniform.
            Frequent tags are the harder rivals, so they teach more. Drawing t' with the chance q
            would lower its score by ln q, and half of that is given back during training.
        gigabytes: The most memory that the factors may take.
    """

    factors: int = parameter(256, low=1, whole=True)
    iterations: int = parameter(30, low=1, whole=True)
    draws: int = parameter(5, low=1, whole=True)
    learning_rate: float = parameter(0.2, above=0, high=1)
    cooling: float = parameter(1.0, low=0, high=1)
    regularisation: float = parameter(0.005, low=0, high=1)
    popular: float = parameter(0.5, low=0, high=1)
    gigabytes: float = parameter(3.0, above=0)

    @property
    def _width(self) -> int:
        return 2 * self.factors

    def train(self, training_data: TrainingData) -> Retrieve:
        self._check_room(training_data)
        past, random = training_data.posts(), np.random.default_rng(training_data.seed)
        user, resource, tag = (
            random.standard_normal((len(ids), width), np.float32)
            for ids, width in [
                (past.users, self.factors),
                (past.resources, self.factors),
                (past.tags, self._width),
            ]
        )
        for table in user, resource, tag:
            table *= _SPREAD
        vectors = user, resource, tag, np.zeros(len(tag), np.float32)
        posts = past.user, past.resource, past.offsets, past.tag, rows_of(np.diff(past.offsets))
        chances = self.popular * np.bincount(past.tag) / max(len(past.tag), 1)
        chances += (1 - self.popular) / max(len(tag), 1)
        rivals = int(self.draws), float(self.popular), (np.log(chances) / 2).astype(np.float32)
        for done in range(self.iterations if len(tag) > 1 else 0):
            rate = self.learning_rate * (1 - self.cooling * done / self.iterations)
            order = random.permutation(len(past.tag))
            _climb(vectors, posts, order, rivals, (rate, float(self.regularisation)), random)
            if not np.abs(user).max() < 1e6:
                raise ModelError(f"The factors of {self} grow without bound. Lower learning_rate.")
        return Retrieve(Interactions(Factors(TrainedIds.of(past, training_data.log), *vectors)))

    def _check_room(self, training_data: TrainingData) -> None:
        """Check the RAM for the whole log, so that a replay fails at its first checkpoint."""
        log = training_data.log
        owners = sum(int(log.owners[role].max(initial=-1)) + 1 for role in (OWN, RESOURCE))
        needed = 4 * (owners * self.factors + len(log.names) * self._width) / 1e9
        if training_data.horizon < log.size:
            needed *= 2  # a replay keeps the model of each checkpoint
        if needed > self.gigabytes:
            raise ModelError(
                f"{type(self).__name__} would need about {needed:.2g} GB for {self.factors:,} "
                f"factors on these posts, and may take {self.gigabytes:g}. Lower `factors`, or "
                f"allow it with `gigabytes={math.ceil(needed)}`."
            )


@attrs.frozen(repr=False)
class FM(PITF):
    """score = the tag's bias + <user, tag> + <resource, tag>, trained as `PITF` is.

    These are the terms that depend on the tag in a factorisation machine on one-hot users,
    resources and tags. Rendle (2010), Proceedings of ICDM, 995-1000.
    """

    @property
    def _width(self) -> int:
        return self.factors


@attrs.frozen(eq=False, repr=False)
class Factors:
    """Users multiply the start of a tag's row, and resources its end. In `FM` these coincide."""

    known: TrainedIds
    user: Singles
    resource: Singles
    tag: Singles
    bias: Singles
    longest: float = attrs.field(init=False)

    @longest.default
    def _longest(self) -> float:
        return math.sqrt(np.einsum("ij,ij->i", self.tag, self.tag).max(initial=0))

    def queries(self, user: Ints, resource: Ints) -> Singles:
        """Return the vectors that multiply the tags' rows. An unknown id, -1, adds nothing."""
        queries = np.zeros((len(user), self.tag.shape[1]), np.float32)
        factors = self.user.shape[1]
        queries[user >= 0, :factors] = self.user[user[user >= 0]]
        queries[resource >= 0, -factors:] += self.resource[resource[resource >= 0]]
        return queries


@attrs.frozen(repr=False)
class Interactions(Expression):
    """Scores every known tag, or at least the `best`. A request with no evidence gets none."""

    trained: Factors
    best: int | None = None

    memories = frozenset([EVERYONE, RESOURCE])
    stands_alone = False

    def scores(self, requests: Requests) -> Scores:
        trained, known = self.trained, self.trained.known
        queries = trained.queries(*known.askers(requests))
        kept = self._contenders(queries)
        kept[~(queries.any(axis=1) | trained.bias.any())] = False
        request, tag = np.divmod(np.flatnonzero(kept), max(kept.shape[1], 1))
        values = _products(queries, trained.tag, request, tag) + trained.bias[tag]
        offsets = offsets_of(np.bincount(request, minlength=len(queries)))
        return Scores(Candidates(offsets, known.tags[tag]), values, -math.inf)

    def for_best(self, best: int) -> Expression:
        return Interactions(self.trained, best)

    def load(self, requests: Population) -> float:
        tags, width = self.trained.tag.shape
        return width + tags / (1 if self.best is None else 64)

    def __str__(self) -> str:
        return f"Interactions({self.trained.user.shape[1]} factors)"

    def _contenders(self, queries: Singles) -> NDArray[np.bool_]:
        """Shortlist tags by a matrix product, which is quick but rounds differently by batch."""
        trained = self.trained
        if self.best is None or self.best >= len(trained.tag):
            return np.ones((len(queries), len(trained.tag)), bool)
        rough = queries @ trained.tag.T
        rough += trained.bias
        bar = np.partition(rough, -self.best, axis=1)[:, -self.best]
        scale = np.linalg.norm(queries, axis=1) * trained.longest + abs(bar)
        rounding = 4 * (queries.shape[1] + 1) * np.finfo(np.float32).eps * scale
        return rough >= (bar - rounding)[:, None]


@_vectorised
def _products(queries: Singles, tags: Singles, request: Ints, tag: Ints) -> Floats:
    products = np.empty(len(tag))
    for i in range(len(tag)):
        query, row, total = queries[request[i]], tags[tag[i]], np.float32(0)
        for f in range(len(query)):
            total += query[f] * row[f]
        products[i] = total
    return products


@_vectorised
def _climb(
    vectors: tuple[Singles, ...],
    posts: tuple[Ints, ...],
    order: Ints,
    rivals: tuple[int, float, Singles],
    rates: tuple[float, float],
    random: np.random.Generator,
) -> None:
    """Run one iteration. The steps for a user and resource accumulate in `query` during a visit."""
    users, resources, tags, bias = vectors
    user_of, resource_of, offsets, tag_of, post_of = posts
    (draws, popular, handicap), (rate, regularisation) = rivals, rates
    factors, width = users.shape[1], tags.shape[1]
    shared = width == factors
    query, given_in = np.empty(width, np.float32), np.full(len(tags), -1)
    for assignment in order:
        post, t = post_of[assignment], tag_of[assignment]
        user, resource, good = users[user_of[post]], resources[resource_of[post]], tags[t]
        for i in range(offsets[post], offsets[post + 1]):
            given_in[tag_of[i]] = post
        end, left = query[width - factors :], np.float32(1)
        for f in range(factors):
            end[f] = 0
        for f in range(factors):
            query[f] = user[f]
        for f in range(factors):
            end[f] += resource[f]
        for _ in range(draws):
            if random.random() < popular:
                other = tag_of[int(random.random() * len(tag_of))]
            else:
                other = int(random.random() * len(tags))
            if given_in[other] == post:
                continue
            bad, margin = tags[other], bias[t] - handicap[t] - bias[other] + handicap[other]
            for f in range(width):
                margin += query[f] * (good[f] - bad[f])
            gradient = 1 / (1 + math.exp(margin))
            chance = min(max(gradient, regularisation) / _SLIGHT, 1.0)
            if random.random() >= chance:
                continue
            step = np.float32(rate * gradient / chance)
            keep = np.float32(1 - rate * regularisation / chance)
            both = step + step if shared else step
            for f in range(width):
                q, g, b = query[f], good[f], bad[f]
                query[f] = keep * q + both * (g - b)
                good[f], bad[f] = keep * g + step * q, keep * b - step * q
            left *= keep
            if shared:
                bias[t], bias[other] = keep * bias[t] + step, keep * bias[other] - step
        if shared:
            for f in range(factors):
                apart = left * (user[f] - resource[f])
                user[f] = np.float32(0.5) * (query[f] + apart)
                resource[f] = np.float32(0.5) * (query[f] - apart)
        else:
            for f in range(factors):
                user[f], resource[f] = query[f], end[f]


TABLE = {
    "fm": ("a factorisation machine", FM()),
    "pitf": ("pairwise interaction tensor factorisation", PITF()),
}
