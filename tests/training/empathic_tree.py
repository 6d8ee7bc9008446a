"""Generated trees in EmpathicSchool's two layouts. Stress shows in the pulse, face and lips."""

import numpy as np
from openpyxl import Workbook

from monitor.live.demo.simulated import simulate
from tests.training.lab import UNIX, write_export

HEADER = ["Time (seconds)", "Angry", "Disgust", "Scared", "Happy", "Sad", "Surprised", "Neutral"]
SECONDS = 331  # the first three of five ratings
FRAMES_S = np.arange(0, SECONDS, 0.5)


def course(levels, edges_s):
    return lambda t: np.array(levels)[np.searchsorted(edges_s, t, side="right")] / 2


def workbook(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    book.save(path)


def write_face(expressions, landmarks, stress, seed):
    rng = np.random.default_rng(seed)
    scores = rng.uniform(0.05, 0.15, (len(FRAMES_S), 7))
    scores[:, 2] += stress(FRAMES_S)
    workbook(expressions, [HEADER, *np.column_stack((FRAMES_S, scores)).tolist()])
    points = np.random.default_rng(0).random((68, 2)) + rng.normal(0, 1e-3, (len(FRAMES_S), 68, 2))
    points[:, [36, 45, 48]] = (0.3, 0.3), (0.7, 0.3), (0.39, 0.7)
    points[:, 54] = 0.61, 0.7
    points[:, 54, 0] -= 0.06 * stress(FRAMES_S)  # the lips pucker
    names = ["timestamp", *(f"landmark_{i}_{axis}" for i in range(68) for axis in "xy")]
    table = np.column_stack((FRAMES_S, points.reshape(-1, 136)))
    np.savetxt(landmarks, table, "%.4f", ",", header=",".join(names), comments="")


def paper_task(root, person, task, levels, seed=0):
    folder, prefix = root / person / f"T{task}", f"{person}T{task}"
    stress = course(levels or [0] * 3, [90, 210])
    write_export(folder, simulate(SECONDS, seed, stress=stress, markers=[]), prefix)
    write_face(folder / f"{prefix}Xception.xlsx", folder / f"{prefix}Landmarks.csv", stress, seed)
    if levels:
        lines = ["level", *map(str, levels), "unknown", "unknown"]
        (folder / f"{prefix}Stress_level.csv").write_text("\n".join(lines))
    return folder


def code_task(root, person, levels, seed=0):
    """T2, with signals at 1 Hz."""
    stress, t = course(levels, [60, 180]), np.arange(SECONDS)
    folder = root / "Cropped" / person
    write_face(folder / f"{person}V2XCEPTION.xlsx", folder / f"{person}V2.csv", stress, seed)
    folder = root / "Cropped" / "bioSignals_sep" / person
    folder.mkdir(parents=True)
    noise = np.random.default_rng(seed).normal(0, 0.01, SECONDS)
    for name, values in (("HR", 70 + 20 * stress(t)), ("EDA", 2 + t / 500), ("TEMP", 33)):
        table = np.column_stack((values + noise, UNIX + t))
        np.savetxt(folder / f"T2{name}.csv", table, "%.3f", ",", header="value,epoch", comments="")
    ratings = [["Task", *"abcde"], ["T3", *[20] * 5], ["T2", *(9 * x for x in levels), None, None]]
    workbook(root / "Labels" / f"{person}.xlsx", ratings)
