"""The models of one kind: which of them answer each moment, and what they say together."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from monitor.contract.cards import Model
from monitor.contract.messages import Message
from monitor.contract.streams import Bools, Floats
from monitor.engine.precedence import Precedence
from monitor.engine.view import KNOWN_AHEAD, View
from monitor.sensors.catalog import SENSOR_OF_SIGNAL, Catalog

LARGEST_INPUT = 1e30  # also keeps out NaN, which ONNX forests take without complaint
MIN_PROBABILITY = 1e-6  # so that no expert has a veto

# When no model answers, the reason given is the most telling of theirs.
_TELLING = {"": -1, "no_signal": 0, "warming_up": 2, "moving": 3, "off_wrist": 4}


class Member:
    """One model in an ensemble, with the features and signals that it needs."""

    def __init__(self, model: Model, catalog: Catalog) -> None:
        catalog.check_inputs(model.card)
        self.model, self.card = model, model.card
        self.groups = groups = {name: catalog.group_of[name] for name in self.card.features}
        self.signals = catalog.signals_of(self.card.features)
        self.sensors = {catalog.sensor_of[name] for name in self.card.features}
        self.sensors |= {SENSOR_OF_SIGNAL[signal] for signal in self.signals}
        self.calibrated = any(group.calibrated for group in groups.values())
        self.evidence = {target: self.card.evidence(target) for target in self.card.outputs}
        # Features that need a baseline come first: without one, the rest need not be computed.
        self.features = sorted(self.card.features, key=lambda name: not groups[name].calibrated)


class MemberOutput:
    """One member's answers for one view."""

    def __init__(self, member: Member, view: View) -> None:
        self.member = member
        self.answers = view.usable(member.signals).copy()
        self.tensors: dict[str, Floats] = {}
        if self.answers.any() and not np.isnan(view.feature(member.features[0])).all():
            for tensor in member.card.inputs:
                stacked = np.stack([view.feature(name) for name in tensor.features], axis=-1)
                self.answers &= (np.abs(stacked) < LARGEST_INPUT).reshape(len(view), -1).all(axis=1)
                self.tensors[tensor.name] = stacked
        else:
            self.answers[:] = False

    @cached_property
    def probabilities(self) -> dict[str, Floats]:
        return self.predict(self.tensors)

    def predict(self, tensors: dict[str, Floats]) -> dict[str, Floats]:
        """Probabilities by target: rows x classes, NaN where this member cannot answer."""
        given = self.member.model.predict({k: v[self.answers] for k, v in tensors.items()})
        spread = {k: np.full((len(self.answers), v.shape[1]), np.nan) for k, v in given.items()}
        for target, rows in given.items():
            spread[target][self.answers] = rows
        return spread


class Prediction(NamedTuple):
    """The ensemble's answer for one target and one moment. No members means `unknown`."""

    members: tuple[Member, ...]
    p: list[float]


class Ensemble:
    """One kind's models. Per expert, the best that can answer does; the experts are multiplied.

    Where one of the user's own models has precedence, no shipped one answers.
    """

    def __init__(self, models: Iterable[Model], catalog: Catalog) -> None:
        self._catalog = catalog
        ranked = sorted(models, key=lambda model: (model.shipped, -model.card.rank))
        self.members = [Member(model, catalog) for model in ranked]
        self.sensors = {sensor for member in self.members for sensor in member.sensors}
        self.precedence = {m: Precedence() for m in self.members if not m.model.shipped}
        self._evaluation: Evaluation | None = None
        self._descriptions: dict[tuple[Member, ...], Message] = {}

    def evaluate(self, view: View) -> "Evaluation":
        if not self._evaluation or self._evaluation.view is not view:
            self._evaluation = Evaluation(self, view)
        return self._evaluation

    def prepare(self, view: View) -> None:
        """Ask, ahead of time, the members whose sensors allow it."""
        for member in self.members:
            if member.sensors <= KNOWN_AHEAD:
                output = self.evaluate(view).output(member)
                _ = output.answers.any() and output.probabilities

    def describe(self, members: tuple[Member, ...]) -> Message:
        """The fields that say who answered."""
        if members not in self._descriptions:
            self._descriptions[members] = {
                "model": "+".join(member.card.name for member in members),
                "inputs": self._catalog.signals_of([n for one in members for n in one.features]),
                "calibrated": any(member.calibrated for member in members),
            }
        return self._descriptions[members]


