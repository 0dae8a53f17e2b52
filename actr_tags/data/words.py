"""The words of texts."""

from __future__ import annotations

import polars as pl

# Wider than any hashtag, so that none of a post's own tags can be left among its words.
_NO_WORDS = r"[#\uff03]\w\S*|(?:https?://|www\.)\S+"
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = rf"[{_UNSPACED}]|[\w&&[^_{_UNSPACED}]]+"


def words_of(texts: pl.Series) -> pl.DataFrame:
    """A row per `text`, by position, and distinct `word`: its `count`, and those in the `title`.

    Hashtags and links are left out, and a plural's s. In a script without spaces, each character
    is a word. A title is a first line that a blank line follows. `spelt` is the word as it stood.

    >>> words_of(pl.Series(["Cats\\n\\nA cat, #dog"])).drop("spelt").rows()
    [(0, 'cat', 2, 1), (0, 'a', 1, 0)]
    """

    def words(text: pl.Expr) -> pl.Expr:
        bare = text.str.replace_all(_NO_WORDS, " ")
        return bare.str.normalize("NFKC").str.to_lowercase().str.extract_all(_WORD)

    whole = pl.col("whole")
    return (
        texts.fill_null("")
        .to_frame("whole")
        .with_row_index("text")
        .select(
            "text",
            spelt=words(whole),
            titled=words(whole.str.extract(r"^([^\n]*)\n\r?\n").fill_null("")).list.len(),
        )
        .with_columns(place=pl.int_ranges(pl.col("spelt").list.len()))
        .explode("spelt", "place", empty_as_null=False)
        .group_by(
            "text",
            word=pl.col("spelt").str.replace(r"^(.{2,}[^s])s$", "$1"),
            maintain_order=True,
        )
        .agg(
            pl.col("spelt").first(),
            count=pl.len(),
            title=(pl.col("place") < pl.col("titled")).sum(),
        )
    )


def without_hashtags(texts: pl.Series) -> pl.Series:
    """Nor links."""
    return texts.str.replace_all(_NO_WORDS, "")


def are_retweets(texts: pl.Series) -> pl.Series:
    """Whether each holds `RT @`, which is TagRec's test."""
    return texts.str.contains(r"\bRT @").fill_null(False)
