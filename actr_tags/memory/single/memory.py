"""`Memory`: one agent's declarative memory, on its own."""

from __future__ import annotations

import copy
import math
from collections.abc import Hashable, Iterable, Iterator
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from actr_tags.arrays import Floats, locate, picked
from actr_tags.errors import Error
from actr_tags.memory.chunks import has_slots, identity, several
from actr_tags.memory.expressions import Expression
from actr_tags.memory.interface import BaseMemory
from actr_tags.memory.json_codec import Codec
from actr_tags.memory.retrieval import Retrieval, Retrieve, as_model
from actr_tags.memory.single.blending import Blend, blend
from actr_tags.memory.single.finsts import Finsts
from actr_tags.memory.single.links import Cued, attention_in
from actr_tags.memory.single.noise import Noise
from actr_tags.memory.single.probe import Contents, Probe
from actr_tags.memory.single.slots import Request
from actr_tags.memory.single.store import select
from actr_tags.memory.terms.base_level import BaseLevel
from actr_tags.memory.terms.mismatch import Mismatch
from actr_tags.memory.terms.term import Term
from actr_tags.memory.traces import Traces
from actr_tags.saving.saveable import Saveable
from actr_tags.seeds import in_order, settle_seed

if TYPE_CHECKING:
    import simpy

_NUMBERS: tuple[Any, ...] = (float, int, Real)  # Real alone is slow to test for


