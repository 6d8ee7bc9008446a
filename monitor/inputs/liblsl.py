"""The one place that imports pylsl, since liblsl reads its configuration only once."""

import os
from collections.abc import Sequence
from typing import Any

from monitor.errors import MonitorError

# One misspelt value makes liblsl fall back to its defaults, which multicast.
_THIS_MACHINE = """\
[multicast]
ResolveScope = machine
ListenAddress = 127.0.0.1
Interfaces = {127.0.0.1}
"""
# We notice silence ourselves; liblsl's watchdog would search for every quiet marker stream.
_ALWAYS = """\
[ports]
IPv6 = disable
PortRange = 64
[log]
level = -3
[tuning]
WatchdogTimeThreshold = 1000000
[lab]
KnownPeers = {%s}
SessionID = %s
"""
SESSION_VARIABLE = "AFFECT_MONITOR_LSL_SESSION"  # only streams of the same session see each other
_pylsl: Any = None


def load_pylsl(*, lan: bool = False, peers: Sequence[str] = ()) -> Any:
    """Import pylsl, set to ask and answer this machine and `peers` only, unless `lan` is true.

    The first call decides. A lab's own `LSLAPICFG` file takes precedence.
    """
    global _pylsl
    if _pylsl is None:
        try:
            import pylsl
        except RuntimeError:
            raise MonitorError(
                "pylsl has no liblsl for this platform.",
                "Install liblsl, and name the library file in the variable PYLSL_LIB.",
            ) from None
        if not os.path.isfile(os.environ.get("LSLAPICFG", "")):  # noqa: PTH113
            session = os.environ.get(SESSION_VARIABLE) or "default"
            if not session.replace("-", "").isalnum():
                raise MonitorError(f"{SESSION_VARIABLE} may hold letters, digits and '-' only.")
            config = _ALWAYS % (", ".join(("127.0.0.1", *peers)), session)
            pylsl.set_config_content(config if lan else _THIS_MACHINE + config)
        _pylsl = pylsl
    return _pylsl
