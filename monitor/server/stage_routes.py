"""The routes by which the operator starts a protocol and the participant's page follows it."""

import asyncio
import time

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, ConfigDict

from monitor.config.study import Study
from monitor.contract.markers import Rect
from monitor.errors import MonitorError
from monitor.live.protocols.protocol import Clips, load_protocol, protocol_paths
from monitor.live.protocols.screens import clip_folder, playable_clips, spell_out
from monitor.live.protocols.stage import Presenter
from monitor.live.shell import Live
from monitor.server.replies import reply


class Choice(BaseModel):
    protocol: str


class Report(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    rect: Rect | None = None  # where a clip's picture lies
    answers: dict[str, float] | None = None
    failed: bool = False  # a clip did not play


def stage_routes(live: Live, stage: Presenter) -> APIRouter:
    routes, study = APIRouter(), live.study

    @routes.get("/protocols")
    async def protocols() -> Response:
        names = protocol_paths(study.data_dir)
        return reply([await asyncio.to_thread(_listed, study, name) for name in names])

    @routes.get("/stage")
    async def view(watching: bool = False) -> Response:
        if watching:
            stage.watched_at = time.monotonic()
        return reply(stage.view())

    @routes.post("/stage")
    async def start(choice: Choice) -> Response:
        protocol = load_protocol(study.data_dir, choice.protocol)
        stage.start(
            protocol.title, await asyncio.to_thread(spell_out, protocol, study, stage.next_trial)
        )
        return reply(stage.view())

    @routes.delete("/stage")
    async def stop() -> Response:
        stage.stop()
        return reply(stage.view())

    @routes.post("/stage/{key}/shown")
    async def shown(key: str, report: Report) -> Response:
        stage.shown(key, report.rect)
        return reply({})

    @routes.post("/stage/{key}/done")
    async def done(key: str, report: Report) -> Response:
        if report.failed and stage.screen and key == stage.key:
            stage.stop(f"stopped, since the browser could not play {stage.screen.label}.")
        stage.done(key, report.answers)
        return reply(stage.view())

    @routes.get("/stage/{key}/clip")
    async def clip(key: str) -> FileResponse:
        path = stage.screen.clip if stage.screen and key == stage.key else None
        if path is None or not path.is_file():
            raise HTTPException(404, "No clip is being shown")
        return FileResponse(path)

    return routes


def _listed(study: Study, name: str) -> dict[str, str]:
    entry = {"name": name, "title": name}
    try:
        protocol = load_protocol(study.data_dir, name)
        entry |= {"title": protocol.title, "summary": protocol.summary}
        for step in protocol.steps:
            if isinstance(step, Clips):
                playable_clips(clip_folder(step, study))
    except MonitorError as error:
        entry["problem"] = str(error)
    return entry
