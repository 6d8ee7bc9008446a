"""All the real stress recordings in one command, on one core and on two. Needs a quiet machine."""

import tarfile
import tempfile
from pathlib import Path

from benchmarks.measure import DATA, MONITOR, Row, process_cost, show

# 71 visits, of which one was saved as two exports.
SETS = {"physionet-induced-stress": "Wearable_Dataset/STRESS", "stress-predict": "Raw_data"}


def rows() -> list[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        for name in SETS:
            with tarfile.open(DATA / "wrist" / f"{name}.tar.xz") as archive:
                archive.extractall(scratch, filter="data")
        folders = [Path(scratch, name, part) for name, part in SETS.items()]

        def wall_s(command: str, jobs: int) -> float:
            out = Path(scratch, f"{command}-{jobs}")
            return process_cost(
                [*MONITOR, command, *folders, "--out", out, "--jobs", jobs], 1
            ).wall_s

        one_s, two_s, again_s = wall_s("replay", 1), wall_s("replay", 2), wall_s("replay", 2)
        return [
            Row("replay --out, 71 stress recordings, two cores", "s", two_s, one_s, "one core"),
            Row("the same again, with nothing changed", "s", again_s),
            Row("export with BIDS, the same recordings, two cores", "s", wall_s("export", 2)),
        ]


if __name__ == "__main__":
    show(rows())
