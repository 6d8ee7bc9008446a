"""How processes share a data folder: one lock for its shared files, and a claim on each open one.

The system releases both when their holder dies. They are empty files, so a full disk can take them.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from monitor.errors import MonitorError
from monitor.store.atomic import private_folder

if TYPE_CHECKING:
    from filelock import BaseFileLock

OWN_FOLDER = ".affect-monitor"  # in the data folder, for our own bookkeeping
WAIT_S = 30.0


def digest(name: str) -> str:
    """A file name that stands for `name`, in any letter case, without showing it."""
    return hashlib.sha256(name.lower().encode()).hexdigest()[:32]


def own_folder(data_dir: Path, part: str = "") -> Path:
    """The folder for bookkeeping, or a part of it. It is made if need be."""
    try:
        for folder in (data_dir, data_dir / OWN_FOLDER, data_dir / OWN_FOLDER / part):
            private_folder(folder)
    except OSError as error:
        raise _unwritable(data_dir, error) from None
    return folder


def data_folder_of(path: Path) -> Path | None:
    """The data folder that a file lies in, if any."""
    return next((up for up in path.resolve().parents if (up / OWN_FOLDER).is_dir()), None)


@contextmanager
def locked(data_dir: Path, wait_s: float = WAIT_S) -> Iterator[None]:
    """Hold the data folder's lock, to read, change and write a shared file. It can be nested."""
    from filelock import FileLock, Timeout  # late: what only reads need not wait for the import

    lock = FileLock(own_folder(data_dir).resolve() / "lock", is_singleton=True)
    try:
        lock.acquire(wait_s, poll_interval=0.005)
    except Timeout:
        raise MonitorError(
            f"Another program keeps {data_dir} locked.", "If it is paused, let it go on or end it."
        ) from None
    try:
        yield
    finally:
        lock.release()


class Claim:
    """Tells other processes that a file of the data folder is open, until it is released."""

    def __init__(self, lock: "BaseFileLock") -> None:
        self._lock = lock

    def release(self) -> None:
        with suppress(OSError):  # Windows keeps an open file, and its lock then removes it
            Path(self._lock.lock_file).unlink()
        self._lock.release()


def claim(data_dir: Path, path: Path) -> Claim | None:
    """Claim a file, which need not exist yet. Gives nothing if someone has it."""
    from filelock import FileLock, Timeout

    lock = FileLock(_claim_file(data_dir, path), thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return None
    except OSError as error:
        raise _unwritable(data_dir, error) from None
    return Claim(lock)


def is_open(data_dir: Path, path: Path) -> bool:
    """Whether a running monitor has claimed the file."""
    if free := claim(data_dir, path):
        free.release()
    return free is None


def _unwritable(data_dir: Path, error: OSError) -> MonitorError:
    remedy = "Name another folder with --data-dir."
    return MonitorError(f"Cannot write in {data_dir}: {error.strerror}.", remedy)


def _claim_file(data_dir: Path, path: Path) -> Path:
    return own_folder(data_dir, "open") / digest(f"{path.parent.name}/{path.name}")
