import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest


@pytest.fixture
def bluez(monkeypatch):
    if sys.platform != "linux" or not shutil.which("dbus-daemon"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Linux with dbus-daemon")
    from tests.bridges.bluez import BlueZ

    # Not `tmp_path`: a socket's path must be short.
    with tempfile.TemporaryDirectory() as folder:
        imitation = BlueZ(Path(folder))
        monkeypatch.setenv("DBUS_SYSTEM_BUS_ADDRESS", imitation.address)
        yield imitation
        imitation.close()


@pytest.fixture(scope="session")
def real_bvp_packets(data):
    lines = (data / "devices/e4_ble/bvp_packets.hex").read_text().split()
    return [bytes.fromhex(line) for line in lines]
