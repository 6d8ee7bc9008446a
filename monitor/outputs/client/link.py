"""What the two ways to a monitor, its web server and its broker, have in common."""

from typing import Protocol

RETRY_S = 0.25
ANSWER_S = 5.0  # the longest wait for an answer to a marker


class Link(Protocol):
    """Fills an inbox from a thread of its own, and reconnects until it is closed."""

    address: str  # safe to show: it holds no token
    denied: bool  # the other end answered, and waiting would not change its mind

    def send(self, marker: dict[str, object]) -> str:
        """Have a marker taken, and return what was left out of it."""

    def close(self) -> None: ...
