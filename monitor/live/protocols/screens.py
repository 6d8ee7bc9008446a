"""Spell a protocol out as the screens that the participant will see, with their markers."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from math import ceil
from pathlib import Path
from typing import Any

from monitor.config.study import Study
from monitor.contract.markers import Marker
from monitor.errors import MonitorError
from monitor.inputs.stimuli.naming import named_emotion
from monitor.live.protocols import protocol
from monitor.live.protocols.sound import has_sound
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
FORMS = {"affect": AFFECT, "stress": STRESS, "tlx": TLX}


@dataclass(frozen=True)
class Slide:
    """One screen that the participant sees, with the markers that it sends."""

    kind: str  # names the function in static/js/screen/screens.js that draws it
    label: str  # for the operator
    fields: Mapping[str, Any] = field(default_factory=dict)
    on_shown: Marker | None = None
    on_done: Marker | None = None  # a rating takes the answers to `questions`
    form: str = ""  # in `FORMS`
    clip: Path | None = None
    unit: str = ""  # shared by the slides of a trial, a task or a series of greys

    @property
    def questions(self) -> Sequence[Question]:
        return FORMS.get(self.form, ())

    def rating(self, answers: Mapping[str, float]) -> Marker:
        """The marker for these answers, which names the trial or task that they are about."""
        scales = {q.name: range(q.lowest, q.highest + 1) for q in self.questions}
        if answers.keys() != scales.keys() or any(v not in scales[k] for k, v in answers.items()):
            raise MonitorError(f"Answer each of {', '.join(scales)} with a point on its scale.")
        assert self.on_done
        return self.on_done.model_copy(update={"tlx": answers} if self.form == "tlx" else answers)


def spell_out(chosen: protocol.Protocol, study: Study, first_trial: int = 1) -> list[Slide]:
    """A protocol's slides. If it has clips, the first has the browser try them all."""
    slides: list[Slide] = []
    numbers = count(first_trial)
    for place, step in enumerate(chosen.steps):
        match step:
            case protocol.Instruction():
                slides.append(Slide("instruction", "Instructions", step.model_dump()))
            case protocol.Rest():
                start, end = Marker(event="baseline_start"), Marker(event="baseline_end")
                slides.append(Slide("rest", "Rest", step.model_dump(), start, end))
            case protocol.GreySteps():
                slides += (replace(one, unit=f"step {place}") for one in _grey_steps(step))
            case protocol.Clips():
                slides += _trials(step, study, numbers)
            case protocol.Task():
                slides += (replace(one, unit=f"step {place}") for one in _task(step))
    clips = sorted((s.clip.name, s.unit, has_sound(s.clip)) for s in slides if s.clip)
    listed = [{"name": name, "unit": unit, "sound": sound} for name, unit, sound in clips]
    return [Slide("check", "Checking the clips", {"clips": listed}), *slides] if clips else slides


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
    """A task's phase ends with its last part, so the forms that follow are no part of it."""
    begin, end = Marker(event="phase", name=step.name), Marker(event="phase_end")
    rating = Marker(event="rating", phase=step.name)
    yield Slide("instruction", f"{step.name}, instructions", {"text": step.text})
    part_s = step.stress_every_s or step.duration_s
    parts = ceil(step.duration_s / part_s)
    for part in range(parts):
        fields = step.model_dump(include={"text", "activity"}) | {"begins_s": part * part_s}
        fields["duration_s"] = min(part_s, step.duration_s - part * part_s)
        yield Slide("task", step.name, fields, begin, end if part == parts - 1 else None)
        if step.stress_every_s:
            yield Slide("questions", f"{step.name}, stress rating", on_done=rating, form="stress")
    if step.tlx:
        yield Slide("questions", f"{step.name}, NASA-TLX", on_done=rating, form="tlx")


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
        end, rating = Marker(event="trial_end"), Marker(event="rating", trial=trial)
        slide = partial(Slide, unit=trial)
        if scenario := _scenario(step, clip, emotion):
            yield slide("instruction", f"Trial {trial}, scenario", {"text": scenario})
        yield slide("cross", f"Trial {trial}, cross", {"duration_s": step.cross_s})
        fields = {"rect": study.stimuli.rect, "unit": trial}
        yield slide("clip", f"Trial {trial}, {clip.name}", fields, start, end, clip=clip)
        yield slide("questions", f"Trial {trial}, ratings", on_done=rating, form="affect")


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
