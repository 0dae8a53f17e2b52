"""The report of an analysis. A further figure needs a table, a finding, a curve and a line here."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

from actr_tags.analysis.findings import TooLittle
from actr_tags.analysis.rates import FEWEST_CASES
from actr_tags.errors import printable
from actr_tags.evaluation.tables import Shown
from actr_tags.phrases import SYNTHETIC, counted, percent
from actr_tags.report import curves
from actr_tags.report.findings import Findings
from actr_tags.report.page import Figure, Page, Section, as_svg, cell, data_section


class Exhibit(NamedTuple):
    name: str
    """The name of its function in `at.figures`, of its finding and, by default, of its table."""
    title: str
    method: str
    table: str = ""


_SECTIONS = {
    (
        "Reuse over the whole stream",
        "At each post, every tag that its user gave at an earlier time is a case, which the post "
        f"reuses or not. Cases are pooled in doubling bins; those with under {FEWEST_CASES} cases "
        "or with no reuse are not drawn.",
    ): [
        Exhibit(
            "recency",
            "Recency",
            "Shuffled: each user's posts trade times. What slope remains is not forgetting: "
            "it comes from how tags and users differ.",
        ),
        Exhibit(
            "frequency",
            "Frequency",
            "Practice would give a rising curve, and so would fixed preferences.",
        ),
    ],
    (
        "Reuse in each user's last post",
        "The analyses of Kowald (2017), chapter 4. The cases are the tags that a user gave before "
        "their last post. ACT-R expects reuse to rise with frequency and context, and to fall with "
        "lag as a power law.",
    ): [
        Exhibit(
            "last_post_frequency",
            "Frequency",
            "The thesis' line leaves out values with no reuse, which bins mostly avoid.",
        ),
        Exhibit("last_post_recency", "Recency", "Lags that round to 0 are not drawn."),
        Exhibit(
            "last_post_context",
            "Semantic context",
            "Posts that hold both the tag and one of the resource's, summed over the resource's "
            "tags. Cases with none are not drawn.",
        ),
        Exhibit(
            "decay_law",
            "Power law or exponential, by R²",
            "Least squares on the logarithm of the count. These are counts and not rates, so the "
            "slope is not ACT-R's decay, which takes a fit by likelihood.",
            "reuse_fits",
        ),
        Exhibit(
            "reuse_lags",
            "Power law or exponential, by likelihood",
            "The test of Clauset, Shalizi and Newman (2009), from the lag at which a power law "
            "fits best. It compares the two laws, and does not show that either is right.",
            "tail",
        ),
        Exhibit(
            "user_types",
            "Categorizers and describers",
            "After Körner et al. (2010), on all of a user's posts. Categorizers keep to a small "
            "vocabulary. The ratio also tends to fall as a user posts more.",
        ),
    ],
    (
        "Own tags and followees' tags",
        "The analyses of Kowald (2017), chapter 7, on strictly earlier uses. Rewired: links trade "
        "ends, and each user keeps the same numbers of followers and followees. Everyone: each "
        "user follows all others. Only a distance from the rewired network speaks of who follows "
        "whom, and it is association, not influence: people who follow each other also share "
        "interests and news.",
    ): [
        Exhibit(
            "usage_types",
            "Usage types",
            "Who had given the tag: the user but no followee (individual), the user and a followee "
            "(both), a followee but not the user (social), only others (network), or nobody "
            "(external).",
        ),
        Exhibit(
            "individual_recency",
            "Individual recency",
            "These are counts and not rates, so they also follow the rhythm of posting. The "
            "curve and R² stop at a year.",
            "individual_fits",
        ),
        Exhibit(
            "social_recency",
            "Social recency",
            "A tag that many give at once, as in the news, has short lags in any network.",
            "social_fits",
        ),
    ],
    (
        "Vocabulary",
        "How assignments are spread over tags, and how fast new tags come.",
    ): [
        Exhibit("zipf", "Zipf's law", "The exponent is a least-squares slope on these axes."),
        Exhibit(
            "heaps",
            "Heaps' law",
            "The exponent leaves out the first hundredth of the stream. Shuffled: all posts trade "
            "times, which leaves the growth that the tags' counts alone imply.",
        ),
    ],
    (
        "Consensus on a resource",
        "The tags of the busiest resources, each time against ten assignments before. Running "
        "counts settle under almost any process, so only the distance from the shuffled curve, "
        "in which tags are dealt to resources at random, speaks of consensus.",
    ): [
        Exhibit(
            "kl",
            "Change in the tags' shares",
            "Kullback-Leibler divergence KL(earlier ‖ later), in nats. 0 is no change.",
            "stability",
        ),
        Exhibit(
            "rbo",
            "Stability of the tags' ranking",
            "Extrapolated rank-biased overlap (Webber et al. 2010), with persistence 0.9. "
            "1 is no change.",
            "stability",
        ),
    ],
    (
        "Timing and need",
        "Need odds (Anderson and Schooler 1991) are the odds that anyone uses a tag at the next "
        "step, given its uses in a trailing window. Only active steps, with a post, count. In the "
        "shuffled curves, all posts trade times.",
    ): [
        Exhibit(
            "burstiness",
            "Burstiness of posting",
            "Goh and Barabási (2008), on the gaps between a user's distinct times. Shuffled: as "
            "many times, placed at random.",
        ),
        Exhibit(
            "need_recency",
            "Need and recency",
            "Frequency is held fixed, because pooling common and rare tags fakes forgetting.",
        ),
        Exhibit(
            "need_frequency",
            "Need and frequency",
            "Tags that differ in popularity give a rising curve in any order of the posts.",
        ),
        Exhibit(
            "spacing",
            "Spacing",
            "Tags with exactly two uses in the window. In the spacing effect a short gap wins "
            "soon after, and a long gap later.",
        ),
    ],
}


def analysis_page(analysis: Findings) -> Page:
    first, others = analysis.first.posts, [other.posts for other in analysis.others]
    sources = [(analysis.labels[0], first)]
    for number, posts in enumerate(others, start=1):
        label = analysis.labels[1] if len(others) == 1 else f"run {number}"
        sources.append((label, posts))
    counts, about = first.counts, analysis.first.summary
    lead = (
        f"In {analysis.labels[0]}, {counted(counts['users'], 'user')} made "
        f"{counted(counts['posts'], 'post')}. Of their tag assignments, "
        f"{percent(about['own_repeats'])} repeat a tag of the user's own, and "
        f"{percent(about['resource_repeats'])} one that the resource already had."
    )
    if len(others) > 1:
        lead += f" A band spans the {len(others)} replications, and its line is their mean."
    origins = [
        f"{label}: {printable(note)}"
        for label, posts in zip(analysis.labels, (first, *others), strict=False)
        for note in posts.notes
        if note.startswith(SYNTHETIC)
    ]
    shown, purpose = analysis.shown(), "The statistics by which streams are compared."
    sections = [Section("Summary", purpose, [shown._replace(caption="")], notes=shown.notes)]
    findings = analysis.findings
    for (title, introduction), exhibits in _SECTIONS.items():
        if exhibits[0].name not in findings:
            continue
        figures = [_figure(analysis, exhibit, findings[exhibit.name]) for exhibit in exhibits]
        sections.append(Section(title, introduction, figures=figures))
    sections.append(data_section(sources))
    return Page(
        analysis.caption, lead, sections, sources, analysis.first.seed, "the shuffles", origins
    )


def _figure(analysis: Findings, exhibit: Exhibit, finding: str) -> Figure:
    name, title, method, table = exhibit
    try:
        svg = as_svg(name, partial(getattr(curves, name), analysis))
    except TooLittle:
        return Figure(name, title, finding, method, None, None)
    numbers = analysis.table(table or name).filter(replication=0).drop("replication")
    if not numbers["shuffled"].any():
        numbers = numbers.drop("shuffled")
    note = "The table shows the first replication" if len(analysis.others) > 1 else ""
    return Figure(name, title, finding, method, svg, Shown.of(numbers, cell, note))
