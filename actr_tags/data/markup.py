"""Hashtags, HTML entities and HTML elements in texts."""

from __future__ import annotations

import codecs
import html

import polars as pl

_ENTITY = r"&(?:[A-Za-z][A-Za-z0-9]{1,31}|#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6});"
_LINK = r"(?i)(?:https?://|\bwww\.|[a-z0-9]\.[a-z]{2,}/)\S*"
# What a hashtag may hold, and what may stand before and after it, as in twitter-text 3.1.
IN_HASHTAGS = (
    r"\p{L}\p{M}\p{Nd}_\u200c\u200d\ua67e\u05be\u05f3\u05f4\uff5e\u301c\u309b\u309c\u30a0\u30fb"
    r"\u3003\u0f0b\u0f0c\u00b7"
)
_NAME = rf"[#\uff03][{IN_HASHTAGS}]+"
_HASHTAG = rf"(?:^|[\ufe0e\ufe0f]|[^{IN_HASHTAGS}&]){_NAME}(?:[#\uff03]|://)?"
_NO_HASHTAG = r"(?:[#\uff03]|://)$|[#\uff03][\ufe0f\u20e3]"
_BLOCK = r"(?i)</?(?:p|br|hr|div|pre|li|[ou]l|h[1-6]|blockquote|t[dhr]|d[dt]|img)\b[^<>]*>"
_INLINE = r"</?[A-Za-z][^<>]*>|<!--(?s:.*?)-->"


def unescaped(texts: pl.Series) -> pl.Series:
    """Replace each HTML entity by the character that it stands for."""
    found = texts.str.extract_all(_ENTITY).explode(empty_as_null=False).drop_nulls().unique()
    if found.is_empty():
        return texts
    return texts.str.replace_many(found.to_list(), [html.unescape(entity) for entity in found])


def as_typed(texts: pl.Series) -> pl.Series:
    r"""Undo what Python writes for bytes, `b'caf\xc3\xa9'`, and R for a letter, `<U+00E9>`."""

    def from_bytes(literal: str) -> str:
        escaped = literal[2:-1].encode("ascii", "replace")
        return codecs.decode(escaped, "unicode_escape").encode("latin-1").decode(errors="replace")

    of_bytes = r"""^b['"](?:[ -\[\]-~]|\\[\\'"nrt]|\\x[0-9a-f]{2})*['"]$"""
    if texts.count() and texts.str.contains(of_bytes).all():
        return texts.map_elements(from_bytes, pl.String)
    return texts.str.replace_all(r"<U\+(?:00)?([0-9A-F]{4}|[0-9A-F]{6})>", "&#x${1};")


def hashtags_of(texts: pl.Series) -> pl.Series:
    """Return each text's hashtags, without the #. A hashtag needs a letter, and starts a word.

    >>> hashtags_of(pl.Series(["#1 in #Wien, a#b http://x.org/#top (#día)"])).to_list()
    [['Wien', 'día']]
    """
    bare = texts.str.replace_all(rf"{_LINK}|{_ENTITY}|\\[nrt]\B", " ")
    match = pl.element().filter(~pl.element().str.contains(_NO_HASHTAG))
    name = match.str.replace(r"(?s)^.*[#\uff03]", "").str.strip_chars("\u200c\u200d")
    return bare.str.extract_all(_HASHTAG).list.eval(name.filter(name.str.contains(r"\p{L}")))


def without_cut_hashtags(texts: pl.Series) -> pl.Series:
    """Remove a final hashtag that the ellipsis of a shortened tweet has cut off."""
    return texts.str.replace(rf"{_NAME}\u2026\s*(?:https?://\S+\s*)?$", "")


def without_markup(texts: pl.Series) -> pl.Series:
    """Return the visible text of HTML, on one line.

    >>> without_markup(pl.Series(["<p>a &lt;b&gt;</p><p><em>c</em>d</p>"])).item()
    'a <b> cd'
    """
    bare = texts.str.replace_all(_BLOCK, " ").str.replace_all(_INLINE, "")
    return unescaped(bare).str.replace_all(r"\s{2,}|[\t\r\n]", " ").str.strip_chars()
