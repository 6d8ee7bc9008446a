"""`play` beside pyxdf's playback, and what the bridges' decoders cost."""

import sys
import tempfile
from pathlib import Path

from benchmarks.measure import MONITOR, Row, cpu_s, process_cost, show
from monitor.inputs.bridges.e4.decoder import E4Decoder
from monitor.inputs.bridges.gazepoint.decoder import BIOMETRIC_GROUPS, EYE_GROUPS, GazepointDecoder
from monitor.live.demo.simulated import simulate
from monitor.xdf import writer
from tests.inputs.bridges.e4_encoding import resting_wrist

# Through `load_pylsl`, so that the peer's streams stay on this machine too.
PEER_PLAYS = (
    "import sys; from monitor.inputs.liblsl import load_pylsl; load_pylsl(); "
    "from pyxdf.cli.playback_lsl import main; main(sys.argv[1])"
)
PEER_LOADS = "import sys, pylsl, pyxdf; pyxdf.load_xdf(sys.argv[1])"


def write_visit(path: Path, seconds: float) -> Path:
    """A wristband, gaze at 150 Hz and markers, in chunks of about 0.5 s as LabRecorder's are."""
    with path.open("wb") as file:
        file.write(writer.file_header({}))
        for track in simulate(seconds).tracks:
            file.write(writer.stream_header(track.info))
            step = max(int(track.info.rate_hz / 2), 1)
            for _, stamps, values in track.blocks():
                for n in range(0, len(stamps), step):
                    part = slice(n, n + step)
                    file.write(writer.samples_chunk(track.info, stamps[part], values[part]))
    return path


def playing() -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        minute = write_visit(Path(folder, "minute.xdf"), 60)
        hour = write_visit(Path(folder, "hour.xdf"), 3600)
        play = [*MONITOR, "play", "--wait", 0]
        return [
            Row(
                "`play` a minute",
                "s CPU",
                process_cost([*play, minute], 1).cpu_s,
                process_cost([sys.executable, "-c", PEER_PLAYS, minute], 1).cpu_s,
                "pyxdf's playback",
            ),
            Row(
                "`play` an hour, until the first sample",
                "s CPU",
                process_cost([*play, hour, "--duration", 0.01]).cpu_s,
                process_cost([sys.executable, "-c", PEER_LOADS, hour]).cpu_s,
                "pyxdf's playback, loading only",
            ),
        ]


def decoding() -> list[Row]:
    packets = resting_wrist(60)
    groups = {**EYE_GROUPS, **BIOMETRIC_GROUPS}.values()
    fields = "".join(
        f'{label}="1.00000" ' for group in groups for label in group if label != "TIME"
    )
    records = [(f'<REC TIME="{n / 150:.5f}" {fields}/>', n / 150) for n in range(60 * 150)]

    def e4() -> None:
        decoder = E4Decoder()
        for at, characteristic, packet in packets:
            decoder.feed(characteristic, packet, at)

    def gazepoint() -> None:
        decoder = GazepointDecoder()
        for line, at in records:
            decoder.feed([line], at)

    return [
        Row("Decode a minute of E4 packets", "ms CPU", 1000 * cpu_s(e4)),
        Row("Decode a minute of Gazepoint records, 150 Hz", "ms CPU", 1000 * cpu_s(gazepoint)),
    ]


def rows() -> list[Row]:
    return [*playing(), *decoding()]


if __name__ == "__main__":
    show(rows())
