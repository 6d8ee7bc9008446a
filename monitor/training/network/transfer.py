"""Whether a felt model's arousal carries over to wristbands in other labs."""

from collections.abc import Sequence

import numpy as np

from monitor.contract.cards import Score
from monitor.training.datasets.public import public_rows
from monitor.training.network.data import tensors
from monitor.training.network.fit import Network
from monitor.training.recipe import Job
from monitor.training.scores import r_score


def transfer_score(name: str, network: Network, features: Sequence[str], job: Job) -> Score:
    """Each phase's mean arousal against its label. The stress sets have no arousal ratings."""
    rows = public_rows(name, "felt", features, job)
    label, what = "stress", "phase's mean against task or rest"
    if "felt_arousal" in rows.labels:
        label, what = "felt_arousal", "song's mean against its rating"
    rows = rows.with_any([label])
    answered = float((usable := rows.usable(features)).mean())
    rows = rows.where(usable)
    p = network.predict(tensors(rows, features))["arousal"]
    _, first, phase = np.unique(
        np.char.add(rows.person, rows.phase), return_index=True, return_inverse=True
    )
    arousal = np.bincount(phase, p[:, 2] - p[:, 0]) / np.bincount(phase)
    method = f"{name}, never trained on: each {what}"
    score = r_score("arousal", method, rows.label(label)[first], arousal, rows.person[first])
    return score.model_copy(update={"answered": round(answered, 3)})
