"""The analysis of a data set, alone or beside others."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from actr_tags.analysis.profile import Profile, fitting_unit
from actr_tags.data.edges import read_network
from actr_tags.data.reading import read
from actr_tags.errors import Error, printable
from actr_tags.report.findings import Findings, short_name
from actr_tags.seeds import in_order, settle_seed


class Analysis(Findings):
    """The reuse analyses and stream statistics. `analyze` makes it, and `at.figures` draws it."""

    def write_report(self, path: str | os.PathLike[str]) -> None:
        """Write every figure, with its finding and its numbers, as one HTML file."""
        from actr_tags.report.analysis_page import analysis_page

        analysis_page(self).write(path)


def analyze(
    posts: Any,
    other: Any = None,
    *,
    network: Any = None,
    labels: Sequence[str] | None = None,
    seed: int = 0,
) -> Analysis:
    """Describe how tags are reused in a data set, and how its stream of tags behaves.

    Args:
        posts: `Posts`, or anything that `read` takes.
        other: A data set to lay over the first, or a list of replications, drawn as a band.
        network: Who follows whom, in all the data sets. By default each has its own, if any.
        labels: A name for `posts`, and one for `other`. By default, those of the files.
        seed: Fixes the shuffled streams and the rewired network that serve as nulls.
    """
    other = in_order(other)
    several = isinstance(other, list | tuple) or hasattr(other, "__next__")
    network = None if network is None else read_network(network)
    first = read(posts, network=network)
    others = [read(x, network=network) for x in (other if several else [other]) if x is not None]
    if labels is None:
        labels = [short_name(data) for data in (first, *others[:1])]
        if len({data.name for data in others}) > 1:
            labels[1] += f" and {len(others) - 1} more"
        if others and labels[0] == labels[1]:
            labels[1] += " (other)"
    unlisted = isinstance(labels, str | set | frozenset)
    if unlisted or not len(set(labels)) == len(labels) == 1 + bool(others):
        wanted = "two different names" if others else "one name"
        raise Error(f"labels must be a list of {wanted}, but got {labels!r}.")
    unit, seed = fitting_unit(first), settle_seed(seed)
    profile, *rest = (Profile(data, unit, seed) for data in (first, *others))
    return Analysis(profile, rest, [printable(str(label)) for label in labels])
