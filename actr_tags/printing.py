"""Printing to a stream whose encoding lacks some characters, as a pipe's does on Windows."""

import codecs
import io
import sys

_STAND_INS = {
    **{"−": "-", "–": "-", "±": "+/-", "²": "^2", "α": "alpha", "μ": "u", "…": "...", "×": "x"},
    **{chr(code): "+" for code in range(0x2500, 0x2580)},  # the lines of tables
    **{"─": "-", "╌": "-", "═": "=", "│": "|", "┆": "|"},
}


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    lacking = error.object[error.start : error.end]
    return "".join(_STAND_INS.get(char) or ascii(char)[1:-1] for char in lacking), error.end


def print_any_character(*, also_in_utf8: bool = False) -> None:
    """Let standard output spell out a character for which it would raise an error.

    Results include polars' tables and the data's own text, so this cannot be left to each `repr`.
    """
    stream = sys.stdout
    if not isinstance(stream, io.TextIOWrapper) or stream.closed:
        return
    limited = not codecs.lookup(stream.encoding).name.startswith("utf")
    if (limited or also_in_utf8) and stream.errors in ("strict", "surrogateescape"):
        codecs.register_error("actr_tags.stand_in", _stand_in)
        stream.reconfigure(errors="actr_tags.stand_in")
