import json
import shutil
import socket
from types import SimpleNamespace

import numpy as np
import pytest

from monitor.config.study import Study
from monitor.contract.streams import Samples, StreamInfo
from monitor.inputs.events import Arrived
from monitor.inputs.lsl.watcher import refusal
from monitor.live.doctor.probe import Probe, ProbedStream
from monitor.live.doctor.sensors import judge
from monitor.live.doctor.station import check_station
from monitor.store.bundles import SHIPPED
from tests.inputs.bridges.servers import E4Server

NOW_S = 5000.0


def heard(name="pulse", label="bvp", declared_hz=64, shift_s=0.0, values=np.sin, keep=range(16)):
    """Four seconds at 64 Hz, in chunks of a quarter of a second that arrive at once."""
    info = StreamInfo(1, name, "", (label,), ("",), declared_hz)
    pieces = np.split(NOW_S + np.arange(256) / 64, 16)
    chunks = [Arrived(Samples(1, t + shift_s, values(t)[:, None]), t[-1]) for t in pieces]
    return ProbedStream(info, 0.0, [chunks[n] for n in keep])


def said(*streams, **settings):
    findings = list(judge(Probe(list(streams), [], {}), Study(**settings)))
    assert all(finding.remedy for finding in findings if finding.level in ("warning", "fault"))
    return "\n".join(" ".join(finding) for finding in findings)


def test_a_sound_stream_draws_no_complaint():
    text = said(heard())
    assert 'ok streams "pulse" gives bvp at 64 Hz' in text
    assert "warning" not in text
    assert "fault" not in text


@pytest.mark.parametrize(
    ("streams", "expected"),
    [
        ([], "fault streams No sensor is sending"),
        ([heard(label="interval_s", keep=[])], "fault streams No sensor is sending"),
        ([heard(keep=[])], 'fault streams "pulse" is listed, but sends nothing'),
        ([heard(), heard("other")], 'fault streams Both "pulse" and "other" fit the role bvp'),
        ([heard(declared_hz=128)], "declares 128 Hz but sends 64 Hz"),
        ([heard(keep=np.r_[:4, 8:16])], "lost 1.0 s"),
        ([heard(shift_s=-2)], "arrives 2.0 s after its stamps"),
        ([heard(shift_s=-4000)], "fit no known clock"),
        ([heard(values=np.zeros_like)], "never changes"),
        ([heard(values=lambda t: t * np.nan)], "Only 0% of the bvp samples"),
        ([heard(label="eda_us", values=np.zeros_like)], "off the skin"),
        ([heard(label="volts")], "recorded, but not used"),
    ],
)
def test_what_is_wrong_with_a_stream_is_named_with_a_remedy(streams, expected):
    assert expected in said(*streams)


def test_a_stream_that_the_study_names_must_be_there():
    assert "fault streams No stream is the one named under [streams.eda]" in said(
        heard(), streams={"eda": {"name": "shimmer"}}
    )


def test_another_computer_s_stream_is_listed_with_the_way_to_take_it():
    info = StreamInfo(1, "gsr", "GSR", ("",), ("",), host="next-desk")
    [note, *_] = judge(Probe([], [(info, refusal(info, Study()))], {}), Study())
    assert note.remedy == "To take it, add --host next-desk."


def faults(tmp_path, **settings):
    ports = {"mqtt": {"embedded_port": 0}, "server": {"port": 0}}
    findings = check_station(Study(**{"data_dir": tmp_path, **ports, **settings}))
    return {f.topic: f"{f.text} {f.remedy}" for f in findings if f.level == "fault"}


def test_a_busy_port_a_dead_broker_and_a_full_disk_are_faults(tmp_path, free_port, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**7))
    with socket.create_server(("127.0.0.1", 0)) as busy:
        broker = {"url": f"mqtt://127.0.0.1:{free_port()}"}
        found = faults(tmp_path, server={"port": busy.getsockname()[1]}, mqtt=broker)
    assert found.keys() == {"dashboard", "broker", "disk"}
    assert "Start the broker" in found["broker"]


def test_a_full_stop_in_a_path_does_not_cut_a_fault_in_two(tmp_path):
    (file := tmp_path / "St. 2").touch()
    study = Study(data_dir=file, mqtt={"embedded_port": 0}, server={"port": 0})
    [disk] = [finding for finding in check_station(study) if finding.topic == "disk"]
    assert str(file) in disk.text
    assert disk.remedy == "Choose another folder with --data-dir."


def test_a_damaged_model_and_a_data_folder_that_is_a_file_are_faults(tmp_path):
    shutil.copytree(SHIPPED / "perceived", tmp_path / "own")
    (tmp_path / "own/model.onnx").write_bytes(b"cut")
    found = faults(tmp_path, models=[tmp_path / "own"], data_dir=tmp_path / "own/card.json")
    assert "checksum" in found["models"]
    assert "Nothing can be written" in found["disk"]


def test_doctor_tries_the_study_s_bridges_and_leaves_nothing_behind(cli, tmp_path, free_port):
    study = tmp_path / "study.toml"
    with E4Server() as server:
        study.write_text(
            f'[[bridges]]\nkind = "e4-server"\nport = {server.port}\n'
            f'[[bridges]]\nkind = "gazepoint"\nport = {free_port()}\n'
        )
        done = cli("doctor", "--study", study, "--data-dir", tmp_path / "data", "--json")
    report = json.loads(done.stdout)
    bridges = [finding for finding in report["findings"] if finding["topic"] == "bridges"]
    assert (done.returncode, report["ready"]) == (1, False)
    assert [finding["level"] for finding in bridges] == ["ok", "fault"]
    assert "Cannot reach Gazepoint Control" in bridges[1]["text"]
    assert '"E4 BVP" gives bvp at 64 Hz.' in [finding["text"] for finding in report["findings"]]
    assert list(tmp_path.iterdir()) == [study]
