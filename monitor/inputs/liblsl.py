"""The one place that imports pylsl, since liblsl reads its configuration only once."""

import logging
import os
import sys
from collections.abc import Sequence
from functools import cache
from socket import SOCK_DGRAM, SOCK_STREAM
from typing import Any
from xml.etree import ElementTree

from monitor.errors import NEEDS_VISUAL_CPP, MonitorError
from monitor.inputs.confinement import can_confine, confine

log = logging.getLogger(__name__)
DISCOVERY_PORT = 16571

# One misspelt value makes liblsl fall back to its defaults, which ask the whole network.
# All outlets share the discovery port, where a question to 127.0.0.1 reaches only one of them.
# One to the group 224.0.0.1 reaches them all; it is sent on the loopback device, with no hops.
_THIS_MACHINE = """\
[multicast]
ResolveScope = machine
MachineAddresses = {127.0.0.1, 224.0.0.1}
Interfaces = {127.0.0.1}
"""
# Where our outlets cannot be confined, they at least do not answer the network's questions.
_UNLISTED = "ListenAddress = 127.0.0.1\n"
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
        except RuntimeError as error:
            if sys.platform == "win32" and "could not be loaded" in str(error):
                raise MonitorError("Windows cannot load lsl.dll.", NEEDS_VISUAL_CPP) from None
            raise MonitorError(
                "pylsl has no liblsl for this platform.",
                "Install liblsl, and name the library file in the variable PYLSL_LIB.",
            ) from None
        if not os.path.isfile(os.environ.get("LSLAPICFG", "")):  # noqa: PTH113
            session = os.environ.get(SESSION_VARIABLE) or "default"
            if not session.replace("-", "").isalnum():
                raise MonitorError(f"{SESSION_VARIABLE} may hold letters, digits and '-' only.")
            config = _ALWAYS % (", ".join(("127.0.0.1", *peers)), session)
            scope = _THIS_MACHINE if can_confine() else _THIS_MACHINE + _UNLISTED
            pylsl.set_config_content(config if lan else scope + config)
        _pylsl = pylsl
    return _pylsl


def open_outlet(header: Any, *, lan: bool = False) -> Any:
    """An outlet that only this machine can find and read, unless `lan` is true."""
    outlet = load_pylsl(lan=lan).StreamOutlet(header)
    if lan:
        return outlet
    if can_confine():
        served = ElementTree.fromstring(outlet.get_info().as_xml())
        ports = {
            (kind, int(served.findtext(f"{version}{use}_port", "0")))
            for version in ("v4", "v6")
            for kind, use in ((SOCK_STREAM, "data"), (SOCK_DGRAM, "service"))
        }
        confine({(SOCK_DGRAM, DISCOVERY_PORT), *(port for port in ports if port[1])})
    else:
        _warn_of_open_ports()
    return outlet


@cache
def _warn_of_open_ports() -> None:
    log.warning(
        "On this system other computers can read these LSL streams, if they know this one's "
        "address. To stop that, block incoming TCP and UDP ports 16571 to 16635 in the firewall."
    )
