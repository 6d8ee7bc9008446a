import socket

import pytest

from monitor.errors import MonitorError
from monitor.outputs.publisher import listen


def test_a_port_that_answers_is_taken_even_if_the_system_would_let_us_bind_it(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as theirs:
        port = theirs.getsockname()[1]
        with monkeypatch.context() as lenient, pytest.raises(MonitorError, match="in use"):
            lenient.setattr(socket, "create_server", lambda *_, **__: socket.socket())
            listen("127.0.0.1", port, "The broker", "Choose another.")
    with listen("127.0.0.1", port, "The broker", "Choose another.") as ours:
        assert ours.getsockname()[1] == port
