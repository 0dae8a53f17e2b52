"""The methods that a lone memory and an agent's memory share."""

from __future__ import annotations

import html
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

from actr_tags.memory.requests import Requests
from actr_tags.memory.retrieval import Method, Retrieve

if TYPE_CHECKING:
    import polars as pl


class BaseMemory(ABC):
    """One agent's declarative memory, whether it stands alone or is part of a run.

    The `situation` of a request is given by keywords. A lone `Memory` takes `request`, `context`
    and `recent`, and an agent's memory takes `resource` and `model`.
    """

    __slots__ = ()

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(repr(self))}</p>{self.explain().head(10)._repr_html_()}"

    def activation(self, chunk: Any, time: Any = None, **situation: Any) -> float:
        """Return a chunk's activation without transient noise, or -inf if it is no candidate."""
        model, requests = self._situation(time, id := self._id(chunk), **situation)
        return model.activation_of(id, requests)

    def recall_probability(self, chunk: Any, time: Any = None, **situation: Any) -> float:
        """Return the probability that a chunk reaches the threshold, whatever the others do."""
        model, requests = self._situation(time, id := self._id(chunk), **situation)
        return model.recall_probability(model.activation_of(id, requests))

    def probabilities(
        self, request: Any = None, time: Any = None, *, method: Method = "race", **situation: Any
    ) -> dict[Any, float]:
        """Return each candidate's probability of retrieval. The key None holds that of failure.

        `"race"` is exact. `"boltzmann"` is ACT-R's softmax approximation, which overrates failure.
        """
        model, requests = self._situation(time, None, request, **situation)
        return model.probabilities(requests, method)

    def explain(self, request: Any = None, time: Any = None, **situation: Any) -> pl.DataFrame:
        """Return each candidate's activation without transient noise, term by term, best first."""
        model, requests = self._situation(time, None, request, **situation)
        return model.explain(requests, noisy=False)

    @abstractmethod
    def _id(self, chunk: Any) -> int:
        """Return the id of a chunk, or -1."""

    @abstractmethod
    def _situation(
        self, time: Any, only: int | None, request: Any = None
    ) -> tuple[Retrieve, Requests]:
        """Return the model and the request to score. If `only` is given, only that chunk counts."""
