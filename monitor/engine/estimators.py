"""The kinds of message that models give: stress, and felt or perceived emotion."""

from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

import numpy as np

from monitor.contract.cards import AFFECT_CLASSES, LEVEL_CLASSES, Model, Target
from monitor.contract.messages import Message
from monitor.contract.roles import SIGNALS
from monitor.contract.scenes import Scene
from monitor.dsp.ring import Ring
from monitor.engine.ensemble import Ensemble, Evaluation, Member, Prediction
from monitor.engine.timeline import Moment
from monitor.engine.view import View
from monitor.sensors.catalog import GROUP_OF

STRESS_BANDS = (0.35, 0.65)  # of p_stress: low, medium, high
BAND_MARGIN = 0.05  # how far past a band's edge p_stress must go to change the level
LABEL_MARGIN = 0.1  # how far another class must lead to change a label


def steady_band(p: float, before: int | None) -> int:
    if before is None:
        return bisect(STRESS_BANDS, p)
    lowest, highest = bisect(STRESS_BANDS, p - BAND_MARGIN), bisect(STRESS_BANDS, p + BAND_MARGIN)
    return min(max(before, lowest), highest)


def steady_class(p: Sequence[float], before: int | None) -> int:
    best = p.index(max(p))
    return best if before is None or p[best] - p[before] > LABEL_MARGIN else before


def _evidence(members: Sequence[Member], target: str) -> str:
    return "good" if any(m.card.evidence(target) == "good" for m in members) else "weak"


def _head(
    ensemble: Ensemble, evaluation: Evaluation, members: tuple[Member, ...], row: int
) -> Message:
    """State, quality and who answered; for `unknown`, who would have."""
    who = ensemble.describe(members or tuple(ensemble.members[:1]))
    quality = evaluation.quality(who["inputs"], row)
    if members:
        return {"state": "ok", "reason": "", "quality": quality, **who}
    nobody = {"model": "", "inputs": [], "calibrated": False}
    return {"state": "unknown", "reason": evaluation.reason(row), "quality": quality, **nobody}


class StressEstimator:
    kind = "stress"

    def __init__(self, models: Iterable[Model], explain: bool) -> None:
        self._ensemble = Ensemble(model for model in models if model.card.kind == self.kind)
        self.sensors = self._ensemble.sensors
        self._level: int | None = None
        # How far p_stress would fall if one signal were at its resting values.
        self.drivers = Ring("", tuple(SIGNALS))
        self._explain = explain

    def prepare(self, view: View) -> None:
        """Do nothing: stress reads the wrist up to its very end, so nothing is known ahead."""

    def estimate(self, view: View) -> Iterator[Message]:
        evaluation = self._ensemble.evaluate(view)
        predictions = evaluation.predictions("stress")
        for row, (members, p) in enumerate(predictions):
            message = _head(self._ensemble, evaluation, members, row)
            message["evidence"] = _evidence(members, "stress")
            if not members:
                self._level = None
            elif len(p) == len(LEVEL_CLASSES):
                self._level = steady_class(p, self._level)
                message |= {f"p_{c}": round(x, 4) for c, x in zip(LEVEL_CLASSES, p, strict=True)}
            else:
                self._level = steady_band(1 - p[0], self._level)
            if members:
                message["p_stress"] = round(min(max(1 - p[0], 0.0), 1.0), 4)
            message["level"] = "unknown" if self._level is None else LEVEL_CLASSES[self._level]
            yield message
        if self._explain:
            self._find_drivers(view, evaluation, predictions)

    def _find_drivers(
        self, view: View, evaluation: Evaluation, predictions: list[Prediction]
    ) -> None:
        drivers = {signal: np.full(len(view), np.nan) for signal in SIGNALS}
        for member in {prediction.members[0] for prediction in predictions if prediction.members}:
            rows = np.array([prediction.members[:1] == (member,) for prediction in predictions])
            output, card = evaluation.output(member), member.card
            for signal in set(member.signals) & set(SIGNALS) if card.at_rest else ():
                tensors = {name: tensor.copy() for name, tensor in output.tensors.items()}
                for tensor in card.inputs:
                    for column, name in enumerate(tensor.features):
                        if GROUP_OF[name].signals[:1] == (signal,) and name in card.at_rest:
                            tensors[tensor.name][..., column] = card.at_rest[name]
                change = output.predict(tensors)["stress"] - output.probabilities["stress"]
                drivers[signal][rows] = change[rows, 0]
        t = np.array([moment.t for moment in view.moments])
        self.drivers.append(t, t, **drivers)


class AffectEstimator:
    def __init__(self, kind: Literal["felt", "perceived"], models: Iterable[Model]) -> None:
        self.kind = kind
        self._ensemble = Ensemble(model for model in models if model.card.kind == kind)
        self.sensors = self._ensemble.sensors
        self._labels: dict[str, int] = {}
        self._scene: Scene | None = None

    def prepare(self, view: View) -> None:
        self._ensemble.prepare(view)

    def estimate(self, view: View) -> Iterator[Message]:
        evaluation = self._ensemble.evaluate(view)
        predictions = zip(
            evaluation.predictions("valence"), evaluation.predictions("arousal"), strict=True
        )
        for row, (moment, (valence, arousal)) in enumerate(
            zip(view.moments, predictions, strict=True)
        ):
            known = valence.members and arousal.members
            members = tuple(dict.fromkeys(valence.members + arousal.members)) if known else ()
            message = _head(self._ensemble, evaluation, members, row)
            if moment.trial is not None:
                message["trial"] = moment.trial
            # Labels are steadied only within one stretch: a new stimulus is a real change.
            if not known or not self._scene or moment.scene.start_s != self._scene.start_s:
                self._labels = {}
            self._scene = None if moment.trial else moment.scene
            for target, prediction in zip(AFFECT_CLASSES, (valence, arousal), strict=True):
                message[f"{target}_evidence"] = _evidence(
                    prediction.members if known else (), target
                )
                message[f"{target}_label"] = "unknown"
                if known:
                    self._add(message, target, prediction.p, moment)
            if "pupil" in message["inputs"]:
                message["light_corrected"] = bool(view.feature("light_corrected")[row] == 1)
            yield message

    def _add(self, message: Message, target: Target, p: Sequence[float], moment: Moment) -> None:
        if personal := moment.ratings.adjusted(self.kind, target, moment.scene.emotion, p):
            p, message["calibrated"] = personal, True
        classes = AFFECT_CLASSES[target]
        self._labels[target] = steady_class(p, self._labels.get(target))
        message[f"{target}_label"] = classes[self._labels[target]]
        message[target] = round(p[2] - p[0], 4)
        for name, share in zip(classes, p, strict=True):
            message[f"p_{name}"] = round(share, 4)
