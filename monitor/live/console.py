"""Write to the terminal without waiting for it: it takes nothing while its text is selected."""

import io
import queue
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, suppress

MAX_WAITING = 1000  # pieces of text; later ones are dropped
LAST_WORDS_S = 0.5


class _Unhurried(io.TextIOBase):
    """A text stream that a thread of its own passes on."""

    def __init__(self, descriptor: int, encoding: str) -> None:
        self._descriptor = descriptor
        self._texts: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._run, args=(descriptor, encoding), daemon=True)
        self._thread.start()

    def fileno(self) -> int:
        return self._descriptor

    def write(self, text: str) -> int:
        if self._texts.qsize() < MAX_WAITING:
            self._texts.put(text)
        return len(text)

    def finish(self) -> None:
        self._texts.put(None)
        self._thread.join(LAST_WORDS_S)

    def _run(self, descriptor: int, encoding: str) -> None:
        # Not `sys.stderr`: a thread that holds its lock makes the interpreter abort at exit.
        with (
            suppress(OSError),
            open(descriptor, "w", encoding=encoding, errors="replace", closefd=False) as terminal,
        ):
            while (text := self._texts.get()) is not None:
                terminal.write(text)
                terminal.flush()


@contextmanager
def unhurried_stderr() -> Iterator[None]:
    """Within this, nothing that writes to `sys.stderr` can be held up by it."""
    stream = _Unhurried(sys.stderr.fileno(), sys.stderr.encoding)
    try:
        with redirect_stderr(stream):
            yield
    finally:
        stream.finish()
