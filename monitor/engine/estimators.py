"""The kinds of message that models give: stress, and felt or perceived emotion."""

from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

import numpy as np

from monitor.contract.cards import AFFECT_CLASSES, LEVEL_CLASSES, Model, Target
from monitor.contract.kinds import KINDS
from monitor.contract.messages import Message
from monitor.contract.roles import SIGNALS
from monitor.dsp.ring import Ring
from monitor.engine.ensemble import Ensemble, Evaluation, Member, Prediction
from monitor.engine.readings import by_camera
from monitor.engine.timeline import Moment
from monitor.engine.view import View
from monitor.sensors.catalog import Catalog

STRESS_BANDS = (0.35, 0.65)  # of p_stress: low, medium, high
BAND_MARGIN = 0.05  # how far past a band's edge p_stress must go to change the level
LEAN = 0.05  # how far one end's probability must exceed the other's to name the label
EVEN = (1 / 3, 1 / 3, 1 / 3)


def steady_band(p: float, before: int | None) -> int:
    if before is None:
        return bisect(STRESS_BANDS, p)
    lowest, highest = bisect(STRESS_BANDS, p - BAND_MARGIN), bisect(STRESS_BANDS, p + BAND_MARGIN)
    return min(max(before, lowest), highest)


def likeliest(p: Sequence[float]) -> int:
    """The class that the published numbers favour; the middle one if they favour neither end."""
    return 1 if abs(p[2] - p[0]) < LEAN else p.index(max(p))


def _best(evidence: Iterable[str]) -> str:
    return "good" if "good" in evidence else "weak"


def _head(
    ensemble: Ensemble, evaluation: Evaluation, members: tuple[Member, ...], row: int
) -> Message:
    """State, quality and who answered; for `unknown`, who would have."""
    who = ensemble.describe(members or tuple(ensemble.members[:1]))
    quality = evaluation.quality(who["inputs"], row)
    if members and by_camera(evaluation.view, who["inputs"], row):
        who = who | {"inputs": list(dict.fromkeys([*who["inputs"], "face"]))}
    if members:
        return {"state": "ok", "reason": "", "quality": quality, **who}
    nobody = {"model": "", "inputs": [], "calibrated": False}
    return {"state": "unknown", "reason": evaluation.reason(row), "quality": quality, **nobody}


class StressEstimator:
    kind = "stress"

    def __init__(self, models: Iterable[Model], explain: bool, catalog: Catalog) -> None:
        self._ensemble = Ensemble((one for one in models if one.card.kind == self.kind), catalog)
        self.sensors = self._ensemble.sensors
        self._level: int | None = None
        self._seen_s = 0.0  # of usable signal, from which a model takes the person's reference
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
            message["evidence"] = _best(m.card.evidence("stress", self._seen_s) for m in members)
            if by_camera(view, message["inputs"], row):
                message["evidence"] = "weak"
            self._seen_s += KINDS[self.kind].step_s * bool(members)
            if not members:
                self._level = None
            elif len(p) == len(LEVEL_CLASSES):
                self._level = likeliest(p)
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
                        if member.groups[name].signals[:1] == (signal,) and name in card.at_rest:
                            tensors[tensor.name][..., column] = card.at_rest[name]
                change = output.predict(tensors)["stress"] - output.probabilities["stress"]
                drivers[signal][rows] = change[rows, 0]
        t = np.array([moment.t for moment in view.moments])
        self.drivers.append(t, t, **drivers)


class AffectEstimator:
    """Valence and arousal, each from whatever can tell it.

    The person's ratings adjust what the models say. With `ratings_apart` they do not, and the
    adjusted numbers are given beside the others, as `valence_personal` and `arousal_personal`.
    """

    def __init__(
        self,
        kind: Literal["felt", "perceived"],
        models: Iterable[Model],
        ratings_apart: bool,
        catalog: Catalog,
    ) -> None:
        self.kind, self._ratings_apart = kind, ratings_apart
        self._ensemble = Ensemble((one for one in models if one.card.kind == kind), catalog)
        self.sensors = self._ensemble.sensors

    def prepare(self, view: View) -> None:
        self._ensemble.prepare(view)

    def estimate(self, view: View) -> Iterator[Message]:
        evaluation = self._ensemble.evaluate(view)
        valences, arousals = evaluation.predictions("valence"), evaluation.predictions("arousal")
        for row, moment in enumerate(view.moments):
            valence, arousal = valences[row], arousals[row]
            members = tuple(dict.fromkeys(valence.members + arousal.members))
            message = _head(self._ensemble, evaluation, members, row)
            if moment.trial is not None:
                message["trial"] = moment.trial
            for target, prediction in zip(AFFECT_CLASSES, (valence, arousal), strict=True):
                message[f"{target}_evidence"], message[f"{target}_label"] = "none", "unknown"
                if members:
                    self._add_axis(message, target, prediction, moment)
            if "pupil" in message["inputs"]:
                message["light_corrected"] = bool(view.feature("light_corrected")[row] == 1)
            yield message

    def _add_axis(
        self, message: Message, target: Target, prediction: Prediction, moment: Moment
    ) -> None:
        p: Sequence[float] = prediction.p or EVEN
        known = bool(prediction.members)
        if personal := moment.ratings.adjusted(self.kind, target, moment.scene.emotion, p):
            if self._ratings_apart:
                message[f"{target}_personal"] = round(personal[2] - personal[0], 4)
            else:
                p, known, message["calibrated"] = personal, True, True
        classes, shares = AFFECT_CLASSES[target], [round(share, 4) for share in p]
        if known:
            message[f"{target}_evidence"] = _best(m.evidence[target] for m in prediction.members)
            message[f"{target}_label"] = classes[likeliest(shares)]
        message[target] = round(p[2] - p[0], 4)
        for name, share in zip(classes, shares, strict=True):
            message[f"p_{name}"] = share
