"""From paths to recordings: what kind each file is, and which files make up one visit."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from monitor.config.study import Study
from monitor.contract.roles import FACE
from monitor.contract.streams import Recording
from monitor.errors import MonitorError, reading
from monitor.inputs.files.e4_export import e4_recording, is_export, signal_of
from monitor.inputs.files.gazepoint_csv import gazepoint_recording, is_gazepoint
from monitor.inputs.files.visits import Outline, group, merge, outline
from monitor.inputs.files.xdf_file import xdf_recording

log = logging.getLogger(__name__)

VIDEO_ENDINGS = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv")
TABLE_ENDINGS = (".csv", ".tsv", ".txt")
_KINDS = "XDF, an E4 folder or zip, EmbracePlus Avro, a Gazepoint CSV or TSV, and video"


def open_recording(paths: Sequence[Path], study: Study) -> Recording:
    """One visit's files, merged by their clocks."""
    if not paths:
        raise MonitorError(f"No recording was given. These can be read: {_KINDS}.")
    if len(paths) > 1:
        # An export's folder may hold other visits' files too, so here it stands only for itself.
        found = ([path] if path.is_dir() and is_export(path) else _expand([path]) for path in paths)
        files = list({file.resolve(): file for some in found for file in some}.values())
    else:
        visits = group_visits(paths, study)
        files = next((visit for visit in visits if paths[0] in visit), visits[0])
        if len(visits) > 1 and paths[0] not in files:
            raise MonitorError(
                f"{paths[0]} holds {len(visits)} visits. Name the files of one, such as {files[0]}."
            )
    recordings = [_open(file, study) for file in files]
    return recordings[0] if len(recordings) == 1 else merge(recordings)


def group_visits(
    paths: Sequence[Path],
    study: Study,
    map_files: Callable[[Callable[[Path], Outline], Sequence[Path]], Iterable[Outline]] = map,
) -> list[list[Path]]:
    """Sort files and folders into visits. Each file is read once, through `map_files`."""
    files = list(_expand(paths))
    if len(files) < 2:
        return [files] if files else []
    visits, notes = group(list(map_files(partial(_outline, study=study), files)))
    for note in notes:
        log.warning(note)
    return visits


def _outline(path: Path, study: Study) -> Outline:
    if path.suffix.lower() in VIDEO_ENDINGS:
        return Outline(path, frozenset({FACE}))  # reading a video takes minutes
    try:
        return outline(path, _open(path, study), study)
    except Exception:  # one odd file must not end a batch; opening it later names its fault
        return Outline(path, frozenset(), alone=True)


def _expand(paths: Sequence[Path]) -> Iterator[Path]:
    seen = set()
    for path in paths:
        if not path.exists():
            raise MonitorError(f"{path} does not exist.")
        found = list(_recordings_in(path)) if path.is_dir() else [path]
        if not found:
            raise MonitorError(f"{path} holds no recording. These can be read: {_KINDS}.")
        for file in found:
            if file.resolve() not in seen:
                seen.add(file.resolve())
                yield file


def _recordings_in(folder: Path) -> Iterator[Path]:
    """The recordings in a folder. One that holds an E4's files stands for that export."""
    if is_export(folder):
        yield folder
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "__MACOSX")):
            continue
        if path.is_dir():
            yield from () if path.is_symlink() else _recordings_in(path)
        elif path.is_file() and _is_recording(path):
            yield path


def _is_recording(path: Path) -> bool:
    ending = path.suffix.lower()
    if ending in VIDEO_ENDINGS:
        return not path.with_suffix(".xdf").exists()  # else that holds the face already
    if ending == ".zip":
        unpacked = path.with_suffix("")
        return is_export(path) and not (unpacked.is_dir() and is_export(unpacked))
    if ending in TABLE_ENDINGS:
        # Gazepoint's second export repeats one row of the first for each fixation.
        return not path.stem.lower().endswith("_fixations") and is_gazepoint(path)
    return ending in (".xdf", ".avro")


def _open(path: Path, study: Study) -> Recording:
    with reading(path):
        return e4_recording(path) if path.is_dir() else _open_file(path, study)


def _open_file(path: Path, study: Study) -> Recording:
    if not path.is_file():
        raise MonitorError(f"{path} is not a regular file.")
    with path.open("rb") as file:
        magic, ending = file.read(4), path.suffix.lower()
    if not magic:
        raise MonitorError(f"{path} is empty.")
    if magic == b"XDF:" or ending == ".xdf":
        return xdf_recording(path)
    if magic == b"Obj\x01" or ending == ".avro":
        from monitor.inputs.files.embrace_avro import embrace_recording

        return embrace_recording(path)
    if ending in VIDEO_ENDINGS:
        from monitor.inputs.files.video import video_recording

        return video_recording(path, study)
    if ending == ".zip" or (signal_of(path) and not is_gazepoint(path)):
        return e4_recording(path)
    if ending in TABLE_ENDINGS or is_gazepoint(path):
        return gazepoint_recording(path)
    if ending in (".gz", ".xdfz"):
        raise MonitorError(f"{path} is compressed. Unpack it first, with gzip.")
    raise MonitorError(f"{path} is not a recording. These can be read: {_KINDS}.")
