"""Notice a child process that has frozen: it is pinged on its stdin, and must answer."""

import subprocess
import threading
import time
from contextlib import suppress

PING = b"\0\n"  # and the answer
PING_EVERY_S = 1.0
# In pings, and not in seconds, so that a pause of our own is not held against the child.
LATE_AFTER, FROZEN_AFTER, NEVER_STARTED_AFTER = 3, 8, 60


class Watchdog:
    """Kills a child that has stopped answering. Whoever reads its output calls `answered`."""

    def __init__(self, child: "subprocess.Popen[bytes]") -> None:
        self._child = child
        self._unanswered, self._started = 0, False
        self.killed = False
        threading.Thread(target=self._run, name="watchdog", daemon=True).start()

    @property
    def late(self) -> bool:
        return self._started and self._unanswered > LATE_AFTER and self._child.poll() is None

    def answered(self) -> None:
        self._unanswered, self._started = 0, True

    def kill(self) -> None:
        self.killed = True
        self._child.kill()

    def _run(self) -> None:
        assert self._child.stdin
        with suppress(OSError, ValueError):  # it has ended, or is being ended
            while self._unanswered < (FROZEN_AFTER if self._started else NEVER_STARTED_AFTER):
                self._unanswered += 1
                self._child.stdin.write(PING)
                self._child.stdin.flush()
                time.sleep(PING_EVERY_S)
            self.kill()
