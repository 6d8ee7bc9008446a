"""`bridge gazepoint`: gaze, pupil and biometrics from Gazepoint Control's Open Gaze API."""

from collections.abc import Callable

from monitor.inputs.bridges import tcp
from monitor.inputs.bridges.gazepoint.decoder import (
    BIOMETRIC_GROUPS,
    EYE_GROUPS,
    GazepointDecoder,
    switch_on,
)
from monitor.inputs.bridges.link import LinkError
from monitor.inputs.bridges.outlets import Outlets, StreamBlock

PROGRAM = "Gazepoint Control"
PORT = 4242
MAX_LINES_BEFORE_DATA = 1000  # far more than the acknowledgements of our switches


class GazepointBridge:
    def __init__(self, host: str, port: int | None, biometrics: bool, outlets: Outlets) -> None:
        self._host, self._port, self._biometrics = host, port or PORT, biometrics
        self._outlets = outlets

    async def stream(self, connected: Callable[[str], None]) -> None:
        async with tcp.connect(PROGRAM, self._host, self._port) as link:
            # DATA goes last, so that the first record already has every field.
            for group in (*EYE_GROUPS, *(BIOMETRIC_GROUPS if self._biometrics else ()), "DATA"):
                link.send(switch_on(group))
            decoder = GazepointDecoder(self._biometrics)
            self._outlets.announce(f"{self._host}:{self._port}")
            batches: list[StreamBlock] = []
            lines_read = 0
            while not batches:
                lines, arrival = await link.receive()
                batches = decoder.feed(lines, arrival)
                lines_read += len(lines)
                if not batches and lines_read > MAX_LINES_BEFORE_DATA:
                    raise LinkError(
                        f"No timed record comes from {link.name}. "
                        "Check that the port is not another program's."
                    )
            connected(link.name)
            while True:
                self._outlets.send(batches)
                batches = decoder.feed(*await link.receive())
