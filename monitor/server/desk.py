"""The operator's routes: begin and finish a session, mark it, and look after people's data."""

import asyncio
import hashlib
import logging
from typing import Any, Literal

from fastapi import APIRouter, Request, Response

from monitor.contract.markers import parse_marker
from monitor.errors import MonitorError
from monitor.live.protocols.protocol import read_notice
from monitor.live.protocols.stage import Presenter
from monitor.live.shell import Live
from monitor.server.overview import has_unnamed_recording, overview
from monitor.server.replies import reply
from monitor.server.stage_routes import require_session
from monitor.server.viewer import Viewer
from monitor.store.enrolment import Enrolment, enrol
from monitor.store.layout import list_people, recording_id
from monitor.store.profiles import Profile, Profiles
from monitor.store.withdrawal import find_holdings, forget

log = logging.getLogger(__name__)


class Arrival(Enrolment):
    # Whose signals the unnamed recording holds that has run since the monitor started.
    lead_in: Literal["theirs", "other"] | None = None
    ends: str | None = None  # the session that the operator has agreed to end


def _require_same_session(live: Live, meant: str | None) -> None:
    """A question that was left open in another tab must not end the next person's session."""
    if meant not in (None, live.session.id):
        goes_on = f" That of {live.session.profile.id} goes on." if live.session.profile else ""
        raise MonitorError(f"That session has already ended, so nothing was changed.{goes_on}")


def begin_session(live: Live, stage: Presenter, arrival: Arrival) -> None:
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
        profile = enrol(profiles, arrival, hashlib.sha256(notice.encode()).hexdigest())
        stage.stop()
        live.begin(profile)
    except OSError:
        live.finish()  # their answers could not be stored, so no earlier ones may go on
        raise
    finally:
        if lead_in and arrival.lead_in == "theirs" and live.session is not unnamed.session:
            unnamed.discard()
            log.info("Deleted %s, which was from before consent.", lead_in)


def desk_routes(live: Live, stage: Presenter, viewer: Viewer) -> APIRouter:
    routes = APIRouter()

    def state() -> Response:
        return reply(overview(live) | {"session": live.session.id, "stage": stage.view()})

    @routes.get("/desk")
    async def desk() -> Response:
        return state()

    @routes.get("/notice")
    async def notice() -> Response:
        return reply(read_notice(live.study.data_dir))

    @routes.post("/session")
    async def begin(arrival: Arrival) -> Response:
        await live.catch_up()
        _require_same_session(live, arrival.ends)
        begin_session(live, stage, arrival)
        viewer.forget()
        return state()

    @routes.delete("/session")
    async def finish(ends: str | None = None) -> Response:
        await live.catch_up()
        _require_same_session(live, ends)
        stage.stop()
        custody, session = live.sessions.custody, live.session
        live.finish()
        if not (path := session.path):
            return reply({})
        if session.recorder and session.recorder.failure and not custody.writing:
            raise MonitorError(f"The end of {path} was lost: {session.recorder.failure}.")
        return reply({"id": recording_id(path), "path": str(path), "waiting": custody.writing})

    @routes.post("/markers")
    async def mark(request: Request, session: str | None = None) -> Response:
        _require_same_session(live, session)
        text = (await request.body()).decode(errors="replace")
        marker = parse_marker(text, live.study.markers)
        require_session(live)
        live.mark(marker)
        return reply({"t": live.session.now_s(), "left_out": marker.left_out})

    @routes.get("/stations")
    async def stations() -> Response:
        return reply(live.publisher.mqtt.stations.latest())

    routes.include_router(_custody_routes(live, viewer))
    return routes


def _summary(profile: Profile) -> dict[str, Any]:
    return profile.summary() | profile.person.model_dump(include={"room_lux", "room_temp_c"})


def _custody_routes(live: Live, viewer: Viewer) -> APIRouter:
    routes = APIRouter()

    @routes.get("/participants")
    async def participants() -> Response:
        people, faults = await asyncio.to_thread(list_people, live.study.data_dir)
        damaged = [_summary(Profile(id=id)) | {"problem": text} for id, text in faults.items()]
        return reply([*map(_summary, people), *damaged])

    @routes.delete("/participants/{participant}")
    async def withdraw(participant: str) -> Response:
        held = await asyncio.to_thread(find_holdings, live.study, participant)
        if live.session.profile and live.session.profile.id.lower() == participant.lower():
            live.finish()
        viewer.forget()
        return reply(await asyncio.to_thread(forget, live.study, held))

    return routes
