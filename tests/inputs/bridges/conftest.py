import tempfile
from pathlib import Path

import pytest

from tests.running import program


@pytest.fixture
def bluez(monkeypatch):
    pytest.importorskip("dbus_fast", reason="bleak uses D-Bus on Linux only")
    program("dbus-daemon")
    from tests.inputs.bridges.bluez import BlueZ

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
