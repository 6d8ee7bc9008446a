"""How the camera's heart rate agreed with a worn sensor's, where a recording has both."""

import numpy as np
import pandas as pd

from monitor.analysis.charts import number, percent
from monitor.analysis.html import Content, grid, section
from monitor.dataset.dataset import Dataset
from monitor.dataset.frames import has
from monitor.sensors.heart.features import HR_SOURCES

WITHIN_BPM = 5.0
_HEADER = ("Recording", "Windows", "Camera answered", "Within 5 bpm", "Bias", "Limits of agreement")
_LEAD = (
    "The camera's heart rate beside a worn sensor's, in the windows where that had one. The bias "
    "is the camera's mean excess in bpm, and the limits lie 1.96 standard deviations either side "
    "of it (Bland and Altman 1986). The camera reads the last 8 s and a worn sensor the last 15 s, "
    "so they also differ while the rate changes."
)


def camera_agreement(dataset: Dataset) -> Content:
    """A row for each recording in which the camera gave a rate, and a worn sensor did too."""
    rows = [
        (visit.name, *_agreement(worn))
        for visit in dataset.visits
        if has(visit.windows, "camera_hr_bpm") and len(worn := _with_worn_sensor(visit.windows))
    ]
    return section("Heart rate by camera", _LEAD, grid(_HEADER, rows)) if rows else ""


def _with_worn_sensor(windows: pd.DataFrame) -> pd.DataFrame:
    return windows[windows.hr_bpm.notna() & (windows.hr_source != HR_SOURCES.index("camera"))]


def _agreement(windows: pd.DataFrame) -> tuple[str, ...]:
    excess = (windows.camera_hr_bpm - windows.hr_bpm).dropna()
    bias, reach = excess.mean(), 1.96 * excess.std()
    limits = f"{number(bias - reach, 1, '+')} to {number(bias + reach, 1, '+')}"
    return (
        f"{len(windows):,}",
        percent(len(excess) / len(windows)),
        percent((excess.abs() <= WITHIN_BPM).mean()),
        number(bias, 1, "+"),
        limits if np.isfinite(reach) else "–",
    )
