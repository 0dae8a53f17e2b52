"""Do people reuse tags as ACT-R's activation equation expects?

It expects reuse to rise with frequency and with semantic context, and to fall with lag.

python simulations/reuse_curves.py DATA FIGURE

DATA is the folder of real data sets (docs/architecture.md).
"""

import sys
from pathlib import Path

from matplotlib import pyplot

import actr_tags as at

CREDIT = (
    "Data: MovieLens 10M (GroupLens; Harper and Konstan 2015) and "
    "Last.fm 2k (HetRec 2011; Cantador, Brusilovsky and Kuflik; from Last.fm)."
)


def main(data: Path, path: Path) -> None:
    analysis = at.analyze(data / "ml-10m", data / "lastfm-2k", labels=["MovieLens", "Last.fm"])
    figure, row = pyplot.subplots(1, 3, figsize=(10.5, 3.5), sharey=True, layout="constrained")
    curves = (
        at.figures.last_post_frequency,
        at.figures.last_post_recency,
        at.figures.last_post_context,
    )
    for draw, ax in zip(curves, row, strict=True):
        draw(analysis, ax).label_outer()
    figure.suptitle("How often a user's last post reuses one of that user's earlier tags")
    figure.supxlabel(CREDIT, fontsize="x-small", color="0.35")
    figure.savefig(path, dpi=130)
    print(analysis.table("reuse_fits"))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
