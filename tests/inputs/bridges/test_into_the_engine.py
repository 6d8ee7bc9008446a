"""What the bridges send, taken all the way to estimates."""

import io
import struct
import zipfile

import numpy as np
import pytest

from monitor.config.study import Study
from monitor.contract.streams import Recording, Samples, Track
from monitor.inputs.bridges.e4.decoder import E4Decoder
from monitor.inputs.bridges.heart_rate.decoder import HeartRateDecoder
from monitor.inputs.bridges.outlets import Outlets
from monitor.replays.opening import open_visit
from monitor.replays.replay import Replay
from monitor.xdf.reader import XdfFile
from tests.inputs.bridges.e4_encoding import encode, resting_wrist
from tests.inputs.bridges.listening import Collector, Running
from tests.inputs.bridges.servers import GazepointServer
from tests.running import wait_for


def as_recording(batches):
    sink = Collector()
    Outlets(sink).send(batches)

    def track(info):
        whole = Samples(info.id, sink.stamps(info.name), sink.values(info.name))
        return Track(info, len(whole.stamps), *whole.stamps[[0, -1]], lambda: iter([whole]))

    return Recording("bridged", [track(info) for info in sink.infos.values()])


def through_bluetooth(export):
    """An E4 export as packets that come up to 40 ms late, decoded as the bridge does."""
    with zipfile.ZipFile(export) as archive:
        files = {name.rpartition("/")[2]: archive.read(name) for name in archive.namelist()}
    names = ("BVP", "EDA", "TEMP", "ACC")
    packets = encode(
        *(np.loadtxt(io.BytesIO(files[f"{n}.csv"]), delimiter=",", skiprows=2) for n in names)
    )
    delays = np.random.default_rng(0).uniform(0, 0.04, len(packets))
    decoder = E4Decoder()
    return as_recording(
        batch
        for (at, characteristic, packet), delay in zip(packets, delays, strict=True)
        for batch in decoder.feed(characteristic, packet, at + delay)
    )


def stress(replay):
    return {m["t"]: m for m in replay.messages() if m["kind"] == "stress" and m["state"] == "ok"}


def agreement(export, **options):
    """The correlation of p_stress by both ways, and the share of windows still answered."""
    from_csv = stress(Replay(open_visit([export], Study()), **options))
    bridged = stress(Replay(open_visit(through_bluetooth(export), Study()), **options))
    both = [(m["p_stress"], bridged[t]["p_stress"]) for t, m in from_csv.items() if t in bridged]
    return np.corrcoef(np.transpose(both))[0, 1], len(both) / len(from_csv)


@pytest.mark.parametrize("name", ["physionet-S05", "stress-predict-S02"])
def test_stress_through_bluetooth_follows_stress_from_the_csv_files(data, name):
    r, answered = agreement(data / f"wrist/one-person/{name}.zip")
    assert r >= 0.9
    assert answered >= 0.9


def test_a_strap_alone_gives_stress_from_a_bundle_with_scores_of_its_own():
    ticks = np.rint(850 + 40 * np.sin(np.arange(400) * 1.3)).astype(int)
    seconds = np.ceil(ticks.cumsum() / 1024)
    decoder, batches = HeartRateDecoder(), []
    for second in range(1, 300):
        new = ticks[seconds == second]
        batches += decoder.feed(struct.pack(f"<BB{len(new)}H", 0x10, 72, *new), second)
    replay = Replay(open_visit(as_recording(batches), Study()))
    last = stress(replay)[290]
    (card,) = (model.card for model in replay.visit.models if model.card.name == last["model"])
    assert last["inputs"] == ["pulse"]
    assert card.scores


def test_run_records_its_bridges_by_lsl_and_by_pipe_and_stops_the_band(bluez, cli, tmp_path):
    from tests.inputs.bridges.bluez import band

    bluez.devices.append(e4 := band(resting_wrist(300)))
    study = tmp_path / "study.toml"

    def recorded():
        files = [XdfFile(path) for path in tmp_path.rglob("*.xdf") if path.stat().st_size]
        return {info.name for xdf in files for info in xdf.streams if xdf.count(info.id)}

    with GazepointServer() as server:
        study.write_text(
            f'[[bridges]]\nkind = "e4"\naddress = "{e4.address}"\nlsl = true\n'
            f'[[bridges]]\nkind = "gazepoint"\nport = {server.port}\n'
        )
        options = "--data-dir", tmp_path, "--port", 0, "--broker-port", 0, "--no-browser"
        with Running("run", "--study", study, *options) as run:
            wait_for(lambda: {"E4 BVP", "E4 EDA", "E4 Motion", "Gazepoint"} <= recorded())
            assert run.interrupt() == 0
    wait_for(lambda: e4.written[-1] == b"\x0a")
    assert "Connected to the E4 band" in run.said
    assert cli("verify", next(tmp_path.rglob("*.xdf"))).returncode == 0
