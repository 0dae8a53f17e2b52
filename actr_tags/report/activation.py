"""Activations over time."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes

import actr_tags as at
from actr_tags.data.times import When, to_seconds
from actr_tags.errors import Error, printable
from actr_tags.memory.chunks import several
from actr_tags.report.drawing import axes, shortened

if TYPE_CHECKING:
    from actr_tags.memory.single.memory import Memory
    from actr_tags.simulation.agent_memory import AgentMemory

_SHOWN = 6
_POINTS = 400
_DATES = 3e8, 1e10  # times between 1979 and 2286 are shown as dates


def activation(
    memory: Memory | AgentMemory,
    chunks: Iterable[Any] | None = None,
    *,
    start: When | None = None,
    stop: When | None = None,
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """Draw each chunk's activation over time, with a tick at each of its uses.

    The numbers are those of `memory.history`, which also gets the `options`, such as `context`.

    Args:
        memory: A `Memory`, or that of an agent in a replay.
        chunks: By default, the six most used.
        start, stop: By default, from the first use until a while after the latest.
        ax: Where to draw. By default, in a new figure.
    """
    if chunks is None:
        chunks = sorted(memory.chunks, key=lambda chunk: -len(memory.uses(chunk)))[:_SHOWN]
    chunks = several(chunks)
    uses = [np.array(memory.uses(chunk)) for chunk in chunks]
    if not chunks or not all(map(len, uses)):
        missing = [chunk for chunk, times in zip(chunks, uses, strict=True) if not len(times)]
        raise Error(f"There is nothing to plot: the memory holds no {missing or 'chunks'}.")
    first = min(times[0] for times in uses) if start is None else to_seconds(start)
    latest = max(first, *(times[-1] for times in uses))
    last = latest + ((latest - first) / 4 or 10) if stop is None else to_seconds(stop)
    if last <= first:
        raise Error(f"A plot must stop after it starts, but runs from {first:g} to {last:g}.")

    times, step = np.linspace(first, last, _POINTS + 1, retstep=True)
    every = np.unique(np.concatenate(uses))
    every = every[(every >= first) & (every <= last - step)]
    if len(every) < _POINTS / 2:  # sample equally soon after each use, so that peaks compare
        times = np.union1d(times, every + step)
        previous = np.append(-np.inf, every)[every.searchsorted(times, "right")]
        times = times[times - previous > 0.99 * step]
    history = memory.history(chunks, times, **options)

    ax = axes(ax, size=(7.5, 4))
    dated = _DATES[0] < first and last < _DATES[1]

    def axis(seconds: Any) -> Any:
        return (np.asarray(seconds) * 1000).astype("datetime64[ms]") if dated else seconds

    lines = []
    for row, (values, used) in enumerate(zip(history.T, uses, strict=True)):
        lines += ax.plot(axis(times), np.where(np.isfinite(values), values, np.nan), linewidth=1.3)
        height = np.full(len(used), 0.02 + 0.025 * (row % _SHOWN))
        ax.plot(
            axis(used), height, "|", color=lines[-1].get_color(), transform=ax.get_xaxis_transform()
        )
    names = (", ".join(map(str, c.values())) if isinstance(c, Mapping) else str(c) for c in chunks)
    labels = [printable(shortened(name, 40)) for name in names]
    model = at.model(options.get("model") or memory.model)
    if (threshold := model.parameters.get("threshold")) is not None:
        lines.append(ax.axhline(threshold, color="0.4", linestyle="--", linewidth=1))
        labels.append("threshold")
    legend = ax.legend(lines, labels, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    for text in legend.get_texts():
        text.set(parse_math=False, usetex=False)
    if dated:
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(ax.xaxis.get_major_locator()))
    ax.margins(y=0.2)
    ax.set(xlim=axis([first, last]), xlabel="date" if dated else "time (s)", ylabel="activation")
    return ax
