"""What a person's own ratings say about their next estimates.

Ratings are counted by class, for each scale and each expressed emotion. The counts are the data
of a Dirichlet update, in which what was believed before is worth a few ratings.
"""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, ConfigDict, NonNegativeInt

from monitor.contract.cards import Target
from monitor.contract.markers import EMOTIONS, Marker

Counts = tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt]

SCALES = ("felt_valence", "felt_arousal", "perceived_valence", "perceived_arousal")
CLASS_CUTS = (3.5, 6.5)  # the emotion paper's classes are ratings 1-3, 4-6 and 7-9
NO_EMOTION = "other"  # also any word outside `EMOTIONS`, which keeps a profile's size bounded

# In ratings. People agree more on perceived valence (78% in the emotion paper) than on the other
# scales (56-66%), so there one person's rating says less against everyone else's.
PERCEIVED_WORTH = {"valence": 8.0, "arousal": 3.0}
FELT_WORTH = 6.0

_NONE = (0, 0, 0)


class Ratings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    counts: dict[str, dict[str, Counts]] = {}  # by scale, then by expressed emotion

    def learned(self, marker: Marker, emotion: str | None) -> "Ratings":
        """These ratings and the marker's, given for a stimulus that expressed `emotion`."""
        counts = {scale: dict(by_emotion) for scale, by_emotion in self.counts.items()}
        for scale in SCALES:
            if (rating := getattr(marker, scale)) is not None:
                by_emotion = counts.setdefault(scale, {})
                row = list(by_emotion.get(_key(emotion), _NONE))
                row[sum(rating > cut for cut in CLASS_CUTS)] += 1
                by_emotion[_key(emotion)] = (row[0], row[1], row[2])
        return Ratings(counts=counts)

    def adjusted(
        self,
        kind: Literal["felt", "perceived"],
        target: Target,
        emotion: str | None,
        p: Sequence[float],
    ) -> Sequence[float] | None:
        """A model's class probabilities for this person, or None if no rating bears on them."""
        by_emotion = self.counts.get(f"{kind}_{target}")
        if not by_emotion:
            return None
        key = _key(emotion)
        own = by_emotion.get(key)
        if kind == "perceived":
            return _updated(p, PERCEIVED_WORTH[target], own) if own else None
        # Felt models assume equal priors, so Bayes' rule takes the person's own as a factor.
        # However many ratings there are, the sensors still move the estimate.
        others = [row for name, row in by_emotion.items() if name != key]
        elsewhere = [sum(column) for column in zip(_NONE, *others, strict=True)]
        prior = _updated(_updated([1 / 3] * 3, FELT_WORTH, elsewhere), FELT_WORTH, own or _NONE)
        joint = [likelihood * share for likelihood, share in zip(p, prior, strict=True)]
        return [part / sum(joint) for part in joint]


def _key(emotion: str | None) -> str:
    return emotion if emotion and emotion in EMOTIONS else NO_EMOTION


def _updated(p: Sequence[float], worth: float, counts: Sequence[int]) -> list[float]:
    total = worth + sum(counts)
    return [(worth * share + count) / total for share, count in zip(p, counts, strict=True)]
