"""The operator's routes: begin and finish a session, mark it, and look after people's data."""

import asyncio
import hashlib
import logging
from typing import Literal

from fastapi import APIRouter, Request, Response

from monitor.contract.markers import parse_marker
from monitor.errors import MonitorError
from monitor.live.protocols.protocol import read_notice
from monitor.live.protocols.stage import Presenter
from monitor.live.shell import Live
from monitor.server.overview import has_unnamed_recording, overview
from monitor.server.replies import reply
from monitor.server.viewer import Viewer
from monitor.store.enrolment import Enrolment, enrol
from monitor.store.layout import UNNAMED, delete_recording, list_people, recording_id
from monitor.store.profiles import Profile, Profiles
from monitor.store.withdrawal import find_holdings, forget

log = logging.getLogger(__name__)


class Arrival(Enrolment):
    # Whose signals the unnamed recording holds that has run since the monitor started.
    lead_in: Literal["theirs", "other"] | None = None


def begin_session(live: Live, arrival: Arrival) -> None:
    """Begin a session. Only the operator can say whose an unnamed recording is; we never guess.

    If it is this person's it goes, whatever they agree to: it names nobody, so withdrawal could
    never find it or what was made from it.
    """
    unnamed = live.sessions.custody
    lead_in = live.session.path if has_unnamed_recording(live) else None
    if lead_in and arrival.lead_in is None:
        raise MonitorError("An unnamed recording is running. Say whose signals it holds.")
    notice = read_notice(live.study.data_dir)
    profiles = Profiles(live.study.data_dir)
    try:
        live.begin(enrol(profiles, arrival, hashlib.sha256(notice.encode()).hexdigest()))
    except OSError:
        live.finish()  # their answers could not be stored, so no earlier ones may go on
        raise
    finally:
        if lead_in and arrival.lead_in == "theirs" and live.session is not unnamed.session:
            unnamed.discard()
            log.info("Deleted %s, which was from before consent.", lead_in)


def desk_routes(live: Live, stage: Presenter, viewer: Viewer) -> APIRouter:
    routes = APIRouter()

    @routes.get("/desk")
    async def desk() -> Response:
        return reply(overview(live) | {"stage": stage.view()})

    @routes.get("/notice")
    async def notice() -> Response:
        return reply(read_notice(live.study.data_dir))

    @routes.post("/session")
    async def begin(arrival: Arrival) -> Response:
        await live.catch_up()
        begin_session(live, arrival)
        viewer.forget()
        return reply(overview(live))

    @routes.delete("/session")
    async def finish() -> Response:
        await live.catch_up()
        custody, session = live.sessions.custody, live.session
        live.finish()
        if not (path := session.path):
            return reply({})
        if session.recorder and session.recorder.failure and not custody.writing:
            raise MonitorError(f"The end of {path} was lost: {session.recorder.failure}.")
        return reply({"id": recording_id(path), "path": str(path), "waiting": custody.writing})

    @routes.post("/markers")
    async def mark(request: Request) -> Response:
        text = (await request.body()).decode(errors="replace")
        live.mark(parse_marker(text, live.study.markers))
        return reply({"t": live.session.now_s()})

    @routes.get("/stations")
    async def stations() -> Response:
        return reply(live.publisher.mqtt.stations.latest())

    routes.include_router(_custody_routes(live, viewer))
    return routes


def _custody_routes(live: Live, viewer: Viewer) -> APIRouter:
    routes = APIRouter()

    @routes.get("/participants")
    async def participants() -> Response:
        people, faults = await asyncio.to_thread(list_people, live.study.data_dir)
        damaged = [Profile(id=id).summary() | {"problem": text} for id, text in faults.items()]
        return reply([*(profile.summary() for profile in people), *damaged])

    @routes.delete("/participants/{participant}")
    async def withdraw(participant: str) -> Response:
        held = await asyncio.to_thread(find_holdings, live.study, participant)
        if live.session.profile and live.session.profile.id.lower() == participant.lower():
            live.finish()
        viewer.forget()
        return reply(await asyncio.to_thread(forget, live.study, held))

    @routes.delete(f"/recordings/{UNNAMED}/{{name}}")
    async def discard(name: str) -> Response:
        path = viewer.path_of(f"{UNNAMED}/{name}")
        viewer.forget()
        delete_recording(live.study.data_dir, path)
        return reply({})

    return routes
