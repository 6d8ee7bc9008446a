"""A simulated lab with planted effects: "talk" shows at the wrist, and "puzzle" in the face."""

from dataclasses import replace
from os.path import relpath

import numpy as np

from monitor.contract.face import COLUMNS, STREAM_TYPE
from monitor.contract.markers import EMOTIONS, Marker
from monitor.contract.streams import StreamInfo
from monitor.live.demo.simulated import simulate
from monitor.store.spool import Spool
from monitor.training.recipe import Job, read_recipe
from tests.recording import write_recording

PEOPLE = [f"P{number}" for number in range(6)]
REST_S, PHASE_S = 60, 90
SECONDS = REST_S + 4 * PHASE_S + 2
UNIX = 1_600_000_000
RATINGS = {"talk": 16, "puzzle": 10, "reading": 1, "music": 3}
VALENCE = {"angry": 2, "disgust": 2, "fear": 3, "sad": 5, "neutral": 5, "happy": 8}


def timetable(seed):
    """Each phase's start. The order differs by person, so that the clock gives nothing away."""
    return {str(n): REST_S + PHASE_S * i for i, n in enumerate(np.roll(list(RATINGS), seed))}


def during(seed, phase, t):
    start = timetable(seed)[phase]
    return ((t >= start) & (t < start + PHASE_S)).astype(float)


def markers(seed):
    found = [(0.5, Marker(event="baseline_start")), (REST_S - 1, Marker(event="baseline_end"))]
    for name, start in timetable(seed).items():
        found.append((start, Marker(event="phase", name=name)))
        found.append((start + PHASE_S + 1, Marker(event="rating", stress=RATINGS[name])))
    for number, emotion in enumerate(np.random.default_rng(seed).permutation(EMOTIONS * 3)):
        t, trial = 63.0 + 20 * number, f"{number:02}"
        found += [
            (t, Marker(event="trial_start", trial=trial, emotion=str(emotion))),
            (t + 3, Marker(event="trial_end")),
            (t + 6, Marker(event="rating", trial=trial, felt_valence=VALENCE[emotion])),
        ]
    return found


def face_track(seed):
    t = np.arange(0, SECONDS, 0.25)
    values = np.random.default_rng(seed).normal(0.14, 0.03, (len(t), len(COLUMNS)))
    values[:, 0] = 1
    values[:, COLUMNS.index("au04_brow_lowerer")] += 0.3 * during(seed, "puzzle", t)
    spool = Spool(StreamInfo(99, "Face", STREAM_TYPE, COLUMNS, ("",) * len(COLUMNS), 4, "double64"))
    spool.append(t, values)
    return spool.track("")


def person(seed):
    body = simulate(SECONDS, seed, stress=lambda t: during(seed, "talk", t), markers=markers(seed))
    tracks = [track for track in body.tracks if track.info.type != "gaze"]
    return replace(body, tracks=[*tracks, face_track(seed)])


def record_lab(folder):
    for seed, name in enumerate(PEOPLE):
        path = folder / "recordings" / name / "visit.xdf"
        path.parent.mkdir(parents=True)
        write_recording(path, person(seed), name)


def write_recipe(folder, lab, settings, recordings="simulated = true"):
    path, source = folder / "mine.toml", relpath(lab / "recordings", folder)
    path.write_text(
        f"method = 'forest'\nname = 'mine'\nfolds = 3\n{settings}\n"
        f"[recordings]\nfolder = '{source}'\n{recordings}\n[forest]\ntrees = 10\n"
    )
    return path


def run_recipe(path, **options):
    recipe, run = read_recipe(path)
    return run(recipe, Job(path, **options))


def write_export(folder, body, prefix=""):
    """A simulated wrist in the E4's own layout."""
    folder.mkdir(parents=True, exist_ok=True)
    names = {"gsr": "EDA", "bvp": "BVP", "tmp": "TEMP", "acc": "Acc"}
    for track in (track for track in body.tracks if track.info.name in names):
        values = np.concatenate([block.values for block in track.blocks()])
        header = np.outer([UNIX, track.info.rate_hz], np.ones(values.shape[1]))
        path = folder / f"{prefix}{names[track.info.name]}.csv"
        np.savetxt(path, np.vstack((header, values)), "%.4f", ",")
