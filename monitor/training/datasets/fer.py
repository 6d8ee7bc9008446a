"""FER-2013 pictures with FER+ votes, as `train.npz`, `validation.npz` and `test.npz`."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

CLASSES = 7  # the vote columns after these are contempt, unknown and not a face
MIN_USABLE_VOTES = 6  # of ten: most taggers saw a face with one of the seven expressions


@dataclass(frozen=True)
class Faces:
    images: NDArray[np.uint8]  # (N, 48, 48)
    shares: NDArray[np.float32]  # (N, 7): each expression's share of the votes


def load_for_training(folder: Path) -> Faces:
    """The training pictures, ties included: a split vote is true of an ambiguous face."""
    with np.load(folder / "train.npz") as split:
        return _select(split, split["votes"][:, :CLASSES].sum(1) >= MIN_USABLE_VOTES)


def load_for_scoring(folder: Path, name: str) -> Faces:
    """Pictures with one winning expression and no near copy among the training pictures."""
    with np.load(folder / f"{name}.npz") as split:
        return _select(split, (split["label_plus"] >= 0) & ~split["near_in_train"])


def _select(split: np.lib.npyio.NpzFile, keep: NDArray[np.bool_]) -> Faces:
    votes = split["votes"][keep, :CLASSES].astype(np.float32)
    return Faces(split["images"][keep], votes / votes.sum(1, keepdims=True))
