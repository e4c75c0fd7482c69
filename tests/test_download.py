"""Downloads, from a server on this machine."""

import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from conftest import write_folder

from islands import DataError, load_dataset
from islands.data.download import SOURCES, Part, Source, content_hash, download


@pytest.fixture
def refusals():
    """The status and the Retry-After of the server's next answers."""
    return []


@pytest.fixture
def waits(monkeypatch):
    """The seconds that urllib3 would have slept."""
    slept = []
    monkeypatch.setattr("urllib3.util.retry.time", SimpleNamespace(sleep=slept.append, time=lambda: 0))
    return slept


@pytest.fixture
def served(tmp_path, monkeypatch, refusals):
    """A source in two parts; what the server sends for each path; and the paths asked for."""
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    original = write_folder(tmp_path / "original" / "toy", {"a": list("xxy"), "b": list("xyy")})
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as zipped:
        for path in [*original.glob("groundTruth/*"), *original.glob("splits/*")]:
            zipped.write(path, f"repo-123/data/toy/{path.relative_to(original)}")
        zipped.writestr("repo-123/data/toy/../../../../escaped.txt", "no")
        zipped.writestr("repo-123/train.py", "no")
    bodies, asked, promised = (
        {"/a.zip": archive.getvalue(), "/mapping.txt": (original / "mapping.txt").read_bytes()},
        [],
        {},
    )

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            if refusals:
                status, wait = refusals.pop(0)
                self.send_response(status)
                if wait:
                    self.send_header("Retry-After", wait)
                self.end_headers()
                return
            self.send_response(200 if self.path in bodies else 404)
            self.send_header("Content-Length", str(promised.get(self.path, len(bodies.get(self.path, b"")))))
            self.end_headers()
            self.wfile.write(bodies.get(self.path, b""))

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        parts = [Part(f"{url}/a.zip", ".", "data/toy"), Part(f"{url}/mapping.txt", "mapping.txt")]
        yield Source("toy", "Free for toys.", parts, content_hash(original)), bodies, asked, promised
        server.shutdown()


def test_a_download_shows_its_licence_and_happens_once(tmp_path, served, capsys):
    source, _, asked, _ = served
    for _ in range(2):
        download(tmp_path / "data", [source])
        assert "Free for toys." in capsys.readouterr().out
    assert load_dataset(tmp_path / "data/toy").videos["b"].labels.tolist() == list("xyy")
    assert asked == ["/a.zip", "/mapping.txt"] and [path.name for path in (tmp_path / "data").iterdir()] == ["toy"]
    assert not [*tmp_path.rglob("escaped.txt"), *tmp_path.rglob("train.py")]


@pytest.mark.parametrize(
    ("fault", "message", "fetched_again"),
    [("changed", "expected hash", 2), ("not a zip", "discarded", 2), ("absent", "404", 1), ("broken off", "failed", 1)],
)
def test_a_failed_download_leaves_no_data_set_and_can_be_repeated(tmp_path, served, fault, message, fetched_again):
    source, bodies, asked, promised = served
    good = dict(bodies)
    if fault == "absent":
        del bodies["/mapping.txt"]
    bodies |= {"changed": {"/mapping.txt": b"0 y\n1 x\n"}, "not a zip": {"/a.zip": b"<html>"}}.get(fault, {})
    promised |= {"/mapping.txt": 999} if fault == "broken off" else {}
    with pytest.raises(DataError, match=message):
        download(tmp_path / "data", [source])
    assert not (tmp_path / "data/toy").exists()
    bodies |= good
    promised.clear()
    asked.clear()
    download(tmp_path / "data", [source])
    assert len(load_dataset(tmp_path / "data/toy")) == 2 and len(asked) == fetched_again


def test_a_download_waits_as_long_as_the_server_asks(tmp_path, served, refusals, waits, capsys):
    refusals += [(429, "7"), (403, "9"), (503, "Thu, 01 Jan 1970 00:00:30 GMT"), (429, None)]
    download(tmp_path / "data", [served[0]])
    assert waits == [7, 9, 30, 60] and "a wait of 7 s" in capsys.readouterr().out
    assert len(load_dataset(tmp_path / "data/toy")) == 2


def test_a_server_that_keeps_refusing_does_not_stop_the_next_set(tmp_path, served, refusals, waits):
    refusals += [(429, "1")] * 5
    with pytest.raises(DataError, match=r"^first did not arrive.*429.*\nRun the same command"):
        download(tmp_path / "data", [served[0]._replace(name="first"), served[0]])
    assert waits == [1] * 4 and len(load_dataset(tmp_path / "data/toy")) == 2


def test_a_host_that_wants_an_hour_is_left_alone(tmp_path, served, refusals, waits):
    source, _, asked, _ = served
    refusals += [(429, "3600")]
    with pytest.raises(DataError, match=r"first did not.*60 minutes.*\ntoy did not.*not asked for"):
        download(tmp_path / "data", [source._replace(name="first"), source])
    assert len(asked) == 1 and not waits


def test_the_sets_with_few_files_come_first():
    requests = [len(source.parts) for source in SOURCES]
    assert requests == sorted(requests)
