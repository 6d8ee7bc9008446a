"""Spell a protocol out as the screens that the participant will see, with their markers."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from math import ceil
from pathlib import Path
from typing import Any

from monitor.config.study import Study
from monitor.contract.markers import Marker
from monitor.errors import MonitorError
from monitor.inputs.stimuli.naming import named_emotion
from monitor.live.protocols import protocol
from monitor.store.clips import FOLDER, find_clips, manifest_path, read_manifest, unplayable


@dataclass(frozen=True)
class Question:
    name: str
    text: str
    ends: tuple[str, str]
    lowest: int = 1
    highest: int = 9


_VALENCE, _AROUSAL, _AMOUNT = (
    ("Very negative", "Very positive"),
    ("Very calm", "Very agitated"),
    ("Low", "High"),
)
AFFECT = (
    Question("perceived_valence", "How did the person seem to feel?", _VALENCE),
    Question("perceived_arousal", "How worked up did the person seem?", _AROUSAL),
    Question("felt_valence", "How did you feel?", _VALENCE),
    Question("felt_arousal", "How worked up were you?", _AROUSAL),
)
STRESS = (
    Question("stress", "How stressed were you just now?", ("Not at all", "Extremely"), 0, 20),
)
# The six scales of Hart and Staveland (1988), unweighted, on their 21 marks.
TLX = (
    Question("mental", "Mental demand: how much thinking did the task need?", _AMOUNT, 0, 20),
    Question("physical", "Physical demand: how much bodily work did it need?", _AMOUNT, 0, 20),
    Question("temporal", "Temporal demand: how much time pressure was there?", _AMOUNT, 0, 20),
    Question("performance", "Performance: how well did you do?", ("Good", "Poor"), 0, 20),
    Question("effort", "Effort: how hard did you have to work?", _AMOUNT, 0, 20),
    Question("frustration", "Frustration: how annoyed or discouraged were you?", _AMOUNT, 0, 20),
)


@dataclass(frozen=True)
class Slide:
    """One screen that the participant sees, with the markers that it sends."""

    kind: str  # names the function in static/js/screen/screens.js that draws it
    label: str  # for the operator
    fields: Mapping[str, Any] = field(default_factory=dict)
    on_shown: Marker | None = None
    on_done: Marker | None = None  # a rating takes the answers to `questions`
    questions: Sequence[Question] = ()
    clip: Path | None = None


def spell_out(chosen: protocol.Protocol, study: Study, first_trial: int = 1) -> list[Slide]:
    screens: list[Slide] = []
    numbers = count(first_trial)
    for step in chosen.steps:
        match step:
            case protocol.Instruction():
                screens.append(Slide("instruction", "Instructions", step.model_dump()))
            case protocol.Rest():
                start, end = Marker(event="baseline_start"), Marker(event="baseline_end")
                screens.append(Slide("rest", "Rest", step.model_dump(), start, end))
            case protocol.GreySteps():
                screens += _grey_steps(step)
            case protocol.Clips():
                screens += _trials(step, study, numbers)
            case protocol.Task():
                screens += _task(step)
    return screens


def _grey_steps(step: protocol.GreySteps) -> Iterator[Slide]:
    for number, level in enumerate(step.levels, start=1):
        yield Slide(
            "grey",
            f"Grey at {level:.0%}",
            {"brightness": level, "duration_s": step.step_s},
            Marker(event="light_step", brightness=level),
            Marker(event="light_end") if number == len(step.levels) else None,
        )


def _task(step: protocol.Task) -> Iterator[Slide]:
    yield Slide("instruction", f"{step.name}, instructions", {"text": step.text})
    part_s = step.stress_every_s or step.duration_s
    for part in range(ceil(step.duration_s / part_s)):
        fields = step.model_dump(include={"text", "activity"})
        fields["duration_s"] = min(part_s, step.duration_s - part * part_s)
        begins = None if part else Marker(event="phase", name=step.name)
        yield Slide("task", step.name, fields, begins)
        if step.stress_every_s:
            yield _questions(f"{step.name}, stress rating", STRESS)
    if step.tlx:
        yield _questions(f"{step.name}, NASA-TLX", TLX)
    over = Marker(event="phase", name="pause")
    yield Slide("cross", f"{step.name}, end", {"duration_s": 1}, over)


def _questions(label: str, questions: Sequence[Question], trial: str | None = None) -> Slide:
    rating = Marker(event="rating", trial=trial)
    return Slide("questions", label, on_done=rating, questions=questions)


def _trials(step: protocol.Clips, study: Study, numbers: Iterator[int]) -> Iterator[Slide]:
    folder = clip_folder(step, study)
    clips = playable_clips(folder)
    random.shuffle(clips)
    # A small folder is not used up by practice.
    practice = min(step.practice, len(clips) // 4)
    for place, clip in enumerate(clips[: practice + step.count if step.count else None]):
        trial = f"{'practice-' * (place < practice)}{next(numbers)}"
        emotion = _emotion(folder, clip)
        start = Marker(event="trial_start", trial=trial, stimulus=clip.name, emotion=emotion)
        if scenario := _scenario(step, clip, emotion):
            yield Slide("instruction", f"Trial {trial}, scenario", {"text": scenario})
        yield Slide("cross", f"Trial {trial}, cross", {"duration_s": step.cross_s})
        end, fields = Marker(event="trial_end"), {"rect": study.stimuli.rect}
        yield Slide("clip", f"Trial {trial}, {clip.name}", fields, start, end, clip=clip)
        yield _questions(f"Trial {trial}, ratings", AFFECT, trial)


def _scenario(step: protocol.Clips, clip: Path, emotion: str | None) -> str:
    if (own := clip.with_suffix(".txt")).is_file():
        return protocol.read_text(own)
    fitting = [text for name, texts in step.scenarios.items() if name == emotion for text in texts]
    return random.choice(fitting or [step.scenario])


def _emotion(folder: Path, clip: Path) -> str | None:
    """A clip's emotion, as `stimuli` found it or else from its name."""
    manifest = manifest_path(folder, clip.name)
    if manifest.exists():
        return read_manifest(manifest).clip.emotion
    return named_emotion(clip.relative_to(folder))


def clip_folder(step: protocol.Clips, study: Study) -> Path:
    if folder := step.folder or study.stimuli.folder:
        return folder.parent if folder.name == FOLDER else folder
    raise MonitorError(
        "This protocol needs clips. Name their folder under [stimuli] in the study "
        "file, and start the monitor with --study."
    )


def playable_clips(folder: Path) -> list[Path]:
    clips = find_clips(folder)
    # A clip left out in silence would unbalance the study.
    if problem := unplayable(clips):
        raise MonitorError(problem)
    return clips
