"""LSL between two computers: network namespaces joined by one cable, and to nothing else."""

import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest

HERE, THERE = "192.0.2.1", "192.0.2.2"
STOCK = "import pylsl, sys; pylsl.set_config_content('[log]\\nlevel = -3\\n')\n"
# For each line that it reads, it opens that many outlets afresh.
STOCK_SENDER = """
for line in sys.stdin:
    outlets = None
    infos = (pylsl.StreamInfo(f"s{i}", "GSR", 1, 4, source_id=f"s{i}") for i in range(int(line)))
    outlets = [pylsl.StreamOutlet(info) for info in infos]
    print(flush=True)
"""
FINDER = """
import sys
from monitor.config.study import Study
from monitor.inputs.liblsl import load_pylsl
from monitor.inputs.lsl.watcher import discover
load_pylsl(lan=sys.argv[1] == "lan", peers=sys.argv[2:])
for line in sys.stdin:
    found = discover(Study(hosts=sys.argv[2:]), lan=sys.argv[1] == "lan")
    print([stream.refusal and stream.refusal.remedy for stream in found], flush=True)
"""
OUR_SENDER = """
import sys
from monitor.contract.streams import StreamInfo
from monitor.inputs.sinks import LslSink
sink = LslSink(lan=sys.argv[1] == "lan")
for i in range(6):
    sink.open(StreamInfo(i, f"s{i}", "GSR", ("eda_us",), ("",), 4))
print(flush=True)
sys.stdin.read()
"""
# Asks as liblsl 1.16 does, through the network card, and then tries the data ports too.
CALLER = """
import json, socket, sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
own, other = sys.argv[1:]
udp, answers = socket.socket(type=socket.SOCK_DGRAM), set()
udp.bind(("", 0))
udp.settimeout(1)
udp.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_IF, socket.inet_aton(own))
question = f"LSL:shortinfo\\r\\ntype='GSR'\\r\\n{udp.getsockname()[1]} 1\\r\\n".encode()
ports = range(16571, 16590)
for to in [("224.0.0.1", 16571), *((other, port) for port in ports if own != other)]:
    udp.sendto(question, to)
with suppress(TimeoutError):
    while True:
        answers.add(udp.recv(65536))
def gives_header(port):
    with suppress(OSError), socket.create_connection((other, port), 1) as tcp:
        tcp.sendall(b"LSL:fullinfo\\r\\n")
        return bool(tcp.recv(100))
    return False
print(json.dumps([len(answers), sum(ThreadPoolExecutor(20).map(gives_header, ports))]))
"""
CABLE_WATCHER = """
import socket, sys
from contextlib import suppress
cable, packets = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, socket.htons(3)), []
cable.bind(("cable", 0))
cable.setblocking(False)
print(flush=True)
input()
with suppress(BlockingIOError):
    while True:
        packets.append(cable.recv(65536))
print(sum(p[12:14] != b"\\x86\\xdd" or p[20] in (6, 17) for p in packets))  # but IPv6's greetings
"""


class Host:
    def __init__(self, stack, name):
        self._stack = stack
        command = ["unshare", "--net", "--uts", "sh", "-c", f"hostname {name} && echo && cat"]
        holder = stack.enter_context(running(command))
        assert holder.stdout.readline() == "\n"
        self.pid = holder.pid
        self.enter = ["nsenter", "--target", str(self.pid), "--net", "--uts"]

    def ip(self, *commands):
        subprocess.run(
            [*self.enter, "ip", "-b", "-"], input="\n".join(commands).encode(), check=True
        )

    def start(self, script, *args):
        command = [*self.enter, sys.executable, "-c", script, *args]
        return self._stack.enter_context(running(command))


@contextmanager
def running(command):
    env = {name: value for name, value in os.environ.items() if "LSL" not in name}
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=env) as process:
        try:
            yield process
        finally:
            process.kill()


def ask(process, line=""):
    print(line, file=process.stdin, flush=True)
    return process.stdout.readline().strip()


@pytest.fixture
def hosts():
    able = shutil.which("ip") and not subprocess.run(["unshare", "--net", "true"]).returncode
    if not able and not os.environ.get("CI"):
        pytest.skip("this test needs iproute2, and the right to make network namespaces")
    with ExitStack() as stack:
        here, there = Host(stack, socket.gethostname()), Host(stack, "localhost")
        here.ip(f"link add cable type veth peer name cable netns {there.pid}")
        for host, own, other in ((here, HERE, THERE), (there, THERE, HERE)):
            up = ("link set lo up", "link set cable up")
            host.ip(*up, f"address add {own}/24 dev cable", f"route add default via {other}")
        yield here, there


def test_all_of_a_stock_senders_outlets_are_found_also_after_restarts(hosts):
    here, _ = hosts
    sender, finder = here.start(STOCK + STOCK_SENDER), here.start(FINDER, "machine")
    for count in (24, 7):
        ask(sender, count)
        # On a busy machine a search may drop some of so many answers.
        assert any(ask(finder) == str([None] * count) for _ in range(3))


def test_sending_and_searching_put_nothing_on_the_network(hosts):
    here, there = hosts
    watcher = there.start(CABLE_WATCHER)
    watcher.stdout.readline()
    sender, finder = here.start(OUR_SENDER, "machine"), here.start(FINDER, "machine")
    sender.stdout.readline()
    assert ask(finder) == str([None] * 6)
    assert ask(watcher) == "0"


@pytest.mark.parametrize(("scope", "from_there"), [("machine", [0, 0]), ("lan", [6, 6])])
def test_our_streams_serve_this_machine_and_another_only_with_lan(hosts, scope, from_there):
    here, there = hosts
    here.start(OUR_SENDER, scope).stdout.readline()
    callers = here.start(CALLER, HERE, HERE), there.start(CALLER, THERE, HERE)
    assert [json.load(caller.stdout) for caller in callers] == [[6, 6], from_there]


def test_a_phone_that_calls_itself_localhost_is_advised_and_taken_by_its_address(hosts):
    here, there = hosts
    ask(there.start(STOCK + STOCK_SENDER), 1)
    doctor, run = here.start(FINDER, "lan"), here.start(FINDER, "machine", THERE)
    assert ask(doctor) == str([f"To take it, add --host {THERE}."])
    assert ask(run) == "[None]"
