"""The wrist: CPU beside NeuroKit2, and what the whole engine says on the public recordings.

Run as a script, it also prints the figures of docs/wrist.md that no model card holds.
"""

import shutil
import tempfile
import warnings

import numpy as np

import monitor
from benchmarks import office_tasks
from benchmarks.measure import Row, cpu_s, show
from monitor.dsp.ring import HISTORY_S
from monitor.dsp.windows import Windows
from monitor.sensors.heart.features import RATE_S
from monitor.sensors.sensor import Features
from monitor.sensors.wrist import stress_features
from monitor.sensors.wrist.features import GROUPS
from monitor.sensors.wrist.sensor import Wrist
from monitor.training.cache import find_dataset
from monitor.training.datasets import physionet, stress_predict

HOUR_S, LIVE_S, WINDOW_S, STEP_S = 3600, 600, 20, 5
FILES = {"eda": ("EDA", 4), "bvp": ("BVP", 64), "temperature": ("TEMP", 4), "motion": ("ACC", 32)}
SIGNALS = ("hr_bpm", "rmssd_ms", "eda_us", "scr_per_min", "skin_temp_c")
STRESS = [name for group in stress_features.GROUPS for name in group.units]
DAMAGED_IBI = "STRESS/S02"


def an_hour():
    export = find_dataset(stress_predict.FOLDER) / "Raw_data" / "S05"
    roles = {}
    for role, (name, rate_hz) in FILES.items():
        values = np.loadtxt(export / f"{name}.csv", delimiter=",", skiprows=2, ndmin=2)
        roles[role] = np.resize(values, (HOUR_S * rate_hz, values.shape[1]))
    roles["eda"] = np.column_stack((roles["eda"], 0 * roles["eda"]))
    roles["motion"] /= 64
    return roles


def ours(roles, piece_s, length_s):
    wrist = Wrist()
    for start in range(0, length_s, piece_s):
        for role, values in roles.items():
            rate_hz = FILES[role][1]
            index = np.arange(start * rate_hz, (start + piece_s) * rate_hz)
            wrist.push(role, index / rate_hz, values[index])
        ends = np.arange(start, start + piece_s) + 1.0
        for names, due in ((SIGNALS, ends), (STRESS, ends[ends % STEP_S == 0])):
            if len(due):
                windows = Windows.ending(due, WINDOW_S)
                wrist.conditions(windows)
                features = Features(wrist, GROUPS, windows)
                _ = [features[name] for name in names]
        if start % 60 == 0:
            for ring in wrist.rings.values():
                ring.trim(start - HISTORY_S)


def theirs(roles, step_s, length_s):
    """Its lean route for the pulse: clean and find peaks, without `ppg_process`."""
    import neurokit2 as nk

    warnings.simplefilter("ignore")
    for start in range(0, length_s - WINDOW_S, step_s):
        nk.eda_process(roles["eda"][4 * start : 4 * (start + WINDOW_S), 0], sampling_rate=4)
        wave = nk.ppg_clean(roles["bvp"][64 * start : 64 * (start + WINDOW_S), 0], 64)
        nk.ppg_findpeaks(wave, 64)


def rows() -> list[Row]:
    import neurokit2  # noqa: F401  so that its import is not timed

    roles = an_hour()

    def row(path, piece_s, step_s, length_s):
        our_s = cpu_s(lambda: ours(roles, piece_s, length_s))
        peer_s = cpu_s(lambda: theirs(roles, step_s, length_s), repeats=1)
        return Row(path, "s", our_s, peer_s, f"NeuroKit2 on a window every {step_s} s")

    return [
        row("An hour's wrist features, replayed", 300, STEP_S, HOUR_S),
        row("Ten minutes of them, updated every second", 1, 1, LIVE_S),
    ]


def phase_answers(visit, messages):
    """The label and p_stress, NaN if unknown, of each window that lies inside a phase."""
    return [
        (phase.labels["stress"], message.get("p_stress", np.nan))
        for message in messages
        if message["kind"] == "stress"
        for phase in visit.phases
        if max(phase.start_s, visit.baseline[1]) + WINDOW_S <= message["t"] <= phase.end_s
    ]


def with_only(visit, name):
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(visit.paths[0] / name, folder)
        return phase_answers(visit, monitor.replay(folder))


def rate_errors(export, messages):
    """Against the E4's IBI file, wherever that has four beats in the same stretch."""
    ends_s, lengths_s = np.loadtxt(export / "IBI.csv", delimiter=",", skiprows=1, ndmin=2).T
    errors = []
    for message in messages:
        if message["kind"] == "signals" and message["t"] % STEP_S == 0:
            first, stop = ends_s.searchsorted((message["t"] - RATE_S, message["t"]))
            if stop - first >= 4:
                errors.append(
                    abs(message.get("hr_bpm", np.nan) - 60 / lengths_s[first:stop].mean())
                )
    return errors


def describe(answers):
    label, p = np.transpose(answers)
    truth, said = label[p >= 0] == 1, p[p >= 0] >= 0.5
    wrong = (truth != said).sum()
    f1 = np.mean([2 * n / (2 * n + wrong) for n in ((truth & said).sum(), (~truth & ~said).sum())])
    return f"answered {np.mean(p >= 0):.3f}, macro-F1 {f1:.3f}"


def describe_errors(errors):
    return (
        f"given in {np.isfinite(errors).mean():.3f}, median error {np.nanmedian(errors):.2f} bpm, "
        f"95th percentile {np.nanquantile(errors, 0.95):.1f}"
    )


def accuracy():
    for source in (physionet, stress_predict):
        answers, errors, alone = [], [], {"EDA.csv": [], "HR.csv": [], "IBI.csv": []}
        for visit in source.visits(find_dataset(source.FOLDER)):
            messages = list(monitor.replay(*visit.paths))
            answers += phase_answers(visit, messages)
            if len(visit.paths) == 1 and not visit.paths[0].match(DAMAGED_IBI):
                errors += rate_errors(visit.paths[0], messages)
                for name, found in alone.items():
                    found += with_only(visit, name)
        print(f"{source.CREDIT.name}, which the shipped models were fitted on")
        print(f"  all signals: {describe(answers)}")
        for name, found in alone.items():
            print(f"  {name} alone: {describe(found)}")
        print(f"  heart rate: {describe_errors(errors)}")
    errors = office_tasks.held_out(find_dataset("wrist/office-tasks"))
    print(f"Office Tasks, against the chest strap: {describe_errors(errors)}")


if __name__ == "__main__":
    show(rows())
    accuracy()
