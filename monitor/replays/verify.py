"""Compare the messages that a live run gave with those that its recording gives now."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import orjson

from monitor import __version__
from monitor.config.study import Study
from monitor.contract.messages import Message
from monitor.contract.streams import Recording
from monitor.errors import MonitorError
from monitor.replays.opening import open_visit
from monitor.replays.replay import Replay
from monitor.store.profiles import Consent
from monitor.store.recorder import shortfall_mark
from monitor.store.recordings import OwnRecording

SHOWN_DIFFERENCES = 3


@dataclass
class Verification:
    equal: int = 0
    different: int = 0
    examples: list[str] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)  # of version or models, since the run
    notes: list[str] = field(default_factory=list)
    cut_short: bool = False  # the disk did not take all of it

    def differs(self, message: Message, how: str) -> None:
        self.different += 1
        if len(self.examples) < SHOWN_DIFFERENCES:
            self.examples.append(f"{message['kind']} {message['seq']} at {message['t']} s: {how}")


def verify(files: Sequence[Path] | Recording, study: Study) -> Verification:
    visit = open_visit(files, study, as_recorded=True)
    recording = visit.recording
    if not isinstance(recording, OwnRecording):
        raise MonitorError(
            f"{recording.name} was not recorded by affect-monitor, so it holds no messages to "
            "compare with. Use `replay`."
        )
    # A later refusal does not change what was published, and nothing is written here.
    replay = Replay(replace(visit, consent=Consent()))
    result = Verification(changes=list(_changes(recording, replay)), notes=replay.notes)
    if not isinstance(files, Recording):
        result.cut_short = any(shortfall_mark(path).exists() for path in files)
    published = _Published(recording)
    killed = recording.journal.end_t is None
    steps = replay.steps() if replay.follows_journal else ()
    # In the order given: a trial whose markers came late follows messages with a later `t`.
    for message in (m for step in steps for m in sorted(step, key=lambda m: m["seq"])):
        given = published.next(message["kind"])
        if given == message:
            result.equal += 1
        elif given is not None:
            keys = [key for key in {**given, **message} if given.get(key) != message.get(key)]
            how = (f"{key} was {given.get(key)}, is {message.get(key)}" for key in keys[:3])
            result.differs(message, "; ".join(how))
        elif not killed:
            result.differs(message, "only the replay has it")
    for message in published.rest():
        result.differs(message, "the replay lacks it")
    return result


def _changes(recording: OwnRecording, replay: Replay) -> Iterator[str]:
    start = recording.journal.start
    if start.version != __version__:
        yield f"It was recorded with version {start.version}; this is {__version__}."
    now = {model.card.name: model.card.sha256 for model in reversed(replay.visit.models)}
    for name in sorted(now.keys() | start.models.keys()):
        if name not in now:
            yield f"The model {name} is missing; name its place with --data-dir or --study."
        elif name not in start.models:
            yield f"The model {name} was not there during the recording."
        elif now[name] != start.models[name]:
            yield f"The model {name} is a different one from the recording's."


class _Published:
    """The recorded messages, by kind, read no further ahead than needed."""

    def __init__(self, recording: OwnRecording) -> None:
        blocks = recording.messages.blocks() if recording.messages else ()
        self._texts = (text for block in blocks for text in block.values[:, 0])
        self._name = recording.name
        self._waiting: dict[str, deque[Message]] = defaultdict(deque)

    def _read(self) -> bool:
        if (text := next(self._texts, None)) is not None:
            try:
                message = orjson.loads(text)
                self._waiting[message["kind"]].append({"seq": None, "t": None} | message)
            except (ValueError, TypeError, KeyError):
                raise MonitorError(f"A message in {self._name} is damaged.") from None
        return text is not None

    def next(self, kind: str) -> Message | None:
        while not self._waiting[kind] and self._read():
            pass
        return self._waiting[kind].popleft() if self._waiting[kind] else None

    def rest(self) -> Iterator[Message]:
        while self._read():
            pass
        return (message for messages in self._waiting.values() for message in messages)
