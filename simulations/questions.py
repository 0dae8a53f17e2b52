"""Does memory tag a question as well as a text classifier does?

python simulations/questions.py DATA...

Each user's last question is predicted. The classifier is TF-IDF with one-against-rest logistic
regression, from scikit-learn, on the same training questions. Its regularisation and vocabulary
are the best of a grid on each user's last training question.
"""

import itertools
import sys

import numpy as np
import polars as pl
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

import actr_tags as at


def classify(
    train: at.Posts, test: at.Posts, strength: float, stop_words: str | None
) -> pl.DataFrame:
    """The ten most probable tags of each test question."""
    vectorizer = TfidfVectorizer(sublinear_tf=True, stop_words=stop_words)
    known, asked = vectorizer.fit_transform(train.text), vectorizer.transform(test.text)
    row, tags = np.arange(len(train)).repeat(train.sizes), np.unique(train.tag)
    scores = []
    for tag in tags:
        has_it = np.isin(np.arange(len(train)), row[train.tag == tag])
        classifier = LogisticRegression(C=strength, solver="liblinear").fit(known, has_it)
        scores.append(classifier.decision_function(asked))
    best = tags[np.argsort(scores, axis=0)[::-1][:10].T]
    lists = [train.tags.gather(ids).to_list() for ids in best]
    return test.to_frame().select("user", "resource", tags=pl.Series(lists))


def compare(posts: at.Posts) -> at.Results:
    train, test = at.split_last_post(posts)
    validation = at.evaluate(train, "mp")

    def score(settings: tuple[float, str | None]) -> float:
        lists = classify(validation.train, validation.tested, *settings)
        return validation.with_rankings(lists).summary()["ndcg@10"][-1]

    best = max(itertools.product([1, 10, 100, 1000], [None, "english"]), key=score)
    models = ["bll_ac+mp_r", "sr", "stanley_byrne", "fitted"]
    results = at.evaluate(posts, models, metrics="thesis", seed=1)
    return results.with_rankings(classify(train, test, *best), "logistic")


def main(*data: str) -> None:
    for name in data:
        results = compare(at.read(name))
        print(results, at.export(results.differences(against="logistic")), sep="\n", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
