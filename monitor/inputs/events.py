"""What live sources hand to the runtime, from their own threads."""

from collections.abc import Callable
from itertools import count
from typing import NamedTuple

from monitor.contract.streams import ClockOffset, Samples, StreamInfo
from monitor.store.recorder import FIRST_FREE_ID


class Arrived(NamedTuple):
    samples: Samples
    arrival_s: float  # on the LSL clock


class Ended(NamedTuple):
    stream: int


SourceEvent = StreamInfo | ClockOffset | Arrived | Ended
Deliver = Callable[[SourceEvent], None]

# A stream that comes back is a new stream, since its layout or its clock may have changed.
new_stream_id = count(FIRST_FREE_ID).__next__
