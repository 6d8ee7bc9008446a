"""A methods paragraph, made from what was really recorded, set and used."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from monitor import __version__
from monitor.contract.cards import Card
from monitor.contract.kinds import KINDS, SKIN_LAG_S
from monitor.contract.roles import ROLES
from monitor.dataset import epochs, measurements, variability
from monitor.dataset.dataset import Dataset
from monitor.dataset.frames import numbers
from monitor.sensors.eda import conductance
from monitor.sensors.eye.gaze import events, grid
from monitor.sensors.eye.pupil import cleaning
from monitor.sensors.heart import beats

SIMULATED = "These data are simulated. They show how the software works and describe no person."
_BEAT_ROLES = frozenset({"ecg", "bvp", "ibi"})


def listed(words: Iterable[str], last: str = "and") -> str:
    *first, final = list(words) or [""]
    return f"{', '.join(first)} {last} {final}" if first else final


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def cards_of(dataset: Dataset) -> list[Card]:
    cards = {(c.name, c.sha256): c for visit in dataset.visits for c in visit.facts.cards}
    return list(cards.values())


def unnamed(dataset: Dataset) -> Iterator[str]:
    if len(dataset.visits) > 1 and (
        count := sum(not visit.participant for visit in dataset.visits)
    ):
        yield (
            f"No participant is named in {count} of the {len(dataset.visits)} recordings, so each "
            "of those counts as a person of its own."
        )


def in_sample(dataset: Dataset) -> Iterator[str]:
    if people := {visit.person for visit in dataset.visits if visit.trained}:
        names = sorted({card.name for visit in dataset.visits for card in visit.trained})
        whom = "this person" if len(dataset.visits) == 1 else f"{len(people)} of these people"
        yield (
            f"The model{'s' * (len(names) > 1)} {listed(names)} learned from {whom}. Those "
            "estimates are not compared with their ratings, and overstate how well phases are "
            "told apart."
        )


def methods(dataset: Dataset) -> str:
    parts = (_material, _wrist, _eye, _face, _trials, _stretches, _estimates, in_sample, _baselines)
    return " ".join(sentence for part in parts for sentence in part(dataset))


def _roles(dataset: Dataset) -> dict[str, set[float]]:
    """The roles that were recorded, with the rates that their devices declare."""
    rates: dict[str, set[float]] = {}
    for visit in dataset.visits:
        for stream in visit.facts.streams:
            for role in stream.roles:
                if ROLES[role].signal and not ROLES[role].completes:
                    rates.setdefault(role, set()).add(round(stream.rate_hz, 1))
    return rates


def _material(dataset: Dataset) -> Iterator[str]:
    visits = dataset.visits
    if simulated := sum(visit.simulated for visit in visits):
        yield SIMULATED if simulated == len(visits) else f"{simulated} recordings are simulated."
    minutes = sum(visit.facts.duration_s for visit in visits) / 60
    people = counted(len({visit.person for visit in visits}), "person", "people")
    whose = f" of {people}" * all(visit.participant for visit in visits)
    yield (
        f"We processed {counted(len(visits), 'recording')}{whose} ({minutes:,.0f} min) with "
        f"Affect Monitor {__version__}, whose estimates use only the signal that came before them"
        f"{' and the baseline' * any(visit.facts.rest for visit in visits)}, and no ratings."
    )
    signals = []
    for role, rates in _roles(dataset).items():
        stated = listed((f"{rate:g}" for rate in sorted(rates) if rate), "or")
        signals.append(ROLES[role].title + (f" ({stated} Hz)" if stated else ""))
    if signals:
        yield f"The inputs were {listed(signals)}."


def _wrist(dataset: Dataset) -> Iterator[str]:
    roles = _roles(dataset)
    if "eda" in roles:
        yield (
            f"Skin conductance was analysed at {conductance.RATE_HZ} Hz, without changes faster "
            f"than {conductance.STEEPEST_US_S:g} µS/s (Kleckner et al., 2018); a response was a "
            f"rise of at least {conductance.SMALLEST_RESPONSE_US:g} µS (Boucsein et al., 2012) "
            "that stood out from the noise."
        )
    if "bvp" in roles:
        yield "Beats were placed at the steepest point of each upstroke of the pulse wave."
    if "ecg" in roles:
        yield (
            "R peaks were found in the ECG by the slope energy of the QRS complex and timed "
            "between samples; premature and misshapen beats were kept out of variability."
        )
    if not _BEAT_ROLES.isdisjoint(roles):
        yield (
            f"Beat intervals counted if they lasted {beats.SHORTEST_S:g} to {beats.LONGEST_S:g} s "
            f"and changed by at most {beats.LARGEST_CHANGE:.0%}."
        )


def _eye(dataset: Dataset) -> Iterator[str]:
    roles = _roles(dataset)
    if "gaze" in roles:
        shortest_ms = 1000 * events.MIN_FIXATION_CELLS / grid.RATE_HZ
        yield (
            "Saccades were found as steps in mean gaze position (Olsson, 2007), with thresholds "
            f"that follow the noise; fixations lasted at least {shortest_ms:g} ms."
        )
    screens = dict.fromkeys(
        f"{'an assumed' if facts.screen_assumed else 'a'} screen of {facts.screen.width_cm:g} × "
        f"{facts.screen.height_cm:g} cm at {facts.screen.distance_cm:g} cm"
        for facts in (visit.facts for visit in dataset.visits if "gaze" in visit.facts.usable)
    )
    if screens:
        yield f"Angles refer to {listed(screens, 'or')}."
    if "pupil" in roles:
        corrected = pd.Series(numbers(dataset.table("windows"), "light_corrected")).mean()
        light = f"corrected for the screen's light in {corrected:.0%} of windows"
        yield (
            f"Pupil size was cleaned after Kret and Sjak-Shie (2019), averaged to "
            f"{cleaning.RATE_HZ:g} Hz, and {light if corrected > 0 else 'not corrected for light'}."
        )


def _face(dataset: Dataset) -> Iterator[str]:
    if dataset.has_face:
        yield "Facial expressions and action units were scored on single video frames."


def _window(window_s: tuple[float, float]) -> str:
    return f"{window_s[0]:g} to {window_s[1]:g} s".replace("-", "−")


def _trials(dataset: Dataset) -> Iterator[str]:
    if not (visits := [visit for visit in dataset.visits if len(visit.trials)]):
        return
    settings = visits[0].facts.analysis
    signals = {signal for visit in visits for signal in visit.facts.usable}
    if "eda" in signals:
        yield (
            f"A trial's skin response was the largest of at least {settings.scr_min_us:g} µS that "
            f"began {_window(settings.scr_onset_s)} after its onset; overlapping responses were "
            "parted at the dips in their slope, and measured from the extrapolated recovery."
        )
    until = f"to the trial's end, but at least to {measurements.PUPIL_UNTIL_AT_LEAST_S:g} s"
    own = f"{measurements.PUPIL_FROM_S:g} s {until}"
    means = {
        "pupil": f"pupil size from {_window(settings.pupil_s) if settings.pupil_s else own}",
        "pulse": f"heart rate from {_window(settings.hr_s)}",
    }
    if said := [text for signal, text in means.items() if signal in signals]:
        yield (
            f"Mean {listed(said)} {'were' if len(said) > 1 else 'was'} taken less the mean from "
            f"{_window(settings.baseline_s)}. A window ended early where the next trial's began."
        )


def _stretches(dataset: Dataset) -> Iterator[str]:
    measured = any(len(visit.phases) or len(visit.ratings) for visit in dataset.visits)
    if measured and not _BEAT_ROLES.isdisjoint(_roles(dataset)):
        yield (
            "Heart-rate variability (Task Force, 1996) came from the accepted intervals inside "
            f"each phase, where they covered {variability.MIN_COVERAGE:.0%} of it; band powers "
            f"were means of Hann-tapered periodograms at the beats' own times, over segments of "
            f"{variability.SEGMENT_S:g} s that were "
            f"{variability.MIN_SPECTRUM_COVERAGE:.0%} covered."
        )


def _estimates(dataset: Dataset) -> Iterator[str]:
    when = {
        "stress": f"every {KINDS['stress'].step_s:g} s, for windows of "
        f"{KINDS['stress'].window_s:g} s in the context of the recording so far,",
        "felt": f"for each trial and otherwise for the last {KINDS['felt'].window_s:g} s, with "
        f"the wrist read {SKIN_LAG_S:g} s earlier,",
        "perceived": "from the emotion that the stimulus expressed,",
    }
    for kind in when:
        if not (cards := [card for card in cards_of(dataset) if card.kind == kind]):
            continue
        reasons = sum(
            (Counter(r.facts.reasons.get(kind, {})) for r in dataset.visits), Counter[str]()
        )
        names = listed(f"{card.name} ({card.sha256[:8]})" for card in cards)
        data = listed(dict.fromkeys(credit.name for card in cards for credit in card.data))
        yield (
            f"{KINDS[kind].title} was estimated {when[kind]} "
            f"by the model{'s' * (len(cards) > 1)} {names}"
            f"{f', made from {data}' if data else ''}; "
            f"{reasons[''] / reasons.total():.0%} of these estimates had usable input."
        )


def _baselines(dataset: Dataset) -> Iterator[str]:
    windows = dataset.table("windows")
    calibrated = windows.calibrated[windows.p_stress.notna()].mean()
    if calibrated > 0:
        rests = [
            r.end_s - r.start_s for one in dataset.visits for r in epochs.rests(one.facts.markers)
        ]
        origin = f"a rest of {np.median(rests):.0f} s" if rests else "an earlier visit"
        origin += " (median)" * (len(rests) > 1)
        yield f"A personal baseline, from {origin}, served {calibrated:.0%} of stress estimates."
    elif calibrated == 0:
        yield "Stress was estimated without a personal baseline."
