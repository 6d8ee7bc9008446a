"""Whether a felt model's arousal carries over to wristbands in other labs."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from monitor.contract.cards import Score
from monitor.training.corpus import public_rows
from monitor.training.datasets import hku956
from monitor.training.network.data import tensors
from monitor.training.network.fit import Network
from monitor.training.recipe import Job
from monitor.training.rows import engine_rows
from monitor.training.scores import r_score

WristSet = Literal["physionet", "stress-predict", "hku956"]


def transfer_score(name: WristSet, network: Network, features: Sequence[str], job: Job) -> Score:
    """Each phase's mean arousal against its label. The stress sets have no arousal ratings."""
    if name == "hku956":
        rows = engine_rows(hku956.visits(job.dataset(hku956.FOLDER)), "felt", features, job)
        label, what = "felt_arousal", "song's mean against its rating"
    else:
        rows = public_rows(name, "felt", features, job)
        label, what = "stress", "phase's mean against task or rest"
    rows = rows.where(np.isfinite(rows.label(label)))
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
