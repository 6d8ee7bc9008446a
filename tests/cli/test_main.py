"""What the command does about the computer that it finds itself on."""

import os
import sys

import pytest

from monitor.cli import main
from monitor.errors import MonitorError
from monitor.inputs import liblsl


def test_redirected_output_is_utf_8_whatever_the_code_page(cli):
    done = cli("models", "--features", env=os.environ | {"PYTHONIOENCODING": "cp932"})
    assert done.returncode == 0 and "µS" in done.stdout


def test_a_library_that_windows_cannot_load_asks_for_visual_cpp(tmp_path, cli):
    failure = "ImportError('DLL load failed while importing state', name='onnxruntime')"
    (tmp_path / "onnxruntime.py").write_text(f"raise {failure}")
    options = ("--no-browser", "--port", 0, "--broker-port", 0, "--duration", 5)
    done = cli("demo", *options, env=os.environ | {"PYTHONPATH": str(tmp_path)})
    assert done.returncode == 1 and "cannot load onnxruntime" in done.stderr
    assert "Visual C++" in done.stderr


def test_so_does_liblsl(tmp_path, monkeypatch):
    (tmp_path / "pylsl.py").write_text("raise RuntimeError('found but could not be loaded')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "pylsl", raising=False)
    monkeypatch.setattr(liblsl, "_pylsl", None)
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(MonitorError, match="Visual C"):
        liblsl.load_pylsl()


def test_an_extra_is_added_with_uv_where_uv_installed_us_and_others_stay(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    assert " -m pip install " in main._install_command("train")
    receipt = '[tool]\nrequirements = [{ name = "affect-monitor", extras = ["stats"] }]'
    (tmp_path / "uv-receipt.toml").write_text(receipt)
    command = main._install_command("train")
    assert command.startswith("uv tool install") and command.endswith('".[stats,train]"')
