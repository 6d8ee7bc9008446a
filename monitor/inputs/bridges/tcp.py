"""A connection to a vendor's server that speaks in lines of text."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from monitor.inputs.bridges.link import LinkError
from monitor.inputs.liblsl import load_pylsl

CONNECT_S = 5.0
SILENCE_S = 10.0
MAX_LINE_BYTES = 65_536  # a full Gazepoint record has about 1,000
READ_BYTES = 1 << 20


def number(text: str) -> float:
    """Read a number as the server's locale writes it. Raises ValueError."""
    return float(text.replace(",", "."))


class LineLink:
    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, name: str
    ) -> None:
        self._reader, self._writer, self.name = reader, writer, name
        self._clock = load_pylsl().local_clock
        self._unfinished = b""

    def send(self, line: str) -> None:
        self._writer.write(line.encode() + b"\r\n")

    async def receive(self) -> tuple[list[str], float]:
        """The lines that the next read completes, and their arrival time on the LSL clock."""
        try:
            async with asyncio.timeout(SILENCE_S):
                data = await self._reader.read(READ_BYTES)
        except TimeoutError:
            raise LinkError(f"Nothing has come from {self.name} for {SILENCE_S:.0f} s.") from None
        except OSError:
            data = b""
        arrival = self._clock()
        if not data:
            raise LinkError(f"The connection to {self.name} closed.")
        whole, _, self._unfinished = (self._unfinished + data).rpartition(b"\n")
        if len(self._unfinished) > MAX_LINE_BYTES:
            raise LinkError(
                f"A line from {self.name} is longer than {MAX_LINE_BYTES} bytes. "
                "Check that the port is not another program's."
            )
        return whole.decode(errors="replace").splitlines(), arrival


@asynccontextmanager
async def connect(program: str, host: str, port: int) -> AsyncIterator[LineLink]:
    name = f"{program} at {host}:{port}"
    try:
        async with asyncio.timeout(CONNECT_S):
            reader, writer = await asyncio.open_connection(host, port)
    except (OSError, UnicodeError) as error:
        cause = (
            "the connection was refused"
            if isinstance(error, ConnectionRefusedError)
            else str(error)
        )
        raise LinkError(
            f"Cannot reach {name} ({cause or 'no answer'}). Start it, or correct the host and port."
        ) from None
    try:
        yield LineLink(reader, writer, name)
    finally:
        writer.close()
