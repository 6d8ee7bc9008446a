"""`run`, and `demo`, which has the same options."""

from collections.abc import Callable
from typing import Annotated

import typer

from monitor.cli import serving
from monitor.cli.common import DataDirOption, StudyOption
from monitor.errors import MonitorError

HostOption = Annotated[
    list[str] | None,
    typer.Option("--host", metavar="NAME", help="Also take the streams of this other computer."),
]
AnonymousOption = Annotated[
    bool, typer.Option("--anonymous", help="Record and send at once, under no name.")
]


def live_command(summary: str, *, demo: bool) -> Callable[..., None]:
    def command(
        participant: serving.ParticipantOption = None,
        anonymous: AnonymousOption = False,
        station: serving.StationOption = None,
        mqtt: serving.MqttOption = None,
        broker_port: serving.BrokerPortOption = None,
        port: serving.PortOption = None,
        data_dir: DataDirOption = None,
        duration: serving.DurationOption = None,
        no_browser: serving.NoBrowserOption = False,
        camera: serving.CameraOption = None,
        hosts: HostOption = None,
        study_file: StudyOption = None,
    ) -> None:
        from monitor.config.study import load_study

        if anonymous and participant:
            raise MonitorError("Give --participant or --anonymous, not both.")
        study = load_study(study_file)
        study = study.overridden(
            station=station,
            data_dir=data_dir,
            hosts=[*study.hosts, *(hosts or ())],
            mqtt__url=mqtt,
            mqtt__embedded_port=broker_port,
            server__port=port,
            camera__source=serving.camera_source(camera),
        )
        serving.monitor_live(
            study, participant, duration, no_browser, demo=demo, anonymous=anonymous
        )

    command.__doc__ = summary
    return command


command = live_command("Monitor this machine's streams live, and record them.", demo=False)
