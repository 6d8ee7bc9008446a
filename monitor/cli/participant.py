"""`affect-monitor participant`: consent, traits and withdrawal."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from monitor.cli.common import DataDirOption, JsonOption, StudyOption, tell
from monitor.errors import MonitorError, validating

if TYPE_CHECKING:
    from monitor.config.study import Study
    from monitor.store.profiles import Profile

app = typer.Typer(help="Record consent and traits, or withdraw a person.", no_args_is_help=True)

Id = Annotated[str, typer.Argument(metavar="ID", help="A pseudonym, such as P01.")]


def _study(path: Path | None, data_dir: Path | None) -> "Study":
    from monitor.config.study import load_study

    return load_study(path).overridden(data_dir=data_dir)


def _line(profile: "Profile") -> str:
    scopes = "  ".join(f"{scope}={'yes' if on else 'no'}" for scope, on in profile.consent)
    calibrated = ",".join(profile.person.baselines) or "no"
    traits = "yes" if profile.person.traits else "no"
    line = f"{profile.id}  {scopes}  calibrated={calibrated}  traits={traits}"
    return line if profile.asked else f"{line}  (never asked: these are the defaults)"


@app.command()
def add(
    participant: Id,
    recording: Annotated[
        bool | None, typer.Option(help="Save signals and estimates. At first: yes.")
    ] = None,
    face: Annotated[bool | None, typer.Option(help="Measure face features. At first: yes.")] = None,
    video: Annotated[bool | None, typer.Option(help="Save the video. At first: no.")] = None,
    feed: Annotated[
        bool | None, typer.Option(help="Send estimates to agents. At first: yes.")
    ] = None,
    bfi: Annotated[
        str | None, typer.Option(metavar="DIGITS", help="The 44 BFI answers, from 1 to 5.")
    ] = None,
    bfi_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table of BFI answers or sums.")
    ] = None,
    traits: Annotated[
        str | None, typer.Option(metavar="O,C,E,A,N", help="The five BFI-44 sums.")
    ] = None,
    room_lux: Annotated[float | None, typer.Option(metavar="LUX", help="Room light.")] = None,
    room_temp: Annotated[float | None, typer.Option(metavar="°C", help="Room temperature.")] = None,
    study: StudyOption = None,
    data_dir: DataDirOption = None,
) -> None:
    """Add a participant, or change what the options name and keep the rest."""

    from monitor.store.enrolment import Enrolment, enrol
    from monitor.store.profiles import Profiles

    fields = {
        **{"id": participant, "recording": recording, "face": face, "video": video, "feed": feed},
        **{"bfi_answers": bfi, "traits": _traits(traits, bfi_file, participant)},
        **{"room_lux": room_lux, "room_temp_c": room_temp},
    }
    with validating("The participant cannot be added"):
        given = Enrolment.model_validate({k: v for k, v in fields.items() if v is not None})
    print(_line(enrol(Profiles(_study(study, data_dir).data_dir), given).permitted()))
    tell("Tell them that emotion recognition will run. The dashboard has a notice to read out.")


def _traits(sums: str | None, table: Path | None, participant: str) -> object:
    from monitor.sensors.context.traits import TRAITS
    from monitor.store.questionnaires import traits_from_file

    if sums is None:
        return table and traits_from_file(table, participant)
    numbers = sums.replace(",", " ").split()
    if table or len(numbers) != len(TRAITS):
        raise MonitorError(f"--traits takes five sums ({', '.join(TRAITS)}), and no --bfi-file.")
    return dict(zip(TRAITS, numbers, strict=True))


@app.command("list")
def list_all(
    as_json: JsonOption = False, study: StudyOption = None, data_dir: DataDirOption = None
) -> None:
    """List the participants, with their consent and calibration."""
    from monitor.store.layout import list_people

    folder = _study(study, data_dir).data_dir
    people, faults = list_people(folder)
    for fault in faults.values():
        tell(fault)
    if as_json:
        print(json.dumps([profile.summary() for profile in people]))
    elif people:
        print("\n".join(map(_line, people)))
    elif not faults:
        tell(f"There are no participants in {folder}.")


@app.command()
def forget(
    participant: Id,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    study: StudyOption = None,
    data_dir: DataDirOption = None,
) -> None:
    """Delete a person's profile, recordings and exports, and name the models trained on them."""
    from monitor.store import withdrawal

    settings = _study(study, data_dir)
    held = withdrawal.find_holdings(settings, participant)
    if not yes:
        tell("\n".join(map(str, (*held.profile, *held.sessions, *held.recordings, *held.exports))))
        tell(f"Delete all of this, held about {participant}, for good? [y/N]")
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise MonitorError("Nothing was deleted. Answer y, or give --yes.")
    print("\n".join(withdrawal.forget(settings, held)))
