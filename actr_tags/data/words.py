"""The words of texts."""

from __future__ import annotations

import polars as pl

from actr_tags.data.markup import IN_HASHTAGS

# This matches more than any hashtag, so none of a post's own tags is left among its words.
_NO_WORDS = rf"[#\uff03][\w{IN_HASHTAGS}]\S*|(?:https?://|www\.)\S+"
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = rf"[{_UNSPACED}]|[\w&&[^_{_UNSPACED}]]+"


def _words(text: pl.Expr) -> pl.Expr:
    bare = text.str.replace_all(_NO_WORDS, " ")
    return bare.str.normalize("NFKC").str.to_lowercase().str.extract_all(_WORD)


_SPELT = _words(pl.first().fill_null(""))
_TITLE = _words(pl.first().str.extract(r"^([^\n]*)\n\r?\n").fill_null(""))
_COLUMNS = (
    pl.int_range(pl.len()).alias("text"),
    _SPELT.alias("spelt"),
    _TITLE.list.len().alias("title"),
)


def words_of(texts: pl.Series) -> pl.DataFrame:
    """Return a row per word: its `text`, how it is `spelt`, and the length of the text's `title`.

    Hashtags and links are left out. In a script without spaces, each character is a word. A title
    is a first line that a blank line follows.

    >>> words_of(pl.Series(["Cats\\n\\nA cat, #dog"])).rows()
    [(0, 'cats', 1), (0, 'a', 1), (0, 'cat', 1)]
    """
    return texts.to_frame().select(_COLUMNS).explode("spelt", empty_as_null=False)


def stem(word: str) -> str:
    """Remove a plural s from a word."""
    return word[:-1] if len(word) > 3 and word[-1] == "s" != word[-2] else word


def without_hashtags(texts: pl.Series) -> pl.Series:
    """Return the texts without their hashtags and links."""
    return texts.str.replace_all(_NO_WORDS, "")


def are_retweets(texts: pl.Series) -> pl.Series:
    """Mark the texts that contain `RT @`, which is TagRec's test for a retweet."""
    return texts.str.contains(r"\bRT @").fill_null(False)
