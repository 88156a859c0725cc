"""Files from a data folder, and downloads from a server on this machine."""

import hashlib
import io
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from oddsmith import InputError, read_table
from oddsmith.datasets import adbench
from oddsmith.datasets.adbench import adbench_files
from oddsmith.datasets.catalogue import CATALOGUE
from oddsmith.datasets.downloads import contents, whereabouts

SONGS = b"".join(b"%d" % (1990 + row) + b",%d.5" % row * 90 + b"\n" for row in range(30))


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def archive(content=SONGS, member="YearPredictionMSD.txt"):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as file:
        file.writestr(member, content)
    return packed.getvalue()


@pytest.fixture
def server(monkeypatch):
    """A server that gives its `answers` (status, body, promised length) in turn, repeating the last."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body, length = server.answers[min(len(server.asked), len(server.answers) - 1)]
            server.asked.append(self.path)
            self.send_response(status)
            if length:
                self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked = []
        for variable in ("ODDSMITH_UCI_URL", "ODDSMITH_ADBENCH_URL"):
            monkeypatch.setenv(variable, f"http://127.0.0.1:{server.server_port}")
        files = {"YearPredictionMSD.txt": sha256(SONGS)}
        monkeypatch.setitem(CATALOGUE, "yearp", replace(CATALOGUE["yearp"], files=files))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


GOOD = (200, archive(), len(archive()))
BAD = {
    "truncated": (200, archive()[:100], len(archive())),
    "truncated unannounced": (200, archive()[:100], None),
    "wrong data": (200, archive(SONGS[:-3]), None),
    "wrong member": (200, archive(member="other.txt"), None),
    "a web page": (200, b"<html>Sign in</html>", None),
    "busy": (503, b"", None),
    "missing": (404, b"", None),
}


def test_a_download_is_cached_and_a_spoilt_cache_is_replaced(server, tmp_path):
    server.answers = [GOOD]
    assert whereabouts("yearp") == "to download"
    assert read_table("yearp").X[:, 0].tolist() == [row + 0.5 for row in range(30)]
    read_table("yearp")
    assert server.asked == ["/203/yearpredictionmsd.zip"] and whereabouts("yearp") == "cached"
    next(tmp_path.rglob("*.zip")).write_bytes(b"spoilt")
    assert contents("yearp") == [SONGS] and len(server.asked) == 2


@pytest.mark.parametrize("cut", ["truncated", "truncated unannounced"])
def test_a_download_is_tried_again_and_shown(cut, server, monkeypatch, capsys):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    server.answers = [BAD["busy"], BAD[cut], GOOD]
    assert contents("yearp") == [SONGS]
    assert "Downloading yearpredictionmsd.zip" in capsys.readouterr().err


@pytest.mark.parametrize("fault", BAD)
def test_a_bad_download_leaves_nothing_and_says_what_to_put_where(fault, server, tmp_path):
    server.answers = [BAD[fault]]
    with pytest.raises(InputError, match=r"yearp: The download failed.*save it as .*msd\.zip.*MSD\.txt"):
        read_table("yearp")
    assert not list((tmp_path / "cache" / "downloads").iterdir())


@pytest.mark.parametrize(
    ("name", "content"),
    [("yearpredictionmsd.zip", archive()), ("yearp/YearPredictionMSD.txt", SONGS)],
    ids=["zip", "plain"],
)
def test_a_data_folder_needs_no_download(name, content, server, save, tmp_path):
    path = save(content, name)
    assert contents("yearp", tmp_path) == [SONGS] and not server.asked
    path.write_bytes(content[:-30])
    with pytest.raises(InputError, match=path.name):
        contents("yearp", tmp_path)
    assert path.exists()


@pytest.fixture
def npz(monkeypatch):
    """The bytes of both files of a small ADBench, of which one has a checksum."""
    packed = io.BytesIO()
    np.savez(packed, X=np.arange(40.0).reshape(20, 2), y=np.arange(20) < 3)
    monkeypatch.setattr(adbench, "ADBENCH", {"1_a": {"sha256": sha256(packed.getvalue())}, "2_b": {}})
    return packed.getvalue()


def test_adbench_is_downloaded_once(server, npz):
    server.answers = [(200, npz[:-1], None), (200, npz, None)]
    assert [path.read_bytes() for path in adbench_files()] == [npz, npz]
    adbench_files()
    assert server.asked == ["/1_a.npz", "/1_a.npz", "/2_b.npz"]


@pytest.mark.parametrize(
    ("good", "cause"), [(0, "1_a.npz failed .its checksum"), (1, "2_b.npz failed .it is no")]
)
def test_a_web_page_is_not_taken_for_an_adbench_file(good, cause, server, npz, tmp_path):
    server.answers = [(200, npz, None)] * good + [BAD["a web page"]]
    with pytest.raises(InputError, match=cause):
        adbench_files()
    assert len(list((tmp_path / "cache" / "downloads" / "adbench").iterdir())) == good


def test_adbench_from_a_folder(server, npz, save, tmp_path):
    with pytest.raises(InputError, match="none of ADBench's files"):
        adbench_files(tmp_path)
    path = save(npz, "adbench/1_a.npz")
    with pytest.warns(UserWarning, match="Left out: 2_b"):
        assert adbench_files(tmp_path) == [path]
    path.write_bytes(npz + b" ")
    with pytest.raises(InputError, match="checksum differs"):
        adbench_files(tmp_path)
    assert not server.asked


def test_the_checksums_are_those_of_the_published_files(reference_data):
    with pytest.warns(UserWarning, match="3_backdoor, 9_census, 13_fraud, 36_speech"):
        assert len(adbench_files(reference_data / "adbench")) == 43
