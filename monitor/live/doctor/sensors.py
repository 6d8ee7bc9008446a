"""`doctor`'s checks of the sensors: streams, their clocks and signals, bridges and the camera."""

import time
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from monitor.config.study import Study
from monitor.contract.roles import FACE, FACE_COLOUR, MARKERS, ROLES
from monitor.contract.streams import Floats
from monitor.dsp.clock import ARRIVAL, LSL
from monitor.errors import MonitorError
from monitor.inputs.liblsl import load_pylsl
from monitor.inputs.lsl.watcher import named_hosts
from monitor.inputs.matching.advice import advise
from monitor.inputs.matching.offers import Offer, doubts, names, offers
from monitor.live.doctor.probe import Probe, ProbedStream, bridge_commands, is_sparse, listen_in
from monitor.live.doctor.station import Finding, fault
from monitor.live.streams import LiveStream

MIN_VALID = 0.8
OFF_SKIN_US = 0.05  # Kleckner et al. (2018)
RATE_TOLERANCE = 0.2
GAP_S = 0.5  # beyond the usual step between samples
LATE_S = 1.0  # even for the promptest of a stream's chunks

_EYES = "Seat the participant facing the tracker, out of sunlight, and calibrate it."
_SKIN = "Put the sensor on, snugly, with its contacts on bare skin."
_REMEDY_FOR = {
    "ecg": "Moisten the strap's electrodes and fit it snugly, or check the leads.",
    "gaze": _EYES,
    "pupil": _EYES,
    FACE: "Aim the camera at the face, and light the face from the front.",
}
_UNJUDGED = {MARKERS, FACE_COLOUR, "tracker_fixations"}


def check_sensors(study: Study, lan: bool) -> Iterator[Finding]:
    children = bridge_commands(study)
    try:
        children |= _camera_command(study)
    except MonitorError as error:
        yield fault("camera", error)
    if study.camera.source is None:
        yield Finding("note", "camera", "None is named.", "To read expressions, add --camera 0.")
    try:
        load_pylsl(lan=lan, peers=named_hosts(study))
        if lan:  # an address admits whoever answers, which is now every computer on the network
            hosts = [host for host in study.hosts if not host.replace(".", "").isdigit()]
            study = study.model_copy(update={"hosts": hosts})
        yield from judge(listen_in(study, children, lan), study)
    except MonitorError as error:
        yield fault("streams", error)


def _camera_command(study: Study) -> dict[str, list[str]]:
    if study.camera.source is None:
        return {}
    from monitor.inputs.camera import download
    from monitor.inputs.camera.command import camera_command

    cached = download.cache_folder() / download.FILE_NAME
    if download.own_landmarker(study) is None and not cached.is_file():
        raise MonitorError(
            "The face landmarker is not here yet, so the camera was not tried.",
            f"`run` with a camera fetches it once; offline, name a copy in {download.VARIABLE}.",
        )
    return {"camera": camera_command(study, None)}


def judge(probe: Probe, study: Study) -> Iterator[Finding]:
    for name, trouble in probe.children.items():
        topic = "camera" if name == "camera" else "bridges"
        if trouble:
            yield fault(topic, trouble)
        else:
            yield Finding("ok", topic, f"The {name} works.")
    for info, (why, remedy) in probe.refused:
        yield Finding("note", "streams", f'"{info.name}" is left alone: {why}.', remedy)
    takers: dict[str, list[tuple[ProbedStream, Offer]]] = {}
    for probed in probe.streams:
        roles = offers(probed.info, study)
        yield from _stream(probed, roles, study)
        if probed.chunks or MARKERS in roles:
            for role, offer in roles.items():
                takers.setdefault(role, []).append((probed, offer))
    yield from _rivals(takers)
    yield from _coverage(set(takers), probe.streams, study)


def _stream(probed: ProbedStream, roles: Mapping[str, Offer], study: Study) -> Iterator[Finding]:
    name = f'"{probed.info.name}"'
    unclear = doubts(probed.info, study)
    for doubt in unclear if roles or not unclear else [advise(probed.info, study)]:
        yield Finding("warning", "streams", f"{name} is not fully understood.", doubt)
    if not roles:
        if not unclear:
            text = f"{name} is recorded, but not used."
            yield Finding("note", "streams", text, advise(probed.info, study))
        return
    gives = f"{name} gives {', '.join(roles)}"
    if is_sparse(probed.info, study):
        quiet = "" if probed.chunks else "; none came while it was checked"
        yield Finding("ok", "streams", f"{gives}{quiet}.")
    elif not probed.chunks:
        remedy = "Check that the device is on and that its program is streaming, or restart it."
        yield Finding("fault", "streams", f"{name} is listed, but sends nothing.", remedy)
    if probed.chunks:
        stream = LiveStream(probed.info, roles, time.time() - load_pylsl().local_clock())
        stream.clock.measured(probed.offset_s)
        times = [stream.place(chunk.samples.stamps, chunk.arrival_s)[0] for chunk in probed.chunks]
        if not is_sparse(probed.info, study):
            yield from _pace(probed, gives, times)
        yield from _clock(probed, stream)
        values = np.concatenate([chunk.samples.values for chunk in probed.chunks])
        for role in roles.keys() - _UNJUDGED:
            yield from _signal(name, role, roles[role].convert(values))


