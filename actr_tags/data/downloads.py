"""Public data sets by name: fetched once from their publisher, and kept in a cache."""

from __future__ import annotations

import hashlib
import logging
import os
import sys
import zipfile
from pathlib import Path
from typing import Any

import attrs

from actr_tags.caches import cache_folder
from actr_tags.data.files import read_chunks
from actr_tags.errors import DataError

PUBLISHER = "https://files.grouplens.org/datasets"
MAX_DOWNLOAD = 2**28
_PATIENCE = 30  # seconds of silence
_MOVIELENS = (
    "Cite Harper and Konstan (2015), The MovieLens Datasets: History and Context, "
    "ACM TiiS 5(4), doi:10.1145/2827872."
)


@attrs.frozen
class DataSet:
    address: str
    """The path of the zip, relative to the publisher's URL."""
    member: str
    """The file in the zip that has the tags."""
    terms: str
    sha256: str | None = None

    def fetch(self) -> Path:
        """Return the path of the zip, downloading it if needed. Only a valid zip is cached."""
        path = cache() / self.address.rpartition("/")[2]
        if not self._is_cached(path):
            self._download(path)
        return path

    def _is_cached(self, path: Path) -> bool:
        if not zipfile.is_zipfile(path):
            return False
        return self.sha256 is None or _sha256(path) == self.sha256

    def _download(self, path: Path) -> None:
        import pooch

        url = f"{(os.environ.get('ACTR_TAGS_MIRROR') or PUBLISHER).rstrip('/')}/{self.address}"
        print(f"Downloading {url} to {path.parent}.\n{self.terms}", file=sys.stderr)

        def transfer(url: str, draft: str, _: Any) -> None:
            with Path(draft).open("wb") as file:
                pooch.HTTPDownloader(timeout=_PATIENCE, chunk_size=2**16)(url, _Capped(file), None)
            self._check(Path(draft))

        logger = pooch.get_logger()
        level = logger.level
        logger.setLevel(logging.ERROR)
        try:
            path.unlink(missing_ok=True)
            pooch.retrieve(url, None, path.name, path.parent, downloader=transfer)
        except (OSError, ValueError) as error:
            raise DataError(
                f"{url} could not be downloaded to {path.parent}: {str(error).rstrip('.'):.300}. "
                "Nothing was kept. Try again, or fetch the zip yourself and give its path. "
                "ACTR_TAGS_CACHE names another folder."
            ) from None
        finally:
            logger.setLevel(level)

    def _check(self, draft: Path) -> None:
        if self.sha256 and _sha256(draft) != self.sha256:
            raise DataError("the download is not the published file, since its SHA-256 differs")
        try:
            with zipfile.ZipFile(draft) as archive:
                archive.getinfo(self.member)
                for name in archive.namelist():
                    if not name.endswith("/"):
                        sum(map(len, read_chunks(zipfile.Path(archive, name))))
        except (zipfile.BadZipFile, KeyError, DataError):
            raise DataError(f"the download is not a valid zip with {self.member}") from None


DATA_SETS = {
    "lastfm-2k": DataSet(
        "hetrec2011/hetrec2011-lastfm-2k.zip",
        "user_taggedartists-timestamps.dat",
        "Last.fm 2k is for non-commercial use; see readme.txt in its zip. Cite Last.fm "
        "(https://www.last.fm) and Cantador, Brusilovsky and Kuflik (2011), 2nd Workshop on "
        "Information Heterogeneity and Fusion in Recommender Systems (HetRec 2011), RecSys 2011.",
        "6738f48195667ff03caaab4d32ca9a3133d8cc026b7c3cdaf6ce1010e913c59c",
    ),
    "ml-10m": DataSet(
        "movielens/ml-10m.zip",
        "ml-10M100K/tags.dat",
        "MovieLens 10M is for research. Commercial use and redistribution need GroupLens' "
        f"permission; see README.html in its zip. {_MOVIELENS}",
    ),
    "ml-latest-small": DataSet(
        "movielens/ml-latest-small.zip",
        "ml-latest-small/tags.csv",
        "MovieLens Latest Small is for research, and may change. Commercial use needs GroupLens' "
        f"permission; see README.txt in its zip. {_MOVIELENS}",
    ),
}


def cache() -> Path:
    from platformdirs import user_cache_path

    if asked := os.environ.get("ACTR_TAGS_CACHE"):
        return Path(asked).expanduser()
    usual = user_cache_path("actr-tags")
    return usual if os.path.isdir(usual) else cache_folder() or usual  # noqa: PTH112


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@attrs.frozen
class _Capped:
    """Wraps a file, and aborts a download that grows large enough to fill the disk."""

    file: Any

    def write(self, chunk: bytes) -> None:
        if self.file.tell() + len(chunk) > MAX_DOWNLOAD:
            raise DataError(f"it is longer than the limit of {MAX_DOWNLOAD >> 20} MiB")
        self.file.write(chunk)

    def flush(self) -> None:
        self.file.flush()
