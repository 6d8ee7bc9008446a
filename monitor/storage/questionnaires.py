"""Traits from a person's BFI answers or scores."""

import tomllib
from collections.abc import Sequence
from importlib.resources import files

from monitor.calibration.traits import Traits, score_bfi


def traits_from_answers(answers: Sequence[float]) -> Traits:
    key = files("monitor.bundled_calibration") / "questionnaires" / "bfi-44.toml"
    return score_bfi(answers, tomllib.loads(key.read_text(encoding="utf-8")))
