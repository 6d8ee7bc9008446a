import functools
import http.server
import threading

import pytest

from monitor.config.study import Study
from monitor.inputs.camera.download import (
    FILE_NAME,
    VARIABLE,
    LandmarkerMissing,
    fetch,
    landmarker_file,
)


@pytest.fixture
def served(landmarker):
    """The address of a local server for the folder that holds the landmarker."""
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=landmarker.parent)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_the_landmarker_is_fetched_once(served, landmarker, tmp_path):
    fetched = fetch(f"{served}/{FILE_NAME}", tmp_path)
    assert fetched.read_bytes() == landmarker.read_bytes()
    assert fetch(f"{served}/gone", tmp_path) == fetched


def test_a_damaged_copy_is_fetched_again(served, landmarker, tmp_path):
    (tmp_path / FILE_NAME).write_bytes(b"half")
    assert fetch(f"{served}/{FILE_NAME}", tmp_path).read_bytes() == landmarker.read_bytes()


@pytest.mark.parametrize(
    ("name", "problem"), [("README.md", "wrong checksum"), ("gone", "could not be fetched")]
)
def test_a_failed_download_leaves_nothing_and_says_what_to_do(served, tmp_path, name, problem):
    with pytest.raises(LandmarkerMissing, match=f"(?s){problem}.*{VARIABLE}"):
        fetch(f"{served}/{name}", tmp_path)
    assert not list(tmp_path.iterdir())


def test_the_variable_names_a_file_of_ones_own(landmarker, monkeypatch, tmp_path):
    monkeypatch.setenv(VARIABLE, str(landmarker))
    assert landmarker_file(Study()) == landmarker
    monkeypatch.setenv(VARIABLE, str(tmp_path / "typo.task"))
    with pytest.raises(LandmarkerMissing, match=r"typo\.task does not exist"):
        landmarker_file(Study())
    (tmp_path / "typo.task").write_bytes(landmarker.read_bytes()[:1000])
    with pytest.raises(LandmarkerMissing, match="is damaged"):
        landmarker_file(Study())
