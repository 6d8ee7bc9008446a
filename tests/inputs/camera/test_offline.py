"""Guards every upgrade of mediapipe and onnxruntime: both have releases that send telemetry."""

import ipaddress
import os
import re
import shutil
import subprocess
import sys

import pytest

import monitor

ADDRESS = re.compile(r'sin6?_port=htons\((\d+)\).*?(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"')
DNS_PORT = 53
MULTICAST_OPTION = re.compile(r"IP_MULTICAST_(IF|TTL), ([^,]+),")
LOOPBACK_WITH_NO_HOPS = {("IF", "[16777343]"), ("TTL", r'"\0"')}  # 127.0.0.1, as strace shows it


def test_a_live_run_with_the_camera_contacts_only_this_machine(
    data, landmarker, tmp_path, free_port
):
    if not shutil.which("strace") and not os.environ.get("CI"):
        pytest.skip("this test needs strace")
    broker_port, log = free_port(), tmp_path / "calls.log"
    (tmp_path / "study.toml").write_text(
        f"camera.landmarker = '{landmarker}'\nmqtt.embedded_port = {broker_port}"
    )
    # System calls show what native code tries, in every thread and child.
    trace = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-s",
        "200",
        "-e",
        "trace=connect,sendto,sendmsg,sendmmsg,setsockopt,execve",
        "-o",
        log,
    ]
    run = [
        sys.executable,
        "-m",
        "monitor",
        "run",
        "--no-browser",
        "--duration",
        "8",
        "--port",
        free_port(),
    ]
    options = ["--study", tmp_path / "study.toml", "--data-dir", tmp_path]
    options += ["--camera", data / "face/intel/smiling_man.mp4"]
    # The product must switch telemetry off by itself.
    env = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    done = subprocess.run(
        list(map(str, trace + run + options)), env=env, capture_output=True, text=True, timeout=180
    )
    assert done.returncode == 0, done.stderr

    calls = log.read_text()
    contacted = {(int(port), address) for port, address in ADDRESS.findall(calls)}
    assert "monitor.inputs.camera.worker" in calls
    assert (broker_port, "127.0.0.1") in contacted
    # LSL's search goes to a group, but on the loopback device alone.
    assert set(MULTICAST_OPTION.findall(calls)) == LOOPBACK_WITH_NO_HOPS
    contacted -= {(port, "224.0.0.1") for port in range(16571, 16636)}
    assert all(ipaddress.ip_address(address).is_loopback for _, address in contacted), contacted
    assert DNS_PORT not in {port for port, _ in contacted}

    # The face was really read, and its replay needs no video.
    (recording,) = tmp_path.glob("recordings/*/*")
    assert "happy" in {message.get("label") for message in monitor.replay(recording)}