class Evaluation:
    """An ensemble at work on one view."""

    def __init__(self, ensemble: Ensemble, view: View) -> None:
        self._ensemble, self.view = ensemble, view
        self._outputs: dict[Member, MemberOutput] = {}
        self._qualities: dict[tuple[str, ...], list[float]] = {}
        self._reason_by_state: dict[tuple[str, ...], str] = {}

    def output(self, member: Member) -> MemberOutput:
        if member not in self._outputs:
            self._outputs[member] = MemberOutput(member, self.view)
        return self._outputs[member]

    def predictions(self, target: str) -> list[Prediction]:
        predictions = [Prediction((), [])] * len(self.view)
        for member, rows in self._choose(target):
            given = self.output(member).probabilities[target].tolist()
            for row in np.flatnonzero(rows).tolist():
                members, p = predictions[row]
                predictions[row] = Prediction((*members, member), _product(p, given[row]))
        return predictions

    @cached_property
    def _leads(self) -> dict[Member, Bools]:
        """The rows in which each of the user's own models has precedence."""
        times = [moment.at for moment in self.view.moments]
        return {
            member: np.array(list(map(rule.leads, times, self.output(member).answers.tolist())))
            for member, rule in self._ensemble.precedence.items()
        }

    def _choose(self, target: str) -> Iterable[tuple[Member, Bools]]:
        members = [member for member in self._ensemble.members if target in member.card.outputs]
        nobody = np.zeros(len(self.view), dtype=np.bool_)
        by_expert: dict[str, Bools] = {}
        by_own = nobody
        for member in members:
            taken = by_expert.get(member.card.expert, nobody)
            if not member.model.shipped:
                rows = self._leads[member] & ~taken
                by_own = by_own | rows
            elif (rows := ~(taken | by_own)).any():
                rows &= self.output(member).answers
            by_expert[member.card.expert] = taken | rows
            if rows.any() and (rows := rows & self.output(member).answers).any():
                yield member, rows
        # Without precedence, an own model still answers where no other can.
        for member in filter(self._leads.__contains__, members):
            if (rows := self.output(member).answers & ~np.any([*by_expert.values()], axis=0)).any():
                by_expert[member.card.expert] |= rows
                yield member, rows

    def quality(self, signals: Sequence[str], row: int) -> float:
        """The mean quality of the measured signals; context counts only where there are none."""
        key = tuple(signals)
        if key not in self._qualities:
            measured = [s for s in signals if SENSOR_OF_SIGNAL[s] != "context"] or signals
            total = sum(self.view.condition(signal).quality for signal in measured)
            mean = np.broadcast_to(total / max(len(measured), 1), len(self.view))
            self._qualities[key] = mean.round(3).tolist()
        return self._qualities[key][row]

    @cached_property
    def _reasons(self) -> dict[str, NDArray[Any]]:
        needed = (signal for member in self._ensemble.members for signal in member.signals)
        return {signal: self.view.condition(signal).reason for signal in dict.fromkeys(needed)}

    def reason(self, row: int) -> str:
        """Why no model answered."""
        for member, leads in self._leads.items():
            if leads[row]:
                needed = map(self.view.condition, member.signals)
                return most_telling(one.reason[row] for one in needed) or "no_signal"
        state = tuple(why[row] for why in self._reasons.values())
        if state not in self._reason_by_state:
            self._reason_by_state[state] = self._members_reason(row)
        return self._reason_by_state[state]

    def _members_reason(self, row: int) -> str:
        reasons = []
        for member in self._ensemble.members:
            own = [why for signal in member.signals if (why := self._reasons[signal][row])]
            reasons.append(min(own, key=_how_telling) if own else "warming_up")
        return most_telling(reasons) or "no_model"


def _how_telling(reason: str) -> int:
    return _TELLING.get(reason, 1)


def most_telling(reasons: Iterable[str]) -> str:
    return max(reasons, key=_how_telling, default="")


def _product(p: list[float], q: list[float]) -> list[float]:
    if not p:
        return q
    both = [max(a, MIN_PROBABILITY) * max(b, MIN_PROBABILITY) for a, b in zip(p, q, strict=True)]
    total = sum(both)
    return [part / total for part in both]
