"""Read a recording into a `History`, a piece at a time, so that its start shows at once."""

import asyncio
from pathlib import Path

import orjson

from monitor.config.study import Study
from monitor.contract.kinds import KINDS
from monitor.contract.roles import FACE
from monitor.contract.streams import Track
from monitor.errors import MonitorError
from monitor.live.history import History
from monitor.replays.opening import open_visit
from monitor.replays.replay import Replay
from monitor.store.recordings import OwnRecording


class Review:
    """Fills a history. The engine works in a thread; only the event loop changes the history."""

    def __init__(self, replay: Replay, published: Track | None = None) -> None:
        self.replay = replay
        self.history = History(live=False)
        self.read_until_s = 0.0
        self.loading = True
        self.problem = ""
        self._published = published is not None
        for block in published.blocks() if published else ():
            for text in block.values[:, 0]:
                message = orjson.loads(text)
                role = KINDS[message["kind"]].starts_with
                if replay.visit.consent.face or FACE not in (role, *message["inputs"]):
                    self.history.add_message(message, text.encode())
        for timed in replay.markers:
            self.history.add_marker(timed.t, timed.marker)

    async def read(self) -> None:
        steps = self.replay.steps()
        try:
            while (messages := await asyncio.to_thread(next, steps, None)) is not None:
                for message in () if self._published else messages:
                    self.history.add_message(message, orjson.dumps(message))
                self.history.collect(self.replay.engine)
                self.read_until_s = self.replay.engine.now_s
        except (MonitorError, OSError) as error:
            self.problem = str(error)
        finally:
            self.loading = False


def open_review(path: Path, study: Study) -> Review:
    """Open a review. Our own recording shows what was published, whatever the models are now."""
    visit = open_visit([path], study, as_recorded=True)
    if not isinstance(visit.recording, OwnRecording):
        return Review(Replay(visit, explain=True))
    # What drove stress was not recorded, and only the same models can tell.
    used = visit.recording.journal.start.models
    stress = [model for model in visit.models if model.card.kind == "stress"]
    same = all(used.get(model.card.name) == model.card.sha256 for model in stress)
    same &= used.keys() <= {model.card.name for model in visit.models}
    replay = Replay(visit, models=stress if same else [], explain=True)
    return Review(replay, visit.recording.messages)
