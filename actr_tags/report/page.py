"""A report: sections of tables and figures, as one HTML file that needs no other."""

from __future__ import annotations

import io
import os
import re
import warnings
from collections.abc import Callable, Sequence
from importlib import resources
from typing import Any

import attrs
import jinja2
from matplotlib import figure, style
from matplotlib.axes import Axes

from actr_tags import __version__
from actr_tags.data.posts import Posts
from actr_tags.errors import printable
from actr_tags.evaluation.tables import Shown
from actr_tags.output import check_output, replacing
from actr_tags.report.drawing import SIZE


@attrs.frozen
class Figure:
    name: str
    title: str
    finding: str
    method: str
    svg: str | None
    numbers: Shown | None


@attrs.frozen
class Section:
    title: str
    lead: str
    tables: Sequence[Shown] = ()
    figures: Sequence[Figure] = ()
    notes: Sequence[str] = ()


@attrs.frozen
class Page:
    title: str
    lead: str
    sections: Sequence[Section]
    sources: Sequence[tuple[str, Posts]]
    """The data sets, with their labels."""
    seed: int | None
    seed_of: str = "the run"
    """What the seed fixed."""
    remarks: Sequence[str] = ()
    """Paragraphs under the lead."""

    def write(self, path: str | os.PathLike[str]) -> None:
        check_output(path, [file for _, posts in self.sources for file in posts.files])
        template = resources.files(__package__).joinpath("page.html").read_text(encoding="utf-8")
        engine = jinja2.Environment(
            autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
        )
        html = engine.from_string(template).render(page=self, version=__version__)
        with replacing(path) as file:
            file.write(html.encode(errors="backslashreplace"))


def as_svg(name: str, draw: Callable[[Axes], object]) -> str:
    """Draw an inline SVG, with the same bytes whatever the user's Matplotlib settings."""
    settings = {"svg.hashsalt": name, "svg.fonttype": "none", "font.size": 10.5}
    with style.context(["default", settings]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        canvas, text = figure.Figure(SIZE, layout="constrained"), io.StringIO()
        draw(canvas.subplots())
        canvas.savefig(text, format="svg")
    svg = text.getvalue()
    box = re.findall(r'viewBox="[^"]*"', svg)[0]
    body = re.sub(r'<g id="[^"]*"', "<g", svg.partition("</metadata>")[2])
    return f'<svg {box} role="img" aria-labelledby="{name}-finding">{body}'


def cell(value: Any) -> str:
    if value is None or value != value:
        return "–"
    if isinstance(value, str | bool):
        return printable(value) if isinstance(value, str) else "yes" if value else "no"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}".replace("-", "−", value < 0)


def data_section(sources: Sequence[tuple[str, Posts]]) -> Section:
    """Build the section on the data: counts for two sources, and what each source dropped."""
    abouts = [posts.describe() for _, posts in sources[:2]]
    counts = "posts", "users", "resources", "tags", "assignments"
    rows = [[name, *(cell(about[name]) for about in abouts)] for name in counts]
    rows += [[f"{end} post", *(about[end][:10] for about in abouts)] for end in ("first", "last")]
    ties = (f"{about['tied_with_own'] / about['posts']:.0%}" for about in abouts)
    rows.append(["posts at the time of the user's previous one", *ties])
    rows.append(["folksonomy", *(about["folksonomy"] for about in abouts)])
    notes = [printable(f"{label}: {note}") for label, posts in sources for note in posts.remarks()]
    table = Shown("", ["", *(label for label, _ in sources[:2])], rows)
    lead = (
        "A post is the set of tags that a user gave a resource. Each of its tags is an assignment."
    )
    return Section("The data", lead, [table], notes=notes)
