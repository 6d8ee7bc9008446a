"""The messages as an LSL string stream, for LabRecorder."""

import time

from monitor.contract.messages import Message
from monitor.inputs.liblsl import load_pylsl, open_outlet


class LslOutput:
    def __init__(self, station: str) -> None:
        self._pylsl = pylsl = load_pylsl()
        name = f"Affect Monitor {station}"
        info = pylsl.StreamInfo(name, "AffectMonitorEstimates", 1, 0.0, "string", name)
        self._outlet = open_outlet(info)

    def __call__(self, message: Message, payload: bytes) -> None:
        """Send a message. An estimate is stamped with the end of its window."""
        age_s = time.time() - message["unix"] if "unix" in message else 0.0
        self._outlet.push_sample([payload.decode()], self._pylsl.local_clock() - age_s)