def _pace(probed: ProbedStream, gives: str, times: Sequence[Floats]) -> Iterator[Finding]:
    name, declared_hz = f'"{probed.info.name}"', probed.info.rate_hz
    placed = np.sort(np.concatenate(times))
    steps_s = np.diff(placed[np.isfinite(placed)])
    if not steps_s.any():
        remedy = "Check that the device is on, and that its program stamps each sample."
        yield Finding("warning", "streams", f"{gives}, but its rate cannot be measured.", remedy)
        return
    gaps = steps_s > np.median(steps_s[steps_s > 0]) + GAP_S
    rate_hz = 1 / steps_s[~gaps].mean()
    yield Finding("ok", "streams", f"{gives} at {rate_hz:.0f} Hz.")
    if declared_hz and abs(rate_hz / declared_hz - 1) > RATE_TOLERANCE:
        text = f"{name} declares {declared_hz:g} Hz but sends {rate_hz:.0f} Hz."
        remedy = "The real rate is used. If you expected more, check the device's settings."
        yield Finding("note", "clocks", text, remedy)
    if gaps.any():
        text = f"{name} lost {steps_s[gaps].sum():.1f} s while it was checked."
        remedy = "Bring the device nearer to its receiver, and close busy programs."
        yield Finding("warning", "streams", text, remedy)
    ages_s = [chunk.arrival_s - t[-1] for chunk, t in zip(probed.chunks, times, strict=True)]
    if (age_s := np.fmin.reduce(ages_s)) > LATE_S:
        text = f"{name} arrives {age_s:.1f} s after its stamps, so estimates wait for it."
        yield Finding("warning", "clocks", text, "Make its program send smaller chunks, at once.")


def _clock(probed: ProbedStream, stream: LiveStream) -> Iterator[Finding]:
    name, domain = f'"{probed.info.name}"', stream.clock.domain
    remedy = "In the program that sends it, stamp samples with LSL's local_clock()."
    if stream.flooding:
        text = f"{name} sends far faster than real time, so it would not be used."
        yield Finding("fault", "clocks", text, "Restart its program, at its true speed.")
    elif domain == ARRIVAL or stream.clock.steps:
        text = f"The stamps of {name} fit no known clock, so samples are placed by their arrival."
        yield Finding("warning", "clocks", text, remedy)
    elif domain != LSL:
        text = f"{name} is stamped in {domain}. That is corrected here; other recorders may not."
        yield Finding("note", "clocks", text, remedy)


def _signal(name: str, role: str, rows: Floats) -> Iterator[Finding]:
    remedy = _REMEDY_FOR.get(role, _SKIN)
    measured = rows[:, :2] if role == "pupil" else rows[:, :1]
    valid = measured[:, 0] == 1 if role == FACE else np.isfinite(measured).any(axis=1)
    if valid.mean() < MIN_VALID:
        text = f"Only {valid.mean():.0%} of the {role} samples of {name} are valid."
        yield Finding("warning", "signals", text, remedy)
    elif role == "eda" and not rows[0, 1] and np.nanmax(measured) < OFF_SKIN_US:
        text = f"The conductance of {name} is near zero, as it is off the skin."
        yield Finding("warning", "signals", text, remedy)
    elif ROLES[role].restless and not (np.fmax.reduce(measured) > np.fmin.reduce(measured)).any():
        yield Finding("warning", "signals", f"The {role} of {name} never changes.", remedy)


def _rivals(takers: Mapping[str, list[tuple[ProbedStream, Offer]]]) -> Iterator[Finding]:
    for role, found in takers.items():
        if role == MARKERS or len(found) < 2:
            continue
        (first, best), (second, next_best), *_ = sorted(found, key=lambda pair: -pair[1].rank)
        both = f'Both "{first.info.name}" and "{second.info.name}" fit the role {role}'
        remedy = f"Stop one, or choose under [streams.{role}] in the study file."
        if best.rank == next_best.rank:
            yield Finding("fault", "streams", f"{both}, and may be two people's.", remedy)
        else:
            yield Finding("note", "streams", f"{both}; the first is used.", remedy)


def _coverage(roles: set[str], streams: Sequence[ProbedStream], study: Study) -> Iterator[Finding]:
    for role, setting in study.streams.items():
        if not any(names(setting, probed.info) for probed in streams):
            text = f"No stream is the one named under [streams.{role}]."
            yield Finding("fault", "streams", text, "Start its program, or correct the name.")
    if not roles - {MARKERS}:
        remedy = (
            "Start the device's LSL app, or name it under [[bridges]] in the study file. "
            "For streams on other computers, check again with --lan."
        )
        yield Finding("fault", "streams", "No sensor is sending.", remedy)
        return
    signals = {ROLES[role].signal for role in roles}
    if not signals & {"eda", "pulse"}:
        text = "There is no skin or pulse signal, so stress will be unknown."
        yield Finding("note", "streams", text, "Connect a wristband or a heart-rate strap.")
    if MARKERS not in roles:
        text = "There is no marker stream, so no trials and no perceived emotion."
        remedy = "Start the experiment's program, or send markers by MQTT or from the dashboard."
        yield Finding("note", "streams", text, remedy)
    if "gaze" in signals and study.screen.assumed:
        text = "A 24-inch screen at 65 cm is assumed, so degrees of gaze may be off."
        remedy = "Give width_cm, height_cm and distance_cm under [screen] in the study file."
        yield Finding("warning", "screen", text, remedy)
