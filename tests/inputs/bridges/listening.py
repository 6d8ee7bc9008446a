"""A command running in the background, and what it sends down its pipe or over LSL."""

import subprocess
import threading
from collections import defaultdict

import numpy as np

from monitor.contract.streams import StreamInfo
from monitor.inputs.liblsl import load_pylsl
from monitor.xdf.decoder import XdfDecoder
from tests.platforms import INTERRUPTIBLE, interrupt
from tests.running import MONITOR, PATIENCE_S, wait_for


class Collector:
    """A sink that keeps everything, by stream name."""

    def __init__(self):
        self.infos, self.chunks = {}, defaultdict(list)

    def open(self, info):
        self.infos[info.id] = info

    def push(self, samples):
        self.chunks[self.infos[samples.stream].name].append(samples)

    def info(self, name):
        (info,) = (info for info in self.infos.values() if info.name == name)
        return info

    def stamps(self, name):
        return np.concatenate([[], *(chunk.stamps for chunk in self.chunks[name])])

    def values(self, name):
        return np.concatenate([chunk.values for chunk in self.chunks[name]])


class Running(Collector):
    """`affect-monitor ARGS...`; the XDF on its stdout is collected, and its stderr is `said`."""

    def __init__(self, *args):
        super().__init__()
        self.said = ""
        command = [*MONITOR, *map(str, args)]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.process = subprocess.Popen(command, **pipes, **INTERRUPTIBLE)
        self._readers = [threading.Thread(target=read) for read in (self._data, self._words)]
        for reader in self._readers:
            reader.start()

    def _data(self):
        decoder = XdfDecoder()
        while data := self.process.stdout.read1():
            for item in decoder.feed(data):
                (self.open if isinstance(item, StreamInfo) else self.push)(item)

    def _words(self):
        for line in self.process.stderr:
            self.said += line.decode()

    def ended(self):
        status = self.process.wait(PATIENCE_S)
        for reader in self._readers:
            reader.join()
        assert "Traceback" not in self.said, self.said
        return status

    def interrupt(self):
        interrupt(self.process)
        return self.ended()

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        if kind:
            print(self.said)
        self.process.kill()
        self.ended()
        self.process.__exit__(None, None, None)


def find_inlet(name, source_id_part):
    pylsl = load_pylsl()
    query = f"name = '{name}' and contains(source_id, '{source_id_part}')"
    found = wait_for(lambda: pylsl.resolve_bypred(query, timeout=2))
    inlet = pylsl.StreamInlet(found[0])
    inlet.info(PATIENCE_S)
    return inlet


def open_inlet(name, source_id_part):
    inlet = find_inlet(name, source_id_part)
    inlet.open_stream(PATIENCE_S)
    return inlet


def pull(inlet, count):
    """(values, stamps) of the next `count` samples."""
    values, stamps = zip(*(inlet.pull_sample(PATIENCE_S) for _ in range(count)), strict=True)
    return np.array(values), np.array(stamps)
