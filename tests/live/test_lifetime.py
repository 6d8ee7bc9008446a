"""A short day on any platform. CI also runs this file with Windows' Python, under Wine."""

from tests.platforms import close_terminal
from tests.running import Monitor, wait_for


def test_a_visit_ended_by_closing_the_window_is_verified_exported_and_forgotten(tmp_path, cli):
    home = tmp_path / "Größe 研究"
    tables = home / "exports" / "tables"
    with Monitor("demo", home, "--participant", "p1") as demo:
        wait_for(lambda: all(demo.of(kind, state="ok") for kind in ("stress", "felt", "perceived")))
        wait_for(lambda: "affect_broker_connected 1" in demo.get("/metrics"))
        close_terminal(demo.process)
        demo.wait()
    verified = cli("verify", demo.recording)
    assert verified.returncode == 0 and "good order" not in verified.stderr
    assert cli("export", demo.recording, "--out", tables).returncode == 0
    assert "p1" in (tables / "windows.csv").read_text("utf-8")
    assert cli("participant", "forget", "p1", "--yes", "--data-dir", home).returncode == 0
    assert not [*home.rglob("*.xdf"), *home.rglob("windows.csv")]
