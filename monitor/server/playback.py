"""The routes of `replay --serve`, where the dashboard's controls steer the feed too."""

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from monitor.replays.playback import Playback
from monitor.server.replies import reply


class Controls(BaseModel):
    t: float | None = Field(None, allow_inf_nan=False)
    playing: bool | None = None
    speed: float | None = Field(None, gt=0, le=100)


def playback_routes(paced: Playback) -> APIRouter:
    routes = APIRouter()

    @routes.get("/desk")
    async def desk() -> Response:
        about = {"station": paced.study.station, "source": "replay", "feed": paced.feeds_agents}
        return reply(about | {"playback": paced.playback, "problems": paced.problems()})

    @routes.post("/playback")
    async def control(controls: Controls) -> Response:
        paced.control(controls.t, controls.playing, controls.speed)
        return reply(paced.playback)

    return routes
