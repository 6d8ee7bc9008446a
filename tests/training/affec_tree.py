"""A small tree in AFFEC's layout, with its known quirks, and one planted effect for each branch.

Perceived valence follows the stimulus, perceived arousal the room's light, felt valence
agreeableness, and felt arousal the pupil.
"""

import gzip
import json

import numpy as np

from monitor.contract.markers import EMOTIONS

GAZE = "onset TIME FPOGX FPOGY FPOGS FPOGD FPOGID FPOGV LPOGX LPOGY LPOGV RPOGX RPOGY RPOGV"
GAZE += " BPOGX BPOGY BPOGV"
PUPIL = "onset TIME LPCX LPCY LPD LPS LPV RPCX RPCY RPD RPS RPV LEYEX LEYEY LEYEZ LPUPILD LPUPILV"
PUPIL += " REYEX REYEY REYEZ RPUPILD RPUPILV"
RATE_HZ = 60
TRIAL_S, VIDEO_S = 3.0, 2.0
VALENCE = {"angry": 0, "disgust": 0, "fear": 1, "happy": 2, "neutral": 1, "sad": 2}


def write_tree(root, people=18, trials=18, shuffled=False):
    generator = np.random.default_rng(0)
    participants = [["participant_id", *"OCEAN", '"age "', "lux", "tem"]]
    for number in range(people):
        person, agreeable, lit = f"sub-p{number:02}", number % 3, (number + number // 3) % 3
        participants.append([person, 30, 30, 25, 15 + 12 * agreeable, 25, 30, 200 + 150 * lit, 21])
        for run, count in enumerate((2, trials)):
            stem = f"{person}_task-fer_run-{run}"
            emotions = np.resize(EMOTIONS, count) if run else ["neutral"] * count
            aroused = np.array([1 if e == "neutral" else generator.integers(3) for e in emotions])
            classes = [
                [VALENCE[e], lit, agreeable, a] for e, a in zip(emotions, aroused, strict=True)
            ]
            classes = generator.integers(3, size=(count, 4)) if shuffled else np.array(classes)
            _write_run(root / "core" / person, stem, emotions, 2 + 3 * classes)
            _write_signals(root, person, stem, aroused, generator)
    _write(root / "core" / "participants.tsv", participants, encoding="utf-8-sig")
    return root


def _write(file, rows, encoding="utf-8"):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows), encoding=encoding)


def _write_run(folder, stem, emotions, ratings):
    events = [["onset", "duration", "trial_type", "flag", "trial", "stim_file"]]
    scales = ["p_emotion_v", "p_emotion_a", "f_emotion_v", "f_emotion_a"]
    rated = []
    for trial, emotion in enumerate(emotions):
        clip = f"stim/10{trial:02}_wsi_{emotion[:3]}_xx.flv"
        events += [
            [trial * TRIAL_S, 0.5, emotion, "second_fix", trial + 1, clip],
            [trial * TRIAL_S + 0.5, VIDEO_S, emotion, "video", trial + 1, clip],
            ["n/a", "n/a", emotion, "video", trial + 1, clip],
        ]
        rated.append([trial + 1, emotion, clip, *ratings[trial]])
    _write(folder / f"{stem}_events.tsv", events)
    header = ["trial", "trial_type", "stim_file", *scales]
    _write(folder / "beh" / f"{stem}_beh.tsv", [header, *reversed(rated)])


def _write_signals(root, person, stem, aroused, generator):
    t = np.arange(0, len(aroused) * TRIAL_S + 1, 1 / RATE_HZ)
    looks = generator.uniform(0.3, 0.7, (len(t), 2))[(t / 0.4).astype(int)]
    looks += generator.normal(0, 0.0005, looks.shape)
    valid = t % 7 < 6.85
    # An invalid sample still holds a value, so only its flag tells.
    size = np.interp(t, np.arange(len(aroused)) * TRIAL_S + 1.5, 18 + 3 * aroused) + 40 * ~valid
    size += 0.002 * np.sin(40 * t)  # a size that never changes counts as frozen
    eyes = {eye + k: x for eye in "LR" for k, x in (("PD", size), ("PS", 1), ("PV", valid))}
    gaze = {"BPOGX": looks[:, 0], "BPOGY": looks[:, 1], "BPOGV": valid}
    for kind, names, columns in (("gaze", GAZE.split(), gaze), ("pupil", PUPIL.split(), eyes)):
        table = np.zeros((len(t), len(names)))
        for name, values in {"onset": 5000 + t, **columns}.items():
            table[:, names.index(name)] = values
        file = root / kind / person / "beh" / f"{stem}_recording-{kind}_physio.json"
        file.parent.mkdir(parents=True, exist_ok=True)
        quirky = person.endswith("1")
        file.write_text(json.dumps({"Columns": names[:3] if quirky else names}))
        with gzip.open(file.with_suffix(".tsv.gz"), "wt", compresslevel=1) as lines:
            header = "\t".join(names) if quirky else ""
            np.savetxt(lines, table, "%.8g", "\t", header=header, comments="")
