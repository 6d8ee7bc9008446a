"""Whether a clip has a sound track: a browser that cannot decode one just plays it mute."""

import mmap
import re
from pathlib import Path

HEADER_BYTES = 16_384  # WebM and Ogg name their tracks at the start
_NAMED_TRACK = re.compile(rb"\x86[\x81-\xff]A_[A-Z]|\x01vorbis|OpusHead|\x7fFLAC|Speex   ")
_MP4_TRACK = re.compile(rb"hdlr.{8}soun", re.DOTALL)


def has_sound(clip: Path) -> bool:
    """False also for a file that cannot be read: the browser then reports that."""
    try:
        with clip.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            if clip.suffix.lower() in (".webm", ".ogv"):
                return bool(_NAMED_TRACK.search(data, 0, HEADER_BYTES))
            return bool(_MP4_TRACK.search(data, *_movie_box(data)))
    except (OSError, ValueError):
        return False


def _movie_box(data: mmap.mmap) -> tuple[int, int]:
    """Where an MP4 or MOV file describes its tracks, before or after their contents."""
    start = 0
    while start < len(data):
        size = int.from_bytes(data[start : start + 4])
        if size == 1:  # too large for four bytes
            size = int.from_bytes(data[start + 8 : start + 16])
        if data[start + 4 : start + 8] == b"moov":
            return start, min(start + size, len(data))
        if size < 8:
            break
        start += size
    return 0, 0
