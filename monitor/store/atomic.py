"""The one way in which a file is written: it takes its name only once it is whole."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

SCRATCH_PATTERN = ".*.part"  # what a killed writer leaves


def private_folder(path: Path) -> None:
    path.mkdir(mode=0o700, parents=True, exist_ok=True)


@contextmanager
def atomic_file(path: Path, *, private: bool = True, durable: bool = False) -> Iterator[IO[bytes]]:
    """Write `path` so that a crash or a full disk leaves the old file or the new one.

    A private file is its owner's alone. A durable one also survives a power cut, which is slow.
    """
    scratch = path.with_name(f".{path.name}.{os.getpid()}-{threading.get_ident()}.part")
    try:
        scratch.touch(mode=0o600 if private else 0o666)
        with scratch.open("wb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str, *, private: bool = True, durable: bool = False) -> Path:
    with atomic_file(path, private=private, durable=durable) as file:
        file.write(text.encode(errors="replace"))
    return path
