"""Participants' profiles: one versioned JSON file each, under `data_dir/profiles`."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, TypeAdapter

from monitor.config.study import Name
from monitor.contract.roles import ROLES
from monitor.engine.person import Person
from monitor.errors import MonitorError, validating
from monitor.store.atomic import private_folder, write_text
from monitor.store.versioned import read_versioned

FORMAT_VERSION = 1
_NAME = TypeAdapter(Name)


class Consent(BaseModel):
    """What a participant agreed to. The defaults also hold when nobody is named."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    recording: bool = True
    face: bool = True
    video: bool = False
    feed: bool = True

    def allows(self, role: str) -> bool:
        """Whether the role may be measured at all. Storing it needs `recording` too."""
        return self.face or ROLES[role].consent != "face"


class Profile(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format_version: int = FORMAT_VERSION
    id: Name
    consent: Consent = Consent()
    consented_at: datetime | None = None  # None while `consent` is only the default
    notice_sha256: str | None = None  # of the notice that the dashboard showed
    person: Person = Person()

    def summary(self) -> dict[str, Any]:
        return self.model_dump(mode="json", include={"id", "consent", "consented_at"}) | {
            "calibrated": list(self.person.baselines),
            "traits": self.person.traits and self.person.traits.model_dump(),
        }


def checked_id(participant: str) -> str:
    """Check a pseudonym. It names files and folders, so only plain ones pass."""
    with validating("The participant's ID is not valid"):
        return _NAME.validate_python(participant)


class Profiles:
    """The stored profiles. IDs match in any case: `p01` must not escape what `P01` refused."""

    def __init__(self, data_dir: Path) -> None:
        self.folder = data_dir / "profiles"

    def path(self, participant: str) -> Path:
        return self.folder / f"{checked_id(participant).lower()}.json"

    def load(self, participant: str) -> Profile:
        path = self.path(participant)
        if not path.exists():
            raise MonitorError(
                f"There is no participant {participant} in {self.folder.parent}. "
                f"Add one with: affect-monitor participant add {participant}"
            )
        return _read(path)

    def get_or_default(self, participant: str) -> Profile:
        path = self.path(participant)
        return _read(path) if path.exists() else Profile(id=participant)

    def list(self) -> Sequence[Profile]:
        return [_read(path) for path in sorted(self.folder.glob("*.json"))]

    def save(self, profile: Profile) -> None:
        private_folder(self.folder)
        write_text(self.path(profile.id), profile.model_dump_json(indent=1) + "\n", durable=True)

    def update(self, participant: str, **fields: Any) -> Profile:
        """Change only `fields` of what is on disk now, which another process may have written."""
        profile = self.get_or_default(participant).model_copy(update=fields)
        self.save(profile)
        return profile

    def keep_calibration(self, participant: str, person: Person) -> None:
        """Store what a session learned, and leave traits that were entered meanwhile."""
        learned = {"baselines": person.baselines, "ratings": person.ratings}
        stored = self.get_or_default(participant).person
        self.update(participant, person=stored.model_copy(update=learned))


def _read(path: Path) -> Profile:
    return read_versioned(path, Profile, "Restore it, or delete it and ask for consent again.")
