"""`doctor`: is this station ready?"""

import json
import logging
import shutil
import textwrap
from typing import TYPE_CHECKING, Annotated

import typer

from monitor.cli import serving
from monitor.cli.common import DataDirOption, JsonOption, StudyOption, printable, tell
from monitor.cli.run import HostOption

if TYPE_CHECKING:
    from monitor.live.doctor.station import Finding

MARGIN = " " * 19
_COLOURS = {"ok": "green", "note": "blue", "warning": "yellow", "fault": "red"}


def command(
    mqtt: serving.MqttOption = None,
    broker_port: serving.BrokerPortOption = None,
    port: serving.PortOption = None,
    data_dir: DataDirOption = None,
    camera: serving.CameraOption = None,
    hosts: HostOption = None,
    lan: Annotated[
        bool, typer.Option("--lan", help="Ask the network too, and list other computers' streams.")
    ] = False,
    as_json: JsonOption = False,
    study_file: StudyOption = None,
) -> None:
    """Check streams, clocks, camera, broker, models and disk, and say what to fix.

    Give it the options that you will give to `run`. It exits with 1 if it finds a fault.
    """
    from monitor.config.study import load_study
    from monitor.live.doctor.sensors import check_sensors
    from monitor.live.doctor.station import check_station

    study = load_study(study_file)
    study = study.overridden(
        data_dir=data_dir,
        hosts=[*study.hosts, *(hosts or ())],
        mqtt__url=mqtt,
        mqtt__embedded_port=broker_port,
        server__port=port,
        camera__source=serving.camera_source(camera),
    )
    # What the sources would log along the way is among the findings.
    logging.getLogger("monitor.inputs").setLevel(logging.ERROR)
    tell("Listening to the sensors for a few seconds.")
    findings = [*check_station(study), *check_sensors(study, lan)]
    faults, warnings = (sum(f.level == level for f in findings) for level in ("fault", "warning"))
    if as_json:
        print(json.dumps({"ready": not faults, "findings": [f._asdict() for f in findings]}))
    else:
        topics = [finding.topic for finding in findings]
        for finding in sorted(findings, key=lambda finding: topics.index(finding.topic)):
            _show(finding)
        print(f"\n{'Not ready' if faults else 'Ready'}. Faults: {faults}. Warnings: {warnings}.")
    raise typer.Exit(1 if faults else 0)


def _show(finding: "Finding") -> None:
    width = max(shutil.get_terminal_size((10_000, 0)).columns - len(MARGIN) - 1, 30)
    remedy, *study_lines = printable(finding.remedy or "").split("\n")
    parts = [printable(finding.text), *([f"-> {remedy}"] if remedy else [])]
    lines = [*(line for part in parts for line in textwrap.wrap(part, width)), *study_lines]
    level = typer.style(f"{finding.level:<8}", fg=_COLOURS[finding.level])
    typer.echo(f"{level} {finding.topic:<9} " + f"\n{MARGIN}".join(lines))
