"""Telling the user which terms of a model have nothing to read in the data."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from actr_tags.folksonomy.logs import RESOURCE
from actr_tags.memory.population.batch import Batch
from actr_tags.memory.requests import FOLLOWEES, OWN, TEXT
from actr_tags.memory.retrieval import Retrieve
from actr_tags.memory.terms.spreading import Spreading
from actr_tags.models.runs import Run

_EMPTY = {
    OWN: "in the user's memory, because the user has no earlier post",
    RESOURCE: "on the resource, because no earlier post is on the same resource. That is always so "
    "if each post has a resource of its own, as in data without a resource column",
    FOLLOWEES: "from followees, because no followee has an earlier post",
    TEXT: "in the text, because the text has no words",
}


def idle_terms(model: Retrieve, requests: Batch) -> list[str]:
    """A note for each term that reads a memory which is empty in every one of the requests."""
    notes = [
        f"{type(term).__name__} has nothing to read {why}."
        for term in model.activation.terms()
        for role, why in _EMPTY.items()
        if role in term.memories or (role == requests.context and isinstance(term, Spreading))
        if _is_empty(role, requests)
    ]
    return list(dict.fromkeys(notes))


def idle_in_runs(runs: Sequence[Run], requests: Batch) -> list[str]:
    """The same notes for several models, each after the names of the models that it concerns."""
    names = defaultdict(list)
    for run in runs:
        model = next(reversed(run.trained.values()), run.model)
        for note in idle_terms(model, requests) if isinstance(model, Retrieve) else ():
            names[note].append(run.name)
    return [f"{', '.join(whose)}: {note}" for note, whose in names.items()]


def _is_empty(role: str, requests: Batch) -> bool:
    if not len(requests) or role not in requests.log.owners:
        return False
    return not (requests.load(TEXT, None) if role == TEXT else requests.bound(role)).any()
