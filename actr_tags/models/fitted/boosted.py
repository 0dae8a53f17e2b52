"""`boosted`: trees that rank by what the additive form of `fitted` leaves unexplained."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import attrs
import numpy as np

from actr_tags.arrays import Floats
from actr_tags.errors import ModelError
from actr_tags.memory.candidates import Scores
from actr_tags.memory.expressions import Expression
from actr_tags.memory.parameters import parameter
from actr_tags.memory.population.batch import Batch
from actr_tags.memory.requests import Population, Requests
from actr_tags.memory.retrieval import Retrieve
from actr_tags.memory.shortlists import ShortlistSum
from actr_tags.models.fitted.terms import ACTIVATION
from actr_tags.models.training import Learner, TrainingData, Tuned

_POSTS, _POSTS_PER_TREE = 13_000, 60
_SCALE = 2.0  # a unit of LambdaRank's score is about two of activation
_SETTINGS = {
    "objective": "lambdarank",
    "lambdarank_truncation_level": 12,
    "min_data_in_leaf": 100,
    "lambda_l2": 20,
    "feature_fraction": 0.4,
    "extra_trees": True,
    "max_bin": 63,
    "deterministic": True,
    "force_col_wise": True,
    "seed": 0,
    "verbose": -1,
}


@attrs.frozen(repr=False)
class Boosted(Learner):
    """Corrects `fitted` with trees from LightGBM's LambdaRank, trained on the same evidence.

    Args:
        trees: The most trees to grow. Small data gets fewer: one for every 60 training posts.
    """

    trees: int = parameter(300, low=0, whole=True)
    leaves: int = parameter(63, low=2, high=4096, whole=True)
    learning_rate: float = parameter(0.1, above=0, high=1)

    def check(self) -> None:
        if find_spec("lightgbm") is None:
            raise ModelError("boosted needs LightGBM. Install actr-tags with its extra: [boosted].")
        try:
            import_module("lightgbm")
        except (OSError, ImportError) as error:
            raise ModelError(
                f"boosted needs LightGBM, which is installed but cannot be loaded: {error}. "
                "It needs OpenMP: `brew install libomp` on macOS, or libgomp1 on Debian. "
                "The model `fitted` needs neither."
            ) from None

    def train(self, training_data: TrainingData) -> Retrieve:
        import lightgbm

        likelihood = (
            Tuned(ACTIVATION).suited(training_data.log.owners).likelihood(training_data, _POSTS)
        )
        model = Tuned.optimum(likelihood)
        trees = min(self.trees, likelihood.posts // _POSTS_PER_TREE)
        additive: Any = model.activation
        tables, labels, starts, groups = [], [], [], []
        for block in likelihood.blocks:
            block.release()
            requests = block.requests.part(slice(None))
            scores = additive.scores(requests)
            candidates = scores.candidates
            chosen = requests.align(candidates, block.chosen) >= 0
            telling = candidates.per_request(np.maximum, chosen)  # the others have no pairs to rank
            rows = telling[candidates.request]
            tables.append(_features(additive, requests, scores)[rows])
            labels.append(chosen[rows])
            starts.append(scores.values[rows] / _SCALE)
            groups.append(candidates.sizes[telling])
        if not trees or not sum(map(len, groups)):
            return model
        table, label, start, group = map(np.concatenate, (tables, labels, starts, groups))
        settings = _SETTINGS | {"num_leaves": self.leaves, "learning_rate": self.learning_rate}
        data = lightgbm.Dataset(table, label, group=group, init_score=start)
        return Retrieve(Trees(additive, lightgbm.train(settings, data, trees)))


@attrs.frozen(repr=False)
class Trees(Expression):
    """An additive activation plus the correction of a LightGBM booster."""

    additive: ShortlistSum
    booster: Any

    compares = True
    stands_alone = False

    def scores(self, requests: Requests) -> Scores:
        scores = self.additive.scores(requests)
        return scores._replace(values=scores.values + self._correction(requests, scores))

    def contributions(self, request: Requests) -> Mapping[str, Floats]:
        correction = self._correction(request, self.additive.scores(request))
        return {**self.additive.contributions(request), "trees": correction}

    @property
    def memories(self) -> frozenset[str]:
        return self.additive.memories

    def terms(self) -> Iterator[Expression]:
        return self.additive.terms()

    def load(self, requests: Population) -> Floats | float:
        return self.additive.load(requests)

    def __str__(self) -> str:
        return f"Trees({self.additive}, {self.booster.num_trees()} trees)"

    def _correction(self, requests: Requests, scores: Scores) -> Floats:
        if not len(scores.values):
            return scores.values
        return _SCALE * self.booster.predict(_features(self.additive, requests, scores))


def _features(additive: ShortlistSum, requests: Requests, scores: Scores) -> Floats:
    """Return a row per candidate: the values behind its terms, and its additive log share."""
    candidates, values, _ = scores
    below_best = values - candidates.across(np.maximum, values)
    log_share = below_best - np.log(candidates.across(np.add, np.exp(below_best)))
    columns = [*additive.evidence(Batch.of(requests)), log_share]
    return np.stack(columns, axis=1, dtype=np.float32)
