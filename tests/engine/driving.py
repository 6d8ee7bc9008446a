"""Drive the engine by hand, in data time."""

from functools import cache

import numpy as np

from monitor.config.study import Study
from monitor.contract.cards import Card, Input, Score
from monitor.engine.engine import Engine
from monitor.inputs.matching.offers import offers
from monitor.sensors.catalog import GROUP_OF
from monitor.store.bundles import load_bundles


@cache
def shipped():
    return load_bundles(Study())


def new_engine(models=None, **options):
    return Engine(shipped() if models is None else models, Study(), **options)


def by_role(recording):
    """The whole of each signal, as the engine takes it."""
    signals = {}
    for track in recording.tracks:
        _, stamps, values = zip(*track.blocks(), strict=True)
        for role, offer in offers(track.info, Study()).items():
            if role != "markers":
                signals[role] = np.concatenate(stamps), offer.convert(np.concatenate(values))
    return signals


def by_kind(messages):
    return sorted(messages, key=lambda message: (message["kind"], message["seq"]))


def at_once(signals, markers, until_s, models=None, **options):
    engine = new_engine(models, **options)
    for role, (t, values) in signals.items():
        engine.push(role, t, values)
    for t, marker in markers:
        engine.mark(marker, t)
    return by_kind(engine.advance(until_s, complete=True))


def of(messages, kind, **fields):
    return [m for m in messages if {"kind": kind, **fields}.items() <= m.items()]


class Fixed:
    """A model that gives the answers it was made with, in turn, once its feature is known."""

    def __init__(self, name, kind, feature, answers, *, shipped=True, low=0.9, **card):
        self.shipped, self._answers = shipped, list(answers)
        targets = ["stress"] if kind == "stress" else ["valence", "arousal"]
        scores = [
            Score(target=target, metric="F1", method="", value=low, low=low, high=1, chance=0.5)
            for target in targets
        ]
        self.card = Card(
            name=name,
            kind=kind,
            summary="",
            inputs=[Input(name="x", features={feature: GROUP_OF[feature].units[feature]})],
            outputs={target: [""] * len(self._answers[0]) for target in targets},
            scores=scores,
            **card,
        )

    def predict(self, tensors):
        assert np.isfinite(tensors["x"]).all()
        rows = [
            self._answers.pop(0) if self._answers[1:] else self._answers[0] for _ in tensors["x"]
        ]
        return dict.fromkeys(self.card.outputs, np.array(rows))