class Memory(BaseMemory, Saveable):
    """Chunks with their usage traces, retrieved by a model.

    A chunk is a mapping of slots, or any hashable. Methods share these arguments:

    - `time`, in seconds, is never before the latest use, and defaults to the time of that use.
    - `request` tests slots: a value, `Not(value)`, None for empty, or a predicate function.
    - `context` holds the cues of spreading: a list of them, a mapping of slots, or `Context`s.
    - `recent=True` admits only chunks with a finst, and `recent=False` only those without.

    Args:
        model: A term, an expression of terms or a `Retrieve`. The default is `BaseLevel()`.
        seed: Fixes the noise. Without one, `memory.seed` tells which was picked.
        finsts: How many retrieved chunks stay marked.
        finst_span: How many seconds a chunk stays marked.
        parameters: Values for the model's parameters, such as `noise`, `threshold` or `decay`.

    >>> memory = Memory(BaseLevel(decay=0.5))
    >>> for time in 0, 3, 8:
    ...     memory.learn({"word": "jazz"}, time=time)
    >>> memory.retrieve(time=10)
    Retrieval(chunk={'word': 'jazz'}, activation=0.3373..., latency=0.7136...)
    """

    __slots__ = ("_contents", "_finsts", "_latest", "_model", "_noise", "_seed")
    _KIND = "Memory"

    def __init__(
        self,
        model: Expression | Retrieve | None = None,
        *,
        seed: int | None = None,
        finsts: int = 4,
        finst_span: float = 3.0,
        **parameters: Any,
    ) -> None:
        self._model = as_model(BaseLevel() if model is None else model).with_parameters(parameters)
        self._seed = settle_seed(seed)
        self._noise = Noise(self.seed)
        self._finsts = Finsts(finsts, finst_span)
        self._contents, self._latest = Contents(), -math.inf

    def __len__(self) -> int:
        return len(self._contents.store.chunks)

    def __contains__(self, chunk: object) -> bool:
        return self._contents.store.find(chunk) >= 0

    def __repr__(self) -> str:
        return f"<Memory: {len(self):,} chunks, {self._contents.store.size:,} uses, {self.model}>"

    def __copy__(self) -> Memory:
        return copy.deepcopy(self)

    @property
    def model(self) -> Retrieve:
        """The model. To change it, write `memory.model = memory.model.with_parameters(...)`."""
        return self._model

    @model.setter
    def model(self, model: Expression | Retrieve) -> None:
        self._model = as_model(model)

    @property
    def seed(self) -> int:
        """The seed of the noise. It cannot be changed."""
        return self._seed

    @property
    def chunks(self) -> list[Any]:
        """The chunks, in order of creation."""
        return list(self._contents.store.chunks)

    @property
    def now(self) -> float:
        """The time of the latest use, or 0."""
        return self._latest if len(self) else 0.0

    def uses(self, chunk: object) -> list[float]:
        """Return the times at which a chunk was used, oldest first."""
        store = self._contents.store
        id = store.find(chunk)
        return [] if id < 0 else store.time[store.uses_of(id)].tolist()

    def learn(self, chunk: object, time: float | None = None, *, context: Cued = None) -> None:
        """Add a use of a chunk, creating it if it is new. Cues in `context` become linked to it."""
        self._add_episode({identity(chunk): chunk}, time, context)

    def learn_together(
        self, chunks: Iterable[object], time: float | None = None, *, context: Cued = None
    ) -> None:
        """Add a use of several chunks in one event, as in a post. Each is a cue of the rest.

        Their order decides ties, which go to the later one. A set is taken in sorted order.
        """
        listed = [] if isinstance(chunks, str) or has_slots(chunks) else list(in_order(chunks))
        if not listed:
            raise Error(f"learn_together takes a list of chunks, but got {chunks!r}.")
        self._add_episode({identity(chunk): chunk for chunk in listed}, time, context)

    def forget(self) -> None:
        """Empty the memory."""
        self._contents, self._latest = Contents(), -math.inf
        self._noise.forget_chunks()
        self.clear_finsts()

    def clear_finsts(self) -> None:
        """Unmark the chunks that were retrieved lately."""
        self._finsts.clear()

    def retrieve(
        self,
        request: Request = None,
        time: float | None = None,
        *,
        context: Cued = None,
        recent: bool | None = None,
        reinforce: bool = False,
        explain: bool = False,
    ) -> Retrieval:
        """Retrieve the most active matching chunk, with noise, if it reaches the threshold.

        With `reinforce`, a success adds a use. No time passes: use `request` to wait for the
        latency. With `explain`, the result has an `explanation` that includes the noise that was
        drawn.
        """
        probe = self._probe(request, time, context, recent)
        id, retrieval = self._model.retrieve(probe, explain)
        if id >= 0:
            if reinforce:
                self.learn(retrieval.chunk, probe.now)
            self._finsts.mark(id, probe.now)
        return retrieval

    def request(
        self,
        env: simpy.Environment,
        request: Request = None,
        *,
        context: Cued = None,
        recent: bool | None = None,
        reinforce: bool = False,
        explain: bool = False,
    ) -> simpy.Event:
        """Start a retrieval now, and return a SimPy event that delivers it after the latency."""
        if not hasattr(env, "timeout"):
            raise Error(f"request takes a SimPy environment first, but got {env!r}.")
        contents, probe = self._contents, self._probe(request, env.now, context, recent)
        id, retrieval = self._model.retrieve(probe, explain)

        def complete(event: simpy.Event) -> None:
            if id >= 0 and self._contents is contents:
                if reinforce:
                    self.learn(retrieval.chunk, env.now)
                self._finsts.mark(id, env.now)

        event = retrieval.after_latency(env)
        event.callbacks.append(complete)
        return event

    def blend(
        self,
        slot: str,
        request: Request = None,
        time: float | None = None,
        *,
        context: Cued = None,
        recent: bool | None = None,
        temperature: float | None = None,
        noisy: bool = True,
    ) -> Blend:
        """Return the consensus on a slot's value among the matching chunks that have one.

        `temperature` is by default the model's. With `noisy=False`, no transient noise is drawn.
        """
        if temperature is not None and not 0 < temperature < math.inf:
            raise Error(f"A temperature must be above 0, but got {temperature!r}.")
        probe = self._probe(request, time, context, recent, filled=slot)
        scores, likeness = self._model.scores(probe, noisy), self._mismatch() or Mismatch()
        temperature = temperature or self._model.temperature
        return blend(self.model, scores, self._contents.slots, slot, temperature, likeness)

    def traces(self, term: Term, time: float | None = None) -> Traces:
        """Return the traces that a term would receive for all chunks, in order of creation."""
        return term.traces(self._probe(None, time, None))

    def history(
        self,
        chunks: Iterable[object],
        times: Iterable[float],
        *,
        request: Request = None,
        context: Cued = None,
    ) -> Floats:
        """Return past or future activations, with a row per time and a column per chunk."""
        chunks, times = several(chunks), np.array(list(in_order(times)), float)
        context = list(context) if isinstance(context, Iterator) else context
        past = Memory(self.model)
        past._noise = self._noise
        episodes, table = self._contents.episodes(), np.empty((len(times), len(chunks)))
        waiting = next(episodes, None)
        for row in times.argsort().tolist():
            while waiting is not None and waiting.time <= times[row]:
                past._add_episode(*waiting)
                waiting = next(episodes, None)
            scores = self._model.scores(past._probe(request, times[row], context), noisy=False)
            ids = np.array([past._contents.store.find(chunk) for chunk in chunks], np.intp)
            table[row] = picked(scores.values, locate(scores.candidates.chunk, ids), -np.inf)
        return table

    def _state(self) -> dict[str, Any]:
        codec = Codec()
        return {
            "model": codec.encode(self._model),
            "seed": self.seed,
            "noise": self._noise.state(),
            "finsts": self._finsts.state(),
            "contents": self._contents.state(codec),
        }

    @classmethod
    def _restored(cls, state: dict[str, Any], codec: Codec) -> Memory:
        memory = cls(codec.decode_as(Retrieve, state["model"]), seed=state["seed"])
        memory._contents = Contents.restored(state["contents"], codec)
        memory._noise = Noise.restored(state["noise"])
        memory._finsts = Finsts.restored(state["finsts"], len(memory))
        if (store := memory._contents.store).size:
            memory._latest = store.time.item(store.size - 1)
        return memory

    def _add_episode(self, chunks: dict[Hashable, Any], time: float | None, context: Cued) -> None:
        store, time = self._contents.store, self._checked(time)
        if context is not None:
            self._contents.linkage.contexts[store.events] = list(attention_in(context))
        for key, chunk in chunks.items():
            store.add_use(key, chunk, time)
        store.events += 1
        self._latest = time

    def _mismatch(self) -> Mismatch | None:
        return next(
            (term for term in self._model.activation.terms() if isinstance(term, Mismatch)), None
        )

    def _id(self, chunk: object) -> int:
        return self._contents.store.find(chunk)

    def _situation(
        self,
        time: float | None,
        only: int | None,
        request: Request = None,
        context: Cued = None,
        recent: bool | None = None,
    ) -> tuple[Retrieve, Probe]:
        return self._model, self._probe(request, time, context, recent, only=only)

    def _probe(
        self,
        request: Request,
        time: float | None,
        context: Cued,
        recent: bool | None = None,
        filled: str | None = None,
        only: int | None = None,
    ) -> Probe:
        """Build a request whose candidates pass the tests and finsts and have the slot `filled`.

        If the model scores each chunk independently, the chunk `only` can be the sole candidate.
        """
        contents, now = self._contents, self._checked(time)
        candidates = everything = contents.store.everything()
        ids = everything.chunk
        if request is not None:
            ids = contents.slots.matching(request, partial=self._mismatch() is not None)
        if recent is not None:
            ids = ids[np.isin(ids, self._finsts.marked(now), invert=not recent)]
        if filled is not None:
            ids = ids[contents.slots[filled].codes[ids] > 0]
        if only is not None and not self._model.activation.compares:
            ids = ids[ids.searchsorted(only) : ids.searchsorted(only, "right")]
        if len(ids) < len(everything.chunk):
            candidates = select(ids)
        return Probe(contents, self._noise, candidates, now, request, context)

    def _checked(self, time: Any) -> float:
        if time is None:
            return self.now
        if not (isinstance(time, _NUMBERS) and -1e15 < time < 1e15):
            raise Error(f"A time must be a finite number of seconds, but got {time!r}.")
        if time < self._latest:
            raise Error(
                f"Time cannot run backwards: {time} is before the latest use, at {self._latest}. "
                "Learn and retrieve in time order."
            )
        return float(time)
