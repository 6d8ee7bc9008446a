"""`bridge`: a device to LSL."""

from pathlib import Path
from typing import Annotated, Any

import typer

from monitor.cli.common import LanOption, StudyOption, printable, tell
from monitor.errors import MonitorError, validating

app = typer.Typer(no_args_is_help=True, help="Connect a device that has no LSL app of its own.")

WAIT_S = 20.0

Address = Annotated[
    str | None,
    typer.Option("--address", metavar="ADDRESS", help="Which device, if several are in range."),
]
Host = Annotated[
    str | None, typer.Option("--host", metavar="HOST", help="The server's computer, if not this.")
]
Port = Annotated[
    int | None, typer.Option("--port", metavar="N", help="The server's port, if not the usual.")
]
Wait = Annotated[
    float, typer.Option("--wait", metavar="S", min=0, help="How long to try for a first answer.")
]
Pipe = Annotated[
    bool, typer.Option("--pipe", help="Write XDF to stdout in place of LSL, until stdin closes.")
]
Child = Annotated[bool, typer.Option("--child", hidden=True)]


@app.command()
def scan() -> None:
    """List the addresses of the E4 bands and straps in range."""
    import asyncio

    from monitor.inputs.bridges import ble

    lines = [
        f"{kind.bridge:<11} {device.address}  {advert.rssi:>4} dBm  {advert.local_name or ''}"
        for device, advert in asyncio.run(ble.scan())
        for kind in (ble.E4, ble.STRAP)
        if kind.matches(advert)
    ]
    for line in lines:
        print(printable(line))
    if not lines:
        tell("No E4 band or heart-rate strap is in range. Turn it on; a strap must be worn.")


@app.command()
def e4(
    address: Address = None,
    log_packets: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Keep the raw packets in a new CSV file.")
    ] = None,
    wait: Wait = WAIT_S,
    lan: LanOption = False,
    pipe: Pipe = False,
    child: Child = False,
    study: StudyOption = None,
) -> None:
    """An Empatica E4 over Bluetooth. Its EDA is relative. Untried on hardware."""
    _run("e4", study, wait, lan, pipe, child, log_packets, address=address)


@app.command()
def e4_server(
    host: Host = None,
    port: Port = None,
    device: Annotated[
        str | None, typer.Option(metavar="ID", help="Which band, if the server has several.")
    ] = None,
    wait: Wait = WAIT_S,
    lan: LanOption = False,
    pipe: Pipe = False,
    child: Child = False,
    study: StudyOption = None,
) -> None:
    """An E4 through Empatica's old streaming server (port 28000)."""
    _run("e4-server", study, wait, lan, pipe, child, host=host, port=port, device=device)


@app.command()
def heart_rate(
    address: Address = None,
    wait: Wait = WAIT_S,
    lan: LanOption = False,
    pipe: Pipe = False,
    child: Child = False,
    study: StudyOption = None,
) -> None:
    """A standard Bluetooth heart-rate strap, such as a Polar H10."""
    _run("heart-rate", study, wait, lan, pipe, child, address=address)


@app.command()
def gazepoint(
    host: Host = None,
    port: Port = None,
    biometrics: Annotated[
        bool | None,
        typer.Option(help="Send the biometrics kit's signals, if it has any. On by default."),
    ] = None,
    wait: Wait = WAIT_S,
    lan: LanOption = False,
    pipe: Pipe = False,
    child: Child = False,
    study: StudyOption = None,
) -> None:
    """Gaze, pupil and biometrics from Gazepoint Control (port 4242)."""
    _run("gazepoint", study, wait, lan, pipe, child, host=host, port=port, biometrics=biometrics)


def _run(
    kind: str,
    study: Path | None,
    wait_s: float,
    lan: bool,
    pipe: bool,
    child: bool,
    packet_log: Path | None = None,
    **options: Any,
) -> None:
    """Run a bridge. Options that were given override the study file's bridge of this kind."""
    import asyncio

    from monitor.config.bridges import BridgeSetting
    from monitor.inputs.bridges.launch import run_bridge
    from monitor.inputs.sinks import end_with_stdin
    from monitor.live.lifetime import run_beside, run_until_stopped

    fields: dict[str, Any] = {"kind": kind}
    if study:
        from monitor.config.study import load_study

        listed = [bridge for bridge in load_study(study).bridges if bridge.kind == kind]
        if len(listed) > 1:
            raise MonitorError(f"{study} has several {kind} bridges. Give options in its place.")
        if listed:
            fields = listed[0].model_dump(exclude_unset=True)
    options["lan"] = lan or None
    fields |= {name: value for name, value in options.items() if value is not None}
    with validating("An option is not valid"):
        setting = BridgeSetting.model_validate(fields)
    if child:
        end_with_stdin()
    bridge = run_bridge(setting, pipe=pipe, wait_s=wait_s, packet_log=packet_log)

    async def told(stop: asyncio.Event) -> None:
        await stop.wait()

    run_until_stopped(lambda stop: run_beside(told(stop), [bridge], stop), None)
