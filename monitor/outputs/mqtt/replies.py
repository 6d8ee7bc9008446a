"""What the sender of a marker is told. MQTT itself says only that the broker has it."""

import re
from collections.abc import Callable

from monitor.contract.messages import Message
from monitor.errors import FieldLeftOut, MonitorError

TakeMarker = Callable[[str], None]  # raises a `MonitorError` to refuse
QUOTED_CHARS = 200
# A pattern, so that it is found in a marker that is too long or broken to be read.
_REPLY_ID = re.compile(r'"reply_id"\s*:\s*"([^"\\]{1,64})"')


def reply_to(text: str, take: TakeMarker, station: str) -> Message | None:
    """Hand a marker on. There is a reply if something was wrong, or if the sender asks for one."""
    try:
        take(text)
        accepted, reason = True, ""
    except FieldLeftOut as error:
        accepted, reason = True, error.left_out
    except MonitorError as error:
        accepted, reason = False, str(error)
    asked = _REPLY_ID.search(text)
    if not (reason or asked):
        return None
    reply = {"kind": "reply", "station": station, "accepted": accepted, "reason": reason}
    return reply | {"marker": text[:QUOTED_CHARS]} | ({"reply_id": asked[1]} if asked else {})


def refuse_in_replay(text: str) -> None:
    raise MonitorError("A replay takes no markers.")
