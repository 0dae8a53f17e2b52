"""The accuracy tables of Kowald (2017) on Last.fm and MovieLens, ours beside the published.

python simulations/thesis_tables.py SPLITS [FOLDER]

SPLITS has lastfm_train.txt, lastfm_test.txt and the same for movielens: the last-post splits in
TagRec's format. Each table is printed, and with FOLDER also written there as CSV and LaTeX.
"""

import sys
from pathlib import Path

import polars as pl

import actr_tags as at

METRICS = ["f1@5", "mrr@10", "map@10", "ndcg@10"]
ABLATION = "mp_u mr_u ac_u girp bll bll_ac folkrank"
RECOMMENDERS = "mp_r mp_ur cf lda pitf folkrank girptm 3lt+mp_r bll_ac bll_ac+mp_r fitted boosted"
OTHERS = "mp cf_r apr fm 3l 3lt bll+mp_r"
TABLES = {"table-5.1": ABLATION, "table-6.1": RECOMMENDERS, "unpublished": OTHERS}

PUBLISHED = {  # Tables 5.1 and 6.1: Last.fm, then MovieLens
    "mp_u": (".193 .192 .226 .292", ".077 .156 .159 .177"),
    "mr_u": (".189 .195 .228 .293", ".076 .164 .168 .183"),
    "ac_u": (".202 .205 .248 .302", ".077 .156 .160 .176"),
    "girp": (".198 .203 .239 .303", ".077 .157 .160 .177"),
    "bll": (".202 .213 .250 .313", ".079 .168 .172 .187"),
    "bll_ac": (".251 .260 .312 .375", ".086 .183 .188 .203"),
    "folkrank": (".270 .257 .313 .399", ".153 .243 .253 .319"),
    "mp_r": (".199 .186 .226 .283", ".135 .211 .223 .271"),
    "mp_ur": (".258 .251 .301 .386", ".153 .260 .269 .328"),
    "cf": (".226 .208 .252 .317", ".124 .198 .209 .254"),
    "lda": (".258 .254 .306 .388", ".141 .233 .242 .296"),
    "pitf": (".276 .276 .336 .414", ".156 .264 .275 .324"),
    "girptm": (".263 .255 .310 .397", ".159 .251 .262 .326"),
    "3lt+mp_r": (".279 .277 .338 .421", ".162 .263 .274 .336"),
    "bll_ac+mp_r": (".283 .283 .344 .425", ".160 .265 .276 .338"),
}


def score(model: str, train: at.Posts, test: at.Posts, whole: at.Posts) -> dict[str, object]:
    last = at.evaluate(train, model, test=test, metrics="thesis", seed=1)
    replayed = at.replay(whole, model, metrics="thesis", seed=1).summary()
    beyond = last.summary(["aild@10", "aip@10"])
    return {
        "ours": " ".join(f"{x:.4f}".lstrip("0") for x in last.summary().select(METRICS).row(0)),
        "AILD": beyond["aild@10"][0],
        "AIP": beyond["aip@10"][0],
        "replay F1@5": replayed["f1@5"][0],
        "replay nDCG": replayed["ndcg@10"][0],
    }


def main(splits: Path, folder: Path | None = None) -> None:
    for column, data in enumerate(("lastfm", "movielens")):
        train, test = (at.read(splits / f"{data}_{part}.txt") for part in ("train", "test"))
        whole, scores = at.read(pl.concat([train.to_frame(), test.to_frame()])), {}
        for title, models in TABLES.items():
            rows = []
            for model in models.split():
                if model not in scores:
                    scores[model] = score(model, train, test, whole)
                published = PUBLISHED[model][column] if model in PUBLISHED else None
                rows.append({"model": model, "published": published, **scores[model]})
            table = pl.DataFrame(rows)
            print(f"{data}, {title}\n\n{at.export(table)}", flush=True)
            for suffix in ("csv", "tex") if folder else ():
                at.export(table, f"{folder}/{data}-{title}.{suffix}")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
