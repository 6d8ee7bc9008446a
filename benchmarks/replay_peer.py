"""The usual script: pyxdf, then NeuroKit2 and a scikit-learn forest for each window.

It estimates stress only, with no gaze events and no emotion. Its forest has the stress paper's
size and is fitted to noise, since only its cost matters.
"""

import sys
import warnings

import neurokit2 as nk
import numpy as np
import pyxdf
from sklearn.ensemble import RandomForestClassifier

warnings.simplefilter("ignore")
streams = {stream["info"]["name"][0]: stream for stream in pyxdf.load_xdf(sys.argv[1])[0]}
random = np.random.default_rng(0)
forest = RandomForestClassifier(100, max_depth=7, min_samples_leaf=5)
forest.fit(random.random((200, 14)), random.integers(2, size=200))


def window(name, end):
    first, stop = streams[name]["time_stamps"].searchsorted([end - 20, end])
    return streams[name]["time_series"][first:stop, 0].astype(float)


stamps = streams["gsr"]["time_stamps"]
for end in np.arange(stamps[0] + 20, stamps[-1], 5):
    try:
        eda, responses = nk.eda_process(window("gsr", end), sampling_rate=4)
        pulse, beats = nk.ppg_process(window("bvp", end), sampling_rate=64)
    except (ValueError, IndexError, KeyError):
        continue
    signals = (eda["EDA_Clean"], pulse["PPG_Rate"], window("tmp", end))
    row = [reduce(x) for x in signals for reduce in (np.mean, np.min, np.max, np.std)]
    row += [len(responses["SCR_Peaks"]), len(beats["PPG_Peaks"])]
    print(end, forest.predict_proba([np.nan_to_num(row)])[0, 1])
