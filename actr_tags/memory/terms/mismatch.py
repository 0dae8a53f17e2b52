"""Partial matching: a slot that differs from the request costs activation."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import attrs
import numpy as np

from actr_tags.arrays import Floats
from actr_tags.errors import ModelError
from actr_tags.memory.candidates import Scores
from actr_tags.memory.expressions import Expression
from actr_tags.memory.parameters import parameter
from actr_tags.memory.requests import OWN, Requests
from actr_tags.memory.user_code_errors import user_callable_error

Similarity: TypeAlias = Callable[[Any, Any], float | None] | Mapping[tuple[Any, Any], float]


def _copied(similarity: Any) -> Any:
    """Copy a table of similarities, since cached values would not follow later changes to it."""
    if similarity is None or callable(similarity):
        return similarity
    if isinstance(similarity, Mapping):
        if all(isinstance(key, str) for key in similarity):
            return {slot: _copied(part) for slot, part in similarity.items()}
        if all(isinstance(key, tuple) and len(key) == 2 for key in similarity):
            return {(second, first): value for (first, second), value in similarity.items()} | dict(
                similarity
            )
    raise ModelError(
        "A similarity is a function of two values, a mapping from pairs of values, or a mapping "
        f"from slots to either. Got {similarity!r:.80}."
    )


@attrs.frozen(repr=False)
class Mismatch(Expression):
    """P * sum over the tested slots of sim(requested value, the chunk's value).

    In a model that has this term, a request's tests of equality no longer filter. A negated test
    adds P * `different` where the values are the same, and otherwise nothing.
    Anderson and Lebiere (1998), The Atomic Components of Thought.

    Args:
        penalty: P.
        similarity: A function of two unequal values; or a mapping from pairs of values, which is
            symmetric; or a mapping from slots to either. Blending uses it too.
        same: The similarity of equal values.
        different: The similarity of unequal values for which `similarity` gives none.
    """

    penalty: float = parameter(1.0, low=0)
    similarity: Similarity | Mapping[str, Similarity] | None = attrs.field(
        default=None, converter=_copied, hash=False
    )
    same: float = parameter(0.0)
    different: float = parameter(-1.0)

    def scores(self, requests: Requests) -> Scores:
        candidates = requests.uses(OWN, timed=False).candidates
        total = np.zeros(len(candidates))
        for negated, similarities in requests.comparisons(self.compare):
            total += self.different * (similarities == self.same) if negated else similarities
        return Scores(candidates, self.penalty * total, 0.0)

    def rule_for(self, slot: str) -> Any:
        """Return the function or the table of pairs that applies to a slot, or None."""
        rule: Any = self.similarity
        by_slot = isinstance(rule, dict) and isinstance(next(iter(rule), None), str)
        return rule.get(slot) if by_slot else rule

    def compare(self, slot: str, wanted: Any, values: Sequence[Any]) -> Floats:
        """Return the similarity of each of a slot's values to the wanted one."""
        rule = self.rule_for(slot)
        function = rule if callable(rule) else lambda *pair: rule.get(pair) if rule else None
        try:
            found = [self.same if value == wanted else function(wanted, value) for value in values]
            result = np.array([self.different if x is None else x for x in found], float)
        except Exception as error:
            raise user_callable_error(error, rule) from error
        if result.shape != (len(values),) or not np.isfinite(result).all():
            problem = ValueError(f"a similarity to {wanted!r} is not a finite number")
            raise user_callable_error(problem, rule)
        return result
