"""The routes by which the operator starts a protocol and the participant's page follows it."""

import asyncio
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, ConfigDict, StringConstraints

from monitor.config.study import Study
from monitor.contract.markers import Rect
from monitor.errors import MonitorError
from monitor.live.protocols.protocol import Clips, load_protocol, protocol_paths
from monitor.live.protocols.screens import clip_folder, playable_clips, spell_out
from monitor.live.protocols.stage import Presenter
from monitor.live.shell import Live
from monitor.server.replies import reply

Page = Annotated[str, StringConstraints(max_length=64)]  # the name that a page gives itself
Fault = Annotated[str, StringConstraints(max_length=100)]


class Choice(BaseModel):
    protocol: str


class Report(BaseModel):
    """What a participant's page says of a slide."""

    model_config = ConfigDict(allow_inf_nan=False)

    page: Page = ""
    rect: Rect | None = None  # where a clip's picture lies
    answers: dict[str, float] | None = None
    failed: Fault | None = None  # why a clip did not play
    faults: dict[str, Fault] | None = None  # by name, of the clips that the check could not play


def require_session(live: Live) -> None:
    """Refuse what would seem to be stored and be lost."""
    if live.session.profile is None and live.session.recorder is None:
        raise MonitorError(
            "No session is running, so nothing would be stored.",
            "Start one on the Participant page.",
        )


def stage_routes(live: Live, stage: Presenter) -> APIRouter:
    routes, study = APIRouter(), live.study

    @routes.get("/protocols")
    async def protocols() -> Response:
        names = protocol_paths(study.data_dir)
        return reply([await asyncio.to_thread(_listed, study, name) for name in names])

    @routes.post("/stage")
    async def start(choice: Choice) -> Response:
        require_session(live)
        session, protocol = live.session, load_protocol(study.data_dir, choice.protocol)
        slides = await asyncio.to_thread(spell_out, protocol, study, stage.next_trial())
        if live.session is not session:
            raise MonitorError("The session has changed.", "Start the protocol again.")
        stage.start(protocol.title, slides)
        return reply(stage.view())

    @routes.delete("/stage")
    async def stop() -> Response:
        stage.stop()
        return reply(stage.view())

    @routes.post("/stage/{action}")
    async def steer(action: Literal["pause", "resume", "dismiss"]) -> Response:
        {"pause": stage.pause, "resume": stage.resume, "dismiss": stage.dismiss_alerts}[action]()
        return reply(stage.view())

    @routes.post("/stage/{key}/skip")
    async def skip(key: str) -> Response:
        stage.skip(key)
        return reply(stage.view())

    @routes.post("/stage/{key}/end")
    async def end(key: str) -> Response:
        stage.end_early(key)
        return reply(stage.view())

    routes.include_router(_page_routes(stage))
    return routes


def _page_routes(stage: Presenter) -> APIRouter:
    routes = APIRouter()

    @routes.get("/stage")
    async def view(page: Page | None = None) -> Response:
        if page is not None:  # it gives its name while it is in full screen
            stage.admit(page)
        return reply(stage.view(page))

    @routes.post("/screens/{page}")
    async def relieve(page: Page) -> Response:
        stage.admit(page, relieve=True)
        return reply(stage.view(page))

    @routes.post("/screens/{page}/leave")
    async def leave(page: Page) -> Response:
        stage.leave(page)
        return reply({})

    @routes.post("/stage/{key}/shown")
    async def shown(key: str, report: Report) -> Response:
        if stage.admit(report.page):
            stage.shown(key, report.rect)
        return reply({})

    @routes.post("/stage/{key}/done")
    async def done(key: str, report: Report) -> Response:
        if not stage.admit(report.page):
            return reply(stage.view(report.page))
        if report.faults is not None:
            stage.checked(key, report.faults)
        elif report.failed:
            stage.failed(key, report.failed)
        else:
            stage.done(key, report.answers)
        return reply(stage.view(report.page))

    @routes.get("/stage/{key}/clips/{unit}")
    async def clip(key: str, unit: str) -> FileResponse:
        slides = stage.position.slides if key == stage.position.key else ()
        path = next((slide.clip for slide in slides if slide.clip and slide.unit == unit), None)
        if path is None or not path.is_file():
            raise HTTPException(404, "No such clip is being shown")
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
