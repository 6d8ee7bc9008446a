"""Which exported files hold whose data, noted beside them so that withdrawal can find them."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from monitor.errors import validating
from monitor.store.atomic import write_text

INDEX_NAME = ".affect-monitor-export.json"


class Index(BaseModel):
    format_version: Literal[1] = 1
    files: dict[str, list[str]] = {}  # path from the index's folder -> participants


def read_index(folder: Path) -> Index:
    path = folder / INDEX_NAME
    with validating(f"{path} is damaged", "Delete that export."):
        return Index.model_validate_json(path.read_bytes()) if path.exists() else Index()


def note_export(folder: Path, people_in: Mapping[Path, Iterable[str]]) -> None:
    """Add files that were just written under `folder`, and drop those that are gone."""
    files = read_index(folder).files
    for path, people in people_in.items():
        files[path.resolve().relative_to(folder.resolve()).as_posix()] = sorted(set(people))
    files = {name: people for name, people in files.items() if people and (folder / name).exists()}
    if files:
        write_text(folder / INDEX_NAME, Index(files=files).model_dump_json())
    else:
        (folder / INDEX_NAME).unlink(missing_ok=True)
