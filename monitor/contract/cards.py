"""A model's card, and what the engine needs of a loaded model."""

from collections.abc import Mapping, Sequence
from math import inf
from typing import Any, Literal, Protocol

from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from monitor.contract.messages import Evidence
from monitor.contract.streams import Floats

FORMAT_VERSION = 1
FEATURE_VERSION = 1  # raise it whenever a released feature changes its meaning

# Evidence is good when the interval's low end covers this share of the way from chance to 1.
GOOD_EVIDENCE_SHARE = 0.15
MIN_ANSWERED = 0.5  # a score from fewer of the windows is a score of the easy ones
NOT_HELD_OUT = "not held out"  # ends the name of a baseline that knew what the model could not

VALENCE_CLASSES = ("negative", "neutral", "positive")
LEVEL_CLASSES = ("low", "medium", "high")
STRESS_CLASSES = ("rest", "stress")
Target = Literal["valence", "arousal"]
AFFECT_CLASSES: dict[Target, Sequence[str]] = {"valence": VALENCE_CLASSES, "arousal": LEVEL_CLASSES}


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Input(_Part):
    """One float32 tensor of the graph: rows x features, or rows x steps x features."""

    name: str
    features: dict[str, str]  # name -> unit, in the tensor's order
    steps: int | None = None


class Credit(_Part):
    name: str
    credit: str
    licence: str


class Score(_Part):
    """A held-out figure with its 95% interval."""

    target: str
    metric: str
    method: str  # what was held out, in words
    value: float
    low: float
    high: float
    chance: float
    baselines: dict[str, float] = {}
    answered: float | None = None  # share of windows
    confusion: list[list[int]] | None = None  # truth by row
    until_s: float | None = None  # set if it scores only a recording's first so many seconds

    @property
    def lost_to(self) -> list[str]:
        """The trivial baselines that do at least as well."""
        return [name for name, value in self.baselines.items() if value >= self.value]

    @property
    def evidence(self) -> Evidence:
        clear = self.low >= self.chance + GOOD_EVIDENCE_SHARE * (1 - self.chance)
        unbeaten = all(name.endswith(NOT_HELD_OUT) for name in self.lost_to)
        answers = self.answered is None or self.answered >= MIN_ANSWERED
        return "good" if clear and unbeaten and answers else "weak"


class Card(_Part):
    format_version: int = FORMAT_VERSION
    feature_version: int = FEATURE_VERSION
    name: str
    kind: Literal["stress", "felt", "perceived", "expression"]
    summary: str
    # Of one expert's bundles the usable one of highest rank answers; experts are multiplied.
    expert: str = "main"
    rank: float = 0.0
    inputs: list[Input]
    outputs: dict[str, list[str]]  # graph output ("stress", "valence", ...) -> its classes
    at_rest: dict[str, float] = {}  # each feature's typical value, to tell what drove an estimate
    sha256: str = ""  # of model.onnx; set when the bundle is written
    data: list[Credit] = []
    people: list[str] = []  # pseudonyms from a lab's own recordings, for withdrawal
    scores: list[Score] = []
    limits: list[str] = []

    @property
    def features(self) -> list[str]:
        return [name for tensor in self.inputs for name in tensor.features]

    def evidence(self, target: str, seen_s: float = inf) -> Evidence:
        """By the target's first score, and early in a recording by all its scores for then."""
        scores = [score for score in self.scores if score.target == target]
        early = [score for score in scores if seen_s < (score.until_s or 0)]
        deciding = {score.evidence for score in scores[:1] + early}
        return "good" if deciding == {"good"} else "weak"


class Model(Protocol):
    @property
    def card(self) -> Card: ...

    @property
    def shipped(self) -> bool: ...

    def predict(self, tensors: Mapping[str, NDArray[Any]]) -> dict[str, Floats]:
        """Class probabilities, rows x classes, for each of the card's outputs."""
