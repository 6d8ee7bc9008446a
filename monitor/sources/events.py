"""What live sources hand to the runtime, from their own threads."""

from collections.abc import Callable
from itertools import count
from typing import NamedTuple

from monitor.storage.recorder import FIRST_FREE_ID
from monitor.streams import ClockOffset, Samples, StreamInfo


class Arrived(NamedTuple):
    samples: Samples
    arrival_s: float  # on the LSL clock


class Ended(NamedTuple):
    stream: int


Event = StreamInfo | ClockOffset | Arrived | Ended
Deliver = Callable[[Event], None]

# A stream that comes back is a new stream, since its layout or its clock may have changed.
new_stream_id = count(FIRST_FREE_ID).__next__
