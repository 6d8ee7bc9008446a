"""The stage behind each role that measures the heart, and the rings that they fill."""

from monitor.sensors.heart.beats import DeviceIntervals, DeviceRate
from monitor.sensors.heart.camera import CameraPulse
from monitor.sensors.heart.ecg.stage import Ecg
from monitor.sensors.heart.pulse import Pulse


class Heart:
    """Holds every source of beats or heart rate; `sources` chooses among their rings."""

    def __init__(self) -> None:
        ecg, pulse, ibi, rate = Ecg(), Pulse(), DeviceIntervals(), DeviceRate()
        self.pushes = {"ecg": ecg.push, "bvp": pulse.push, "ibi": ibi.push, "heart_rate": rate.push}
        camera = CameraPulse()
        self.pushes["face_colour"] = camera.push
        self.rings = {
            "r_peaks": ecg.peaks,
            "ecg_beats": ecg.intervals.ring,
            "pulse": pulse.ring,
            "beats": pulse.intervals.ring,
            "rhythm": pulse.rhythm.ring,
            "device_beats": ibi.ring,
            "heart_rate": rate.ring,
            "camera": camera.ring,
        }
