"""`[[bridges]]`: the devices that `run` connects to by itself."""

from typing import Literal

from monitor.settings.section import Section


class BridgeSetting(Section):
    kind: Literal["e4", "e4-server", "heart-rate", "gazepoint"]

    def arguments(self) -> list[str]:
        """What follows `affect-monitor` to start this bridge, writing XDF to its stdout."""
        return ["bridge", self.kind, "--pipe"]
