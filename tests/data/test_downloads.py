"""Downloads, from a server on loopback that stands in for the publisher."""

import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import actr_tags as at
from actr_tags.data import downloads


def zipped(name, content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(name, content)
    return file.getvalue()


SMALL = zipped("ml-latest-small/tags.csv", "userId,movieId,tag,timestamp\n1,2,funny,5\n")
LARGE = zipped("ml-10M100K/tags.dat", "1::2::funny::5\n")


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        status, body, length = self.server.reply
        self.send_response(status)
        if length:
            self.send_header("Content-Length", length)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.asked = []
        monkeypatch.setenv("ACTR_TAGS_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("ACTR_TAGS_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.chdir(tmp_path)
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "body"), [("ml-latest-small", SMALL), ("ml-10m", LARGE)], ids=["a", "b"]
)
def test_a_name_is_downloaded_once_with_its_terms(server, capsys, name, body):
    server.reply = 200, body, len(body)
    for _ in range(2):
        posts = at.read(name)
        assert list(posts) == [("1", "2", 5, ("funny",))]
        assert "Harper and Konstan" in posts.notes[0]
    assert server.asked == [f"/movielens/{name}.zip"]
    shown = capsys.readouterr()
    assert (shown.out, shown.err.count("is for research")) == ("", 1)


BROKEN = {
    "missing": (404, b"", 0),
    "cut short": (200, SMALL[:90], len(SMALL)),
    "cut short without a length": (200, SMALL[:90], None),
    "empty": (200, b"", None),
    "a page": (200, b"<html>Log in</html>", None),
    "another zip": (200, LARGE, None),
    "a changed byte": (200, SMALL.replace(b"funny", b"sunny"), None),
    "too long": (200, bytes(2000) + SMALL, None),
}


@pytest.mark.parametrize("fault", BROKEN)
def test_a_broken_transfer_leaves_nothing(server, tmp_path, monkeypatch, fault):
    monkeypatch.setattr(downloads, "MAX_DOWNLOAD", 1000)
    server.reply = BROKEN[fault]
    with pytest.raises(at.DataError, match="could not be downloaded"):
        at.read("ml-latest-small")
    assert not list((tmp_path / "cache").iterdir())
    server.reply = 200, SMALL, None
    assert len(at.read("ml-latest-small")) == 1


def test_a_damaged_cache_is_replaced(server, tmp_path):
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache" / "ml-10m.zip").write_bytes(LARGE[:50])
    server.reply = 200, LARGE, None
    assert len(at.read("ml-10m")) == 1


def test_lastfm_must_be_the_published_file(server, tmp_path):
    server.reply = 200, zipped("user_taggedartists-timestamps.dat", "x"), None
    with pytest.raises(at.DataError, match="SHA-256"):
        at.read("lastfm-2k")
    assert not list((tmp_path / "cache").iterdir())


def test_the_published_lastfm_passes(server, real_data):
    server.reply = 200, (real_data / "lastfm-2k/hetrec2011-lastfm-2k.zip").read_bytes(), None
    posts = at.read("lastfm-2k", network="lastfm-2k")
    assert (len(posts), len(posts.network.links), len(server.asked)) == (85_028, 25_434, 1)


def test_a_path_wins_and_a_near_name_is_suggested(server, tmp_path):
    (tmp_path / "ml-10m").write_text("user,tag,time\nann,a,1\n")
    assert at.read("ml-10m")[0].user == "ann"
    with pytest.raises(at.DataError, match="Did you mean 'lastfm-2k'"):
        at.read("lastfm2k")
    assert not server.asked
