"""A small simulated study. In "talk" the body is stressed, the brow falls, and ratings rise."""

import csv
from dataclasses import replace

import numpy as np

from monitor.contract.face import COLUMNS, STREAM_TYPE
from monitor.contract.markers import Marker
from monitor.contract.streams import StreamInfo
from monitor.dataset.epochs import TLX_SCALES
from monitor.engine.person import Person
from monitor.live.demo.simulated import FACE, FACE_RECT, simulate
from monitor.sensors.context.traits import Traits
from monitor.store.profiles import Profile, Profiles
from monitor.store.spool import Spool
from tests.recording import write_recording

PEOPLE = [f"P{number}" for number in range(4)]
PHASES = {"rest": 2, "talk": 102, "recovery": 202}
PHASE_S, SECONDS = 100, 305
TRIAL_STARTS = range(10, 295, 12)
VALENCE = {"happy": 8, "sad": 2, "neutral": 5}
HOSTILE = '=HYPERLINK("x");=1+1\t<script>alert(1)</script>'


def talking(t):
    return ((t >= PHASES["talk"]) & (t < PHASES["recovery"])).astype(float)


def markers(seed):
    found = [(2.0, Marker(event="baseline_start")), (60.0, Marker(event="baseline_end"))]
    for name, start in PHASES.items():
        load = 12 * (name == "talk") + seed
        tlx = {scale: load + (i + seed) % 3 for i, scale in enumerate(TLX_SCALES)}
        found += [
            (start, Marker(event="phase", name=name)),
            (start + 50, Marker(event="rating", stress=load + 2)),
            (start + 99, Marker(event="rating", stress=load + 1)),
            (start + 99.5, Marker(event="rating", tlx=tlx)),
        ]
    for number, t in enumerate(TRIAL_STARTS):
        emotion, trial = list(VALENCE)[number % 3], str(number) if number else "practice-1"
        shown = {"emotion": emotion, "stimulus": HOSTILE if number == 1 else f"{number % 6}.mp4"}
        valence = VALENCE[emotion] + (number // 3 + seed) % 3 - 1
        said = {"felt_valence": valence, "felt_arousal": 2 + seed + 4 * talking(np.array(t - 5))}
        found += [
            (t, Marker(event="trial_start", trial=trial, rect=FACE_RECT, regions=FACE, **shown)),
            (t + 3, Marker(event="trial_end")),
            (t + 6, Marker(event="rating", trial=trial, perceived_valence=valence, **said)),
        ]
    return [*found, (5.0, Marker(event="note", text=HOSTILE))]


def face_track(seed):
    t = np.arange(0, SECONDS, 0.25)
    values = np.random.default_rng(seed).normal(0.14, 0.03, (len(t), len(COLUMNS)))
    values[:, 0] = 1
    values[:, COLUMNS.index("au04_brow_lowerer")] += 0.3 * talking(t)
    spool = Spool(StreamInfo(99, "Face", STREAM_TYPE, COLUMNS, ("",) * len(COLUMNS), 4, "float32"))
    spool.append(t, values)
    return spool.track("")


def record(data_dir):
    for seed, name in enumerate(PEOPLE):
        body = simulate(SECONDS, seed, stress=talking, markers=markers(seed), eye_rate_hz=60)
        traits = Traits(**dict.fromkeys(Traits.model_fields, 20 + 3 * seed))
        Profiles(data_dir).save(profile := Profile(id=name, person=Person(traits=traits)))
        path = data_dir / "recordings" / name / "visit.xdf"
        path.parent.mkdir(parents=True)
        write_recording(path, replace(body, tracks=[*body.tracks, face_track(seed)]), profile)


def rows(path, **wanted):
    with path.open(encoding="utf-8", newline="") as file:
        reader = csv.DictReader(file, delimiter="\t" if path.suffix == ".tsv" else ",")
        return [row for row in reader if wanted.items() <= row.items()]
