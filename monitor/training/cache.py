"""Where the public data sets are, and the cache for what is made from them.

Nothing from a lab's own recordings is cached: a copy here would outlive a person's withdrawal.
"""

import os
import tarfile
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs

from monitor.errors import MonitorError

_CHECKOUT = Path(__file__).parents[2]


def cache_folder(topic: str) -> Path:
    folder = platformdirs.user_cache_path("affect-monitor", appauthor=False) / topic
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def find_dataset(name: str, root: Path | None = None) -> Path:
    """The folder `root/name`, or the archive `root/name.tar.xz` unpacked."""
    beside_checkout = _CHECKOUT.parent / "shared" / "data"
    root = root or Path(os.environ.get("AFFECT_MONITOR_DATASETS", beside_checkout))
    if (root / name).is_dir():
        return root / name
    if (archive := root / f"{name}.tar.xz").is_file():
        return _unpacked(archive)
    raise MonitorError(
        f"The data set {name} is not in {root}, as a folder or as a .tar.xz archive. "
        "Name the folder that holds it with --datasets DIR; docs/training.md lists the sources."
    )


def _unpacked(archive: Path) -> Path:
    name, stat = archive.name.removesuffix(".tar.xz"), archive.stat()
    folder = cache_folder("datasets") / f"{name}-{stat.st_size}-{int(stat.st_mtime)}"
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            whole = Path(scratch) / "whole"
            try:
                with tarfile.open(archive) as tar:
                    tar.extractall(whole, filter="data")
            except (tarfile.TarError, EOFError) as error:
                raise MonitorError(f"Cannot unpack {archive}: {error}. Fetch it again.") from None
            with suppress(OSError):  # another process got there first
                whole.rename(folder)
    return folder / name if (folder / name).is_dir() else folder
