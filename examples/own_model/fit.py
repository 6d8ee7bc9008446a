"""Fit a scikit-learn model on a lab's own feature and one of ours, and make it a bundle.

python fit.py RECORDINGS PHASES.csv BUNDLE

The table needs six people or more, with phases called "rest" and "task". With the bundle in the
data folder's `models`, `affect-monitor run --study study.toml` uses it.
"""

import sys
from pathlib import Path

from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import monitor

STUDY = Path(__file__).with_name("study.toml")
FEATURES = ["lab_eda_swing_us", "hr_mean_bpm"]

recordings, phases, bundle = sys.argv[1:]
windows = monitor.load(recordings, phases=phases, study=STUDY).windows
windows["label"] = windows.phase.map({"rest": "rest", "task": "stress"})
windows = windows.dropna(subset="label")
is_held_out = windows.participant.isin(windows.participant.unique()[::2])
rows = windows[~is_held_out].dropna(subset=FEATURES)

# Balanced classes keep 0.5 the point of decision.
model = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced"))
model.fit(rows[FEATURES], rows.label)
card = monitor.wrap(
    model, rows, bundle, features=FEATURES, held_out=windows[is_held_out], study=STUDY
)
print(f"Held-out macro-F1 {card.scores[0].value:.2f}: the evidence is {card.evidence('stress')}.")
