"""Test whether a term adds anything to a model."""

from __future__ import annotations

from typing import Any

import attrs
import numpy as np

from actr_tags.arrays import Floats
from actr_tags.data.reading import read
from actr_tags.errors import Error
from actr_tags.evaluation.last_post import evaluate
from actr_tags.evaluation.results import Results
from actr_tags.memory.algebra import above, require_model
from actr_tags.memory.candidates import Candidates, Scores
from actr_tags.memory.expressions import Function, fixed
from actr_tags.memory.parameters import Parameter
from actr_tags.memory.requests import Requests
from actr_tags.memory.retrieval import Retrieve
from actr_tags.models import registry
from actr_tags.models.training import Tuned

_WEIGHT, _LEVEL = "added_term", "added_term_level"
_WITHOUT, _WITH = "without the term", "with the term"


@attrs.frozen(repr=False)
class Improvement:
    """What a term adds to a model: the `gain` in a metric, with its 95% interval over users."""

    metric: str
    gain: float
    low: float
    high: float
    p: float
    weight: float
    """The term's weight, as it was last fitted."""
    results: Results
    """The predictions of the model without the term and with it."""

    @property
    def verdict(self) -> str:
        """`"higher"`, `"lower"`, or `"no difference"` if the interval holds 0."""
        return "higher" if self.low > 0 else "lower" if self.high < 0 else "no difference"

    def __repr__(self) -> str:
        before, after = self.results.summary(self.metric)[self.metric]
        finding = {"higher": "The term improves the model", "lower": "The term harms the model"}
        sentence = (
            f"{finding.get(self.verdict, 'The term makes no difference')}: {self.metric} goes from "
            f"{before:.4f} to {after:.4f}, a change of {self.gain:+.4f} (95% interval "
            f"{self.low:+.4f} to {self.high:+.4f}). Its fitted weight is {self.weight:.3g}."
        )
        return "\n".join([sentence, *self.results.notes])


def improvement(
    posts: Any,
    term: Any,
    model: registry.Model = "fitted",
    *,
    protocol: Any = evaluate,
    metric: str = "ndcg@10",
    **options: Any,
) -> Improvement:
    """Predict held-out posts by a model without and with a term, and compare the two.

    Both are fitted on the training data alone, and have the same candidates. The term gets a weight
    that starts at 0. It keeps the values of its own parameters, unless they are `Parameter`s or it
    is a fit. The tags that it would bar share one fitted level instead.

    Args:
        posts: `Posts`, or anything that `read` takes.
        term: Any expression or fit.
        model: Any model that has a likelihood. The default is the best that comes with the package.
        protocol: `at.evaluate`, or `at.replay`, which is slower and has narrower intervals.
        options: Arguments for the protocol, such as `network=` or `seed=`.
    """
    require_model("improvement", term)
    base, term = registry.model(model), registry.model(term)
    base = Tuned(base) if isinstance(base, Retrieve) else base
    if isinstance(term, Retrieve) and term.origin:
        term = Tuned(term.origin.undone(term), (), term.origin.bounds)
    if not (isinstance(base, Tuned) and isinstance(term, Tuned | Retrieve) and callable(protocol)):
        raise Error(
            "improvement needs a model and a term that have a likelihood, such as 'fitted' and "
            "at.Inhibition(), and the protocol at.evaluate or at.replay."
        )
    as_given = fixed(term.model.activation if isinstance(term, Tuned) else term.activation)
    values = ZeroIfBarred(term if isinstance(term, Tuned) else as_given)  # type: ignore[arg-type]
    added = (
        base
        + Parameter(_WEIGHT, 0.0, spread=1.0) * values
        + Parameter(_LEVEL, 0.0, spread=10.0) * above(as_given, -np.inf)
    )
    new = {_WEIGHT, _LEVEL} | (added.model.bounds().keys() & as_given.parameters.keys())
    added = attrs.evolve(
        added,
        within=dict(added.within) | dict.fromkeys(sorted(new), (None, None)),
        fixed=[name for name in added.fixed or () if name not in new],
    )
    same_candidates = base + fixed(0 * as_given)
    results = protocol(read(posts), {_WITHOUT: same_candidates, _WITH: added}, **options)
    row = results.differences(metric, against=_WITHOUT).row(0, named=True)
    weight = results.trained(_WITH).parameters[_WEIGHT]
    gain, low, high = row["difference"], row["low"], row["high"]
    return Improvement(row["metric"], gain, low, high, row["p"], weight, results)


@attrs.frozen(repr=False)
class ZeroIfBarred(Function):
    """The expression, but 0 where that is minus infinity."""

    is_elementwise = True

    @property
    def heading(self) -> str:
        return self.of.heading

    def scores(self, requests: Requests) -> Scores:
        candidates, values, rest = self.of.cached_scores(requests)
        if callable(rest):
            return Scores(candidates, _unbarred(values), lambda chunks: _unbarred(rest(chunks)))
        return Scores(candidates, _unbarred(values), float(_unbarred(rest)))

    def values(self, requests: Requests, chunks: Candidates, known: dict[Any, Floats]) -> Floats:
        return _unbarred(self.of.shared_values(requests, chunks, known))


def _unbarred(values: Any) -> Floats:
    return np.where(values > -np.inf, values, 0.0)
