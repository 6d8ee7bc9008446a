"""`replay --serve`: one recording, paced into the dashboard and the broker."""

import asyncio
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from monitor.cli.serving import announce, take_dashboard_port
from monitor.config.study import Study
from monitor.live.lifetime import run_beside, run_until_stopped, until_cancelled
from monitor.replays.opening import open_visit
from monitor.replays.playback import Playback
from monitor.replays.replay import Replay
from monitor.server.app import serve


def serve_replay(
    paths: Sequence[Path],
    study: Study,
    baseline: tuple[float, float] | None,
    no_browser: bool,
    duration_s: float | None,
) -> None:
    replay = Replay(open_visit(paths, study), baseline=baseline, explain=True)

    async def main(stop: asyncio.Event) -> None:
        with take_dashboard_port(study) as sock:
            paced = Playback(replay, study)
            announce(study, sock, paced.publisher.mqtt.address, no_browser)
            others = [paced.publisher.run(), until_cancelled(partial(serve, paced, sock))]
            await run_beside(paced.run(stop), others, stop)

    run_until_stopped(main, duration_s)
