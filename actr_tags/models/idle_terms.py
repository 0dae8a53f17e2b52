"""Telling the user which terms of a model have nothing to read in the data."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from actr_tags.folksonomy.logs import RESOURCE
from actr_tags.memory.population.batch import Batch
from actr_tags.memory.requests import FOLLOWEES, OWN, SESSION_EPISODES, TEXT, CueSource
from actr_tags.memory.retrieval import Retrieve
from actr_tags.memory.terms.spreading import Spreading
from actr_tags.models.runs import Run
from actr_tags.models.traits import Trait

_EMPTY = {
    OWN: "in the user's memory, because the user has no earlier post",
    RESOURCE: "on the resource, because no earlier post is on the same resource. That is always so "
    "if each post has a resource of its own, as in data without a resource column",
    FOLLOWEES: "from followees, because no followee has an earlier post",
    TEXT: "in the text, because the text has no words",
}


_NO_CUES = {
    "context": _EMPTY[RESOURCE],
    "previous": _EMPTY[OWN],
    "session": "in the session, because no post follows another of its user within an hour",
    "chosen": "among the tags already chosen. Only a recommender can be told which tags those are",
}


def idle_terms(model: Retrieve, requests: Batch) -> list[str]:
    """Return notes on the terms that read a memory which is empty in every request."""
    terms, idle = list(model.activation.terms()), defaultdict[str, dict[str, None]](dict)
    for role, why in _EMPTY.items():
        if (readers := [x for x in terms if role in x.memories]) and _is_empty(role, requests):
            idle[why] |= dict.fromkeys(type(term).__name__ for term in readers)
    for term in (term for term in terms if isinstance(term, Spreading)):
        if _has_no_cues(term.cues, requests):
            idle[_NO_CUES[term.cues]][type(term).__name__] = None
    for trait in (term for term in terms if isinstance(term, Trait) and len(requests)):
        if not trait.knows_any(requests):
            idle[f"in its table, which names none of these {trait.of}s"]["Trait"] = None
    return [
        f"{', '.join(names)} {'has' if len(names) == 1 else 'have'} nothing to read {why}."
        for why, names in idle.items()
    ]


def _has_no_cues(source: CueSource, requests: Batch) -> bool:
    if source in ("context", "previous"):
        return _is_empty(requests.context if source == "context" else OWN, requests)
    blocks = (requests.part(rows) for rows in requests.blocks(SESSION_EPISODES))
    if source == "chosen":
        return not len(requests.chosen())
    return not any(len(block.cue_counts(source)[0]) for block in blocks)


def idle_in_runs(runs: Sequence[Run], requests: Batch) -> list[str]:
    """Return the notes of `idle_terms` for several models, each prefixed by the models' names."""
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
