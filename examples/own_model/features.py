"""A lab's own feature. `affect-monitor models --features --study study.toml` lists it."""

import numpy as np

from monitor.sensors.lab import FeatureGroup


def swing(window):
    """How far the skin's quick part moved. NaN marks unusable samples."""
    phasic_us = window["phasic_us"]
    return {"lab_eda_swing_us": np.nanmax(phasic_us) - np.nanmin(phasic_us)}


GROUPS = [FeatureGroup(reads="eda", units={"lab_eda_swing_us": "µS"}, compute=swing, window_s=30)]
