"""The routes of the Recordings page, and of a review's notes and marks."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse

from monitor.errors import MonitorError
from monitor.live.history import History
from monitor.live.shell import Live
from monitor.server.replies import reply
from monitor.server.results import REPORT, TABLES, Results
from monitor.server.viewer import Viewer
from monitor.store.layout import UNNAMED, delete_recording, list_recordings
from monitor.store.locks import is_open
from monitor.store.marks import Mark, change_marks, read_marks
from monitor.store.recordings import recorded_source

MAX_NOTES = 500
# The report has styles of its own and no script.
_REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"


def recording_routes(viewer: Viewer) -> APIRouter:
    routes, monitor = APIRouter(), viewer.monitor
    data_dir, results = monitor.study.data_dir, Results(monitor.study)
    sources: dict[Path, str | None] = {}

    def entries(writing: Path | None) -> list[dict[str, Any]]:
        found = []
        for name, path in list_recordings(data_dir).items():
            with suppress(FileNotFoundError):  # it was deleted just now
                sources[path] = sources.get(path) or recorded_source(path)
                about = {"open": path == writing, "source": sources[path]}
                found.append(_entry(name, path) | about | {"results": results.state(path)})
        return found

    @routes.get("/recordings")
    async def recordings() -> Response:
        writing = monitor.session.path if isinstance(monitor, Live) else None
        return reply(await asyncio.to_thread(entries, writing))

    @routes.post("/results/{name:path}")
    async def make_results(name: str) -> Response:
        results.start(_finished(viewer, name))
        return reply({})

    @routes.get("/results/{folder}/{stem}/{file}")
    async def result(
        folder: str, stem: str, file: Literal["report.html", "tables.zip"]
    ) -> Response:
        path = results.file(viewer.path_of(f"{folder}/{stem}"), file)
        headers = {"cache-control": "no-store"}
        if file == REPORT:
            return FileResponse(path, headers=headers | {"content-security-policy": _REPORT_POLICY})
        return FileResponse(path, headers=headers, filename=f"{path.parent.name}_{TABLES}")

    if isinstance(monitor, Live):

        @routes.delete("/recordings/{name:path}")
        async def delete(name: str) -> Response:
            path = _finished(viewer, name)
            if ending := results.cancel(path):
                await asyncio.wait([ending])
            viewer.forget()
            await asyncio.to_thread(delete_recording, data_dir, path)
            return reply({})

    routes.include_router(_mark_routes(viewer))
    return routes


def _mark_routes(viewer: Viewer) -> APIRouter:
    routes, monitor = APIRouter(), viewer.monitor

    @routes.get("/notes/{name:path}")
    async def notes(name: str) -> Response:
        if not name:  # of the present
            shown = monitor.session if isinstance(monitor, Live) else monitor.review
            return reply(_notes(shown.history) | {"marks": []})
        history = (await viewer.review(name)).history
        marks = [mark.model_dump() for mark in read_marks(viewer.path_of(name))]
        return reply(_notes(history) | {"marks": marks})

    @routes.post("/marks/{name:path}")
    async def add(name: str, mark: Mark) -> Response:
        end_s = (await viewer.review(name)).replay.end_t
        if mark.start_s >= end_s:
            raise MonitorError("That stretch begins after the recording's end.")
        inside = mark.model_copy(update={"end_s": min(mark.end_s, round(end_s, 3))})
        return await store(name, lambda marks: marks | {inside})

    @routes.delete("/marks/{name:path}")
    async def remove(name: str, mark: Mark) -> Response:
        return await store(name, lambda marks: marks - {mark})

    async def store(name: str, change: Callable[[set[Mark]], set[Mark]]) -> Response:
        path, visit = _finished(viewer, name), (await viewer.review(name)).replay.visit
        whose = visit.participant, visit.unix_at_zero
        await asyncio.to_thread(change_marks, monitor.study.data_dir, path, *whose, change)
        return reply({})

    return routes


def _finished(viewer: Viewer, name: str) -> Path:
    path = viewer.path_of(name)
    if is_open(viewer.monitor.study.data_dir, path):
        raise MonitorError("That recording is still being written. Finish its session first.")
    return path


def _notes(history: History) -> dict[str, Any]:
    notes = [{"t": note.t, "text": note.label} for note in history.notes()]
    return {"notes": notes[:MAX_NOTES], "more": max(len(notes) - MAX_NOTES, 0)}


def _entry(name: str, path: Path) -> dict[str, Any]:
    stat, folder = path.stat(), path.parent.name
    return {
        "id": name,
        "name": path.stem,
        "participant": None if folder == UNNAMED else folder,
        "modified": stat.st_mtime,
        "bytes": stat.st_size,
    }
