"""Which of the markers that agents send over MQTT are taken."""

from monitor.config.study import Study
from monitor.contract.markers import PROFILE_EVENTS, Marker, parse_marker
from monitor.errors import MonitorError

MAX_PER_S = 200


class AgentMarkers:
    def __init__(self, study: Study) -> None:
        self._study = study
        self._second = self._count = 0

    def parse(self, text: str, now_s: float) -> Marker:
        """The marker, or an error that says why it is not taken."""
        self._count = self._count + 1 if int(now_s) == self._second else 1
        self._second = int(now_s)
        if self._count > MAX_PER_S:
            raise MonitorError(f"More than {MAX_PER_S} markers came in a second.")
        marker = parse_marker(text, self._study.markers)
        if marker.event in PROFILE_EVENTS and not self._study.mqtt.allow_profile_changes:
            raise MonitorError(
                f"{marker.event} changes a profile; to allow that, set allow_profile_changes "
                "under [mqtt]."
            )
        return marker
