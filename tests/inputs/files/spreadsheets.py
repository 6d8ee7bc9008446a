"""Small files as devices write them, and the same as spreadsheets save them."""

import re

from monitor.config.study import Study
from monitor.inputs.files.formats import open_recording
from tests.xdf.xdf_files import whole

START_S = 1_700_000_000  # 2023-11-14 22:13:20 UTC


def _continental(text):
    return re.sub(r"(\d)\.(\d+)(?![\d)])", r"\1,\2", re.sub(", ?", ";", text))


def _quoted_commas(text):
    return re.sub(r"(?<![\d:])(-?\d+)\.(\d+)(?![\d)])", r'"\1,\2"', text)


RESAVED = {
    "semicolons and decimal commas": _continental,
    "quoted decimal commas": _quoted_commas,
    "tabs": lambda text: re.sub(", ?", "\t", text),
    "byte-order mark and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old Mac line ends": lambda text: text.replace("\n", "\r"),
    "blank rows": lambda text: "\n" + text.replace("\n", "\n\n", 3) + ",,\n\n",
    "a title": lambda text: "Visit 3, left wrist\n\n" + text,
    "empty columns": lambda text: text.replace("\n", ",,\n"),
    "lower case": str.lower,
    "all at once": lambda text: (
        "\ufeffVisit 3;;\r\n;;\r\n" + _continental(text).lower().replace("\n", ";\r\n")
    ),
}


def e4_files(start_s=START_S, seconds=10):
    def table(rate_hz, row, width=1, start_s=start_s):
        header = [", ".join([f"{value:.6f}"] * width) for value in (start_s, rate_hz)]
        return "\n".join([*header, *map(row, range(seconds * rate_hz))]) + "\n"

    return {
        "EDA.csv": table(4, lambda n: f"{0.9 + n / 100:.6f}"),
        "BVP.csv": table(64, lambda n: f"{n % 50 - 25.25:.2f}"),
        "ACC.csv": table(32, lambda n: f"-32,{n % 9},64", width=3),
        "HR.csv": table(1, lambda n: f"{70.5 + n:.2f}", start_s=start_s + 10),
        "IBI.csv": f"{start_s:.6f}, IBI\n2.500000,0.750000\n3.312500,0.812500\n",
        "tags.csv": f"{start_s + 4.25}\n",
    }


def gazepoint_export(start="2023/11/14 22:13:22.500", user=None):
    """Two pages of 1 s, with 3 s between them. TIME starts again on the second."""
    lines = [f"MEDIA_NAME,TIME({start}),TIMETICK(f=1000),BPOGX,BPOGY,BPOGV,USER,LPMM,LPMMV,"]
    for n in range(100):
        page, time_s = n // 50, n % 50 / 50
        tick = 5_000_000 + 20 * n + 3000 * page
        text = (user or {}).get(n, "")
        lines.append(f"p{page},{time_s:.5f},{tick},0.{n:03},0.5,{int(n != 7)},{text},4.25,1,")
    return "\n".join(lines) + "\n"


def save(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())
    return folder


def contents(*paths):
    """Each stream's Unix times, if it has any, and its values."""
    recording = open_recording(paths, Study())
    found = {}
    for track in recording.tracks:
        stamps, values = whole(track.blocks())
        times = stamps + ((recording.unix_offset_s or START_S) - START_S)
        found[track.info.name] = (times.round(6).tolist(), values.tolist())
    return found
