"""A study's event-related table in NeuroKit2, as its own example makes one."""

import json
import sys
import time
import warnings
from pathlib import Path

import neurokit2 as nk
import numpy as np
import pandas as pd
import pyxdf

warnings.simplefilter("ignore")
started_s, tables = time.process_time(), []
for path in sorted(Path(sys.argv[1]).glob("*.xdf")):
    streams = {stream["info"]["type"][0]: stream for stream in pyxdf.load_xdf(path)[0]}
    markers = streams.pop("Markers")
    events = [json.loads(text)["event"] for (text,) in markers["time_series"]]
    onsets_s = markers["time_stamps"][np.array(events) == "trial_start"]
    parts = []
    for kind, stream in streams.items():
        process, relate = {
            "GSR": (nk.eda_process, nk.eda_eventrelated),
            "BVP": (nk.ppg_process, nk.ppg_eventrelated),
            "ECG": (nk.ecg_process, nk.ecg_eventrelated),
        }[kind]
        rate_hz = int(float(stream["info"]["nominal_srate"][0]))
        signals, _ = process(stream["time_series"][:, 0].astype(float), sampling_rate=rate_hz)
        onsets = stream["time_stamps"].searchsorted(onsets_s)
        parts.append(relate(nk.epochs_create(signals, onsets, rate_hz, -1, 6), silent=True))
    tables.append(pd.concat(parts, axis=1))
print(len(pd.concat(tables)), time.process_time() - started_s)
