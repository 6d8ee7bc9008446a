"""The journal: a recording's stream of whatever arrival time decided, one JSON object a sample.

Times named `t` or `at`, and those of holds, count from the origin; all others are on the
recorder's clock.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from monitor.config.study import Study
from monitor.contract.markers import Clip, Marker
from monitor.contract.messages import Source
from monitor.dsp.clock import Correction
from monitor.engine.lanes import Hold
from monitor.engine.person import Person
from monitor.errors import validating


class _Entry(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Start(_Entry):
    entry: Literal["start"] = "start"
    version: str
    source: Source
    participant: str | None
    feed: bool  # whether they agreed to agents reading their estimates
    unix_offset_s: float
    settings: dict[str, Any]
    person: Person
    models: dict[str, str]  # name -> checksum

    def study(self) -> Study:
        with validating("The recorded settings are damaged"):
            # A recording may be a stranger's, so it must never name code to run.
            return Study.model_validate({k: v for k, v in self.settings.items() if k != "features"})


class Origin(_Entry):
    entry: Literal["origin"] = "origin"
    stamp_s: float


class Use(_Entry):
    """A stream fills a role from its sample `first` on, until another takes the role."""

    entry: Literal["use"] = "use"
    stream: int
    role: str
    first: int


class Release(_Entry):
    """From its sample `first` on, a stream no longer fills a role."""

    entry: Literal["release"] = "release"
    stream: int
    role: str
    first: int
    newest_t: float | None  # of the role so far: its next stream counts only after this


class Clock(_Entry):
    entry: Literal["clock"] = "clock"
    stream: int
    correction: Correction


class WallClock(_Entry):
    """The computer's wall clock has moved against the recorder's."""

    entry: Literal["wall_clock"] = "wall_clock"
    after_t: float
    unix_at_zero: float


class Held(_Entry):
    entry: Literal["hold"] = "hold"
    hold: Hold


class Marked(_Entry):
    entry: Literal["marker"] = "marker"
    t: float
    at: float
    marker: Marker


class Shown(_Entry):
    """A clip's regions and brightness, the first time that a marker names it."""

    entry: Literal["clip"] = "clip"
    key: str
    clip: Clip


class End(_Entry):
    entry: Literal["end"] = "end"
    t: float


Entry = Start | Origin | Use | Release | Clock | WallClock | Held | Marked | Shown | End
_RECORDED_SETTINGS: dict[str, Any] = {
    **dict.fromkeys(("screen", "room", "streams", "markers"), True),
    "stimuli": {"rect"},
}


def recorded_settings(study: Study) -> dict[str, Any]:
    """The settings that shape the messages. Paths and the broker's address stay out."""
    given = study.model_dump(mode="json", include=_RECORDED_SETTINGS, exclude_unset=True)
    return {"station": study.station, **given}


@dataclass
class Journal:
    """The entries, sorted by what they are for."""

    start: Start
    origin_s: float | None = None
    roles: list[Use | Release] = field(default_factory=list)
    corrections: dict[int, list[Correction]] = field(default_factory=lambda: defaultdict(list))
    wall_clock: list[tuple[float, float]] = field(default_factory=list)
    holds: list[Hold] = field(default_factory=list)
    markers: list[Marked] = field(default_factory=list)
    clips: dict[str, Clip] = field(default_factory=dict)
    end_t: float | None = None  # None if the run was killed


def parse_journal(texts: Iterable[str]) -> Journal | None:
    adapter: TypeAdapter[Entry] = TypeAdapter(Annotated[Entry, Field(discriminator="entry")])
    entries = map(adapter.validate_json, texts)
    start = next(entries, None)
    if not isinstance(start, Start):
        return None
    journal = Journal(start)
    for entry in entries:
        match entry:
            case Origin():
                journal.origin_s = entry.stamp_s
            case Use() | Release():
                journal.roles.append(entry)
            case Clock():
                journal.corrections[entry.stream].append(entry.correction)
            case WallClock():
                journal.wall_clock.append((entry.after_t, entry.unix_at_zero))
            case Held():
                journal.holds.append(entry.hold)
            case Marked():
                journal.markers.append(entry)
            case Shown():
                journal.clips[entry.key] = entry.clip
            case End():
                journal.end_t = entry.t
    return journal
