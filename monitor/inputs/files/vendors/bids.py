"""BIDS physiological recordings: a table without header or times, described by JSON files."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from monitor.contract.streams import Floats, Recording, StreamInfo
from monitor.errors import MonitorError
from monitor.inputs.files.channels import channel, interpret, type_of
from monitor.inputs.files.text.table import Table, rows_of, top_of
from monitor.inputs.files.tracks import MAX_CHANNELS, Contents
from monitor.store.delimited import MAX_TABLE_BYTES

_LEVELS = 4  # a data set, a subject, a session and a kind of data
# A pulse wave has next to no power above 8 Hz, and a QRS complex has much of its own there.
_SHARP_HZ, _SHARP_SHARE, _SLOWEST_ECG_HZ = 8, 0.15, 100


def read(*paths: Path) -> Recording:
    """The files of one run, whose times all count from the start of that run."""
    contents = Contents(paths[0], "the run's start and the declared rate")
    for path in paths:
        _read_physio(path, contents)
    for path in list(_applying(paths[0], "events.tsv"))[-1:]:
        table = Table(path, "onset", "BIDS events")
        names = [table.find(key) for key in ("trialtype", "value", "stimfile")]
        name = next((column for column in names if column is not None), None)
        for rows in table.rows():
            texts = ["event"] * len(rows) if name is None else rows.texts(name)
            contents.mark(rows.numbers(table.need("onset", "onset")), texts)
    interpret(contents)
    return contents.recording(run_name(paths[0]))


def run_name(path: Path) -> str:
    """What the files of one run share. Signals of different rates differ in `recording-`."""
    parts = path.name.split("_")[:-1]
    return "_".join(part for part in parts if not part.startswith("recording-")) or "physio"


def _applying(path: Path, ending: str) -> Iterator[Path]:
    """The files that apply by the inheritance principle, the most general first."""
    own = set(path.name.split("_")[:-1])
    folders = list(path.absolute().parents[:_LEVELS])
    roots = [
        i for i, folder in enumerate(folders) if (folder / "dataset_description.json").exists()
    ]
    for folder in reversed(folders[: roots[0] + 1] if roots else folders):
        for file in sorted(folder.glob(f"*{ending}"), key=lambda file: len(file.name)):
            *entities, last = file.name.split("_")
            if last == ending and own.issuperset(entities):
                yield file


def _sidecar(path: Path) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for file in _applying(path, "physio.json"):
        try:
            with file.open("rb") as text:
                fields |= json.loads(text.read(MAX_TABLE_BYTES))
        except (ValueError, TypeError, RecursionError) as error:
            raise MonitorError(f"{file} is not valid JSON: {error}.") from None
    return fields


def _read_physio(path: Path, contents: Contents) -> None:
    fields = _sidecar(path)
    try:
        rate_hz, start_s = float(fields["SamplingFrequency"]), float(fields.get("StartTime", 0))
        names = fields["Columns"]
        units = [str(fields.get(name, {}).get("Units", "")) for name in names]
        infos = [replace(channel(n, u), rate_hz=rate_hz) for n, u in zip(names, units, strict=True)]
        if not (1e-3 < rate_hz < 1e6 and len(names) == len(set(names)) <= MAX_CHANNELS):
            raise ValueError
    except (KeyError, ValueError, TypeError, AttributeError):
        raise MonitorError(
            f"{path} needs a file such as {path.name.partition('.')[0]}.json, in its folder or one"
            " above, that gives its SamplingFrequency, StartTime and Columns."
        ) from None
    taken = {track.info.name for track in contents.settle()}
    label = path.name.rpartition("recording-")[2].partition("_")[0]
    infos = [replace(i, name=f"{i.name} {label}") if i.name in taken else i for i in infos]
    count = 0
    # Some converters write a header, which the standard forbids.
    for rows in rows_of(path, "\t", skip=top_of(path).split(None, 1)[:1] == names[:1]):
        rows.check_width(len(names))
        stamps = start_s + np.arange(count, count + len(rows)) / rate_hz
        for column, info in enumerate(infos):
            values = rows.numbers(column)
            if not count and names[column].lower() == "cardiac":
                infos[column] = _cardiac(info, fields.get(names[column], {}), values, contents)
            contents.add(infos[column], stamps, values)
        count += len(rows)


def _cardiac(
    info: StreamInfo, said: dict[str, Any], wave: Floats, contents: Contents
) -> StreamInfo:
    """The standard has one name for an ECG and a pulse wave."""
    type = type_of(str(said.get("Description", "")))
    # The standard's own description, "continuous pulse measurement", is used for both.
    if type != "ECG":
        power = np.abs(np.fft.rfft(np.nan_to_num(wave) * np.hanning(len(wave)))) ** 2
        hz = np.fft.rfftfreq(len(wave), 1 / info.rate_hz)
        sharp, whole = (power[(hz > low) & (hz < 35)].sum() for low in (_SHARP_HZ, 1))
        type = "ECG" if info.rate_hz >= _SLOWEST_ECG_HZ and sharp > _SHARP_SHARE * whole else "PPG"
        contents.notes.append(f'By its rate and shape, "{info.name}" is taken for {type}.')
    return replace(info, type=type)
