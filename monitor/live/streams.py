"""One live stream within one recording: its clock, its rate, and which roles it fills."""

from collections.abc import Iterator, Mapping
from math import inf

from monitor.contract.roles import MARKERS, ROLES
from monitor.contract.streams import Floats, StreamInfo
from monitor.dsp.clock import Correction, Corrections, LiveClock
from monitor.inputs.matching.offers import Offer

FLOOD_FACTOR = 20.0  # times the declared rate, which may itself be a few times too low
FLOOD_BURST_S = 3.0
BACKLOG_SHARE = 0.25  # of the flood's rate: what may have piled up in each second of a silence
BACKLOG_WITHIN_S = 10.0  # and how soon after the silence it must come
ASSUMED_RATE_HZ = 250.0  # of a signal that declares none
MARKER_RATE_HZ = 10.0
REPLACE_AFTER_S = 3.0  # of silence, before another device takes a role
RESTART_AFTER_S = 0.5  # the same, for a stream with the name and source of the silent one


def is_sparse(info: StreamInfo, offers: Mapping[str, Offer]) -> bool:
    """Whether seconds may pass between the stream's samples."""
    return all(ROLES[role].sparse for role in offers) and (bool(offers) or not info.rate_hz)


class LiveStream:
    def __init__(self, info: StreamInfo, offers: Mapping[str, Offer], unix_offset_s: float) -> None:
        self.info, self.offers = info, offers
        self.clock = LiveClock(unix_offset_s, is_sparse(info, offers))
        self.corrections = Corrections()
        self.first_arrival_s, self.last_arrival_s = inf, -inf
        self.ended = self.flooding = False
        self.twins: set[LiveStream] = set()  # seen sending at the same time for the same role
        self.former_roles: set[str] = set()
        usual_hz = MARKER_RATE_HZ if MARKERS in offers else ASSUMED_RATE_HZ
        self.limit_hz = FLOOD_FACTOR * max(info.rate_hz or usual_hz, 4.0)
        self._allowance = self._backlog = 0.0  # in samples
        self._backlog_until_s = -inf

    def place(self, stamps: Floats, arrival_s: float) -> tuple[Floats, list[Correction]]:
        """Times on the recorder's clock, NaN if not to be used, and the decisions behind them."""
        full = self.limit_hz * FLOOD_BURST_S
        silent_s = arrival_s - self.last_arrival_s
        if FLOOD_BURST_S < silent_s < inf:
            self._backlog = silent_s * self.limit_hz * BACKLOG_SHARE
            self._backlog_until_s = arrival_s + BACKLOG_WITHIN_S
        excused = min(self._backlog, len(stamps)) if arrival_s < self._backlog_until_s else 0.0
        self._backlog -= excused
        allowance = min(self._allowance + silent_s * self.limit_hz, full)
        self._allowance = max(allowance - (len(stamps) - excused), 0.0)
        self.flooding = self._allowance <= (full / 2 if self.flooding else 0)
        self.first_arrival_s, self.last_arrival_s = min(self.first_arrival_s, arrival_s), arrival_s
        decisions = self.clock.place(stamps, arrival_s, used=not self.flooding)
        self.corrections.add(decisions)
        return self.corrections.apply(stamps), decisions

    def claims(self, holders: Mapping[str, "LiveStream"]) -> Iterator[str]:
        """The roles that this stream, which has just sent samples, should take over."""
        for role, offer in self.offers.items():
            holder = holders.get(role)
            if role == MARKERS or holder is self:
                continue
            if holder is None:
                if not any(role in twin.offers and not twin.ended for twin in self.twins):
                    yield role
            elif offer.rank > holder.offers[role].rank or self._succeeds(holder, role):
                yield role

    def _succeeds(self, holder: "LiveStream", role: str) -> bool:
        """Whether it may take over. A twin that ran beside the holder may be on another person."""
        equal = self.offers[role].rank == holder.offers[role].rank
        overlap_s = holder.last_arrival_s - max(self.first_arrival_s, holder.first_arrival_s)
        if equal and overlap_s > RESTART_AFTER_S and role not in self.former_roles:
            self.twins.add(holder)
        if any(twin.identity == holder.identity for twin in self.twins):
            return False
        silent_s = self.last_arrival_s - holder.last_arrival_s
        restarted = self.identity == holder.identity and overlap_s <= 0
        return holder.ended or silent_s > (RESTART_AFTER_S if restarted else REPLACE_AFTER_S)

    @property
    def identity(self) -> tuple[str, str, str]:
        return self.info.name, self.info.source_id, self.info.host


def keep_twins(before: Mapping[int, LiveStream], after: Mapping[int, LiveStream]) -> None:
    """Carry twins into the next recording, so that a role does not go to whichever sends first."""
    for id in before.keys() & after.keys():
        after[id].twins = {after[t.info.id] for t in before[id].twins if t.info.id in after}
