"""What a person's own ratings say about their next estimates."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, ConfigDict

from monitor.markers import EMOTIONS, Marker

Kind = Literal["felt", "perceived"]
Target = Literal["valence", "arousal"]
SCALES = ("felt_valence", "felt_arousal", "perceived_valence", "perceived_arousal")
CLASS_CUTS = (3.5, 6.5)  # the emotion paper's classes are ratings 1-3, 4-6 and 7-9
MODEL_WEIGHT = 4.0


def rating_class(rating: float) -> int:
    return sum(rating > cut for cut in CLASS_CUTS)


class Ratings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    counts: dict[str, dict[str, tuple[float, float, float]]] = {}

    def learned(self, marker: Marker, emotion: str | None) -> "Ratings":
        counts = {scale: dict(rows) for scale, rows in self.counts.items()}
        key = emotion if emotion in EMOTIONS else "other"
        for scale in SCALES:
            if (rating := getattr(marker, scale)) is not None:
                row = list(counts.setdefault(scale, {}).get(str(key), (0.0, 0.0, 0.0)))
                row[rating_class(rating)] += 1
                counts[scale][str(key)] = (row[0], row[1], row[2])
        return Ratings(counts=counts)

    def adjusted(
        self, kind: Kind, target: Target, emotion: str | None, p: Sequence[float]
    ) -> Sequence[float] | None:
        row = self.counts.get(f"{kind}_{target}", {}).get(emotion or "other")
        if row is None:
            return None
        total = MODEL_WEIGHT + sum(row)
        return [(MODEL_WEIGHT * share + count) / total for share, count in zip(p, row, strict=True)]
