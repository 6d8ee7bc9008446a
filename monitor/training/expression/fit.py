"""Fits the expression network. A stopped run resumes from its checkpoint, to the same weights."""

import copy
import logging
import math
from pathlib import Path
from typing import Any

import torch
from pydantic import Field, PositiveInt
from torch import Tensor
from torch.nn import functional

from monitor.config.section import Section
from monitor.store.atomic import atomic_file
from monitor.training.datasets.fer import CLASSES, Faces
from monitor.training.expression.net import ExpressionNet, MirrorAverage

log = logging.getLogger(__name__)


class Schedule(Section):
    """The `[network]` table of an expression recipe."""

    widths: tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt] = (32, 64, 128, 192)
    dropout: float = Field(0.2, ge=0, lt=1)
    steady_epochs: int = Field(30, ge=0)
    cooling_epochs: int = Field(50, ge=1)
    batch: int = Field(128, ge=2)
    learning_rate: float = Field(0.003, gt=0)
    weight_decay: float = Field(0.1, ge=0)
    bfloat16: bool = True

    @property
    def epochs(self) -> int:
        return self.steady_epochs + self.cooling_epochs

    def rate_at(self, epoch: float) -> float:
        warm_up = min(1.0, 0.05 + 2 * epoch)
        return self.learning_rate * min(warm_up, (self.epochs - epoch) / self.cooling_epochs)


def fit(
    train: Faces, validation: Faces, schedule: Schedule, seed: int, checkpoint: Path
) -> ExpressionNet:
    """Returns the network of the epoch that scored best on `validation`."""
    torch.manual_seed(seed)
    net = ExpressionNet(schedule.widths, CLASSES, schedule.dropout)
    net.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimisers = _optimisers(net, schedule)
    state: dict[str, Any] = {"epochs_done": 0, "best_accuracy": -1.0, "best": net.state_dict()}
    if checkpoint.exists():
        state = torch.load(checkpoint)
        net.load_state_dict(state["net"])
        for optimiser, saved in zip(optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)
    for epoch in range(state["epochs_done"], schedule.epochs):
        torch.manual_seed(seed * 100_000 + epoch + 1)  # so that resuming changes nothing
        loss = _run_epoch(net, optimisers, train, schedule, epoch)
        accuracy = _accuracy(net, validation, schedule)
        if accuracy > state["best_accuracy"]:
            state |= {"best_accuracy": accuracy, "best": copy.deepcopy(net.state_dict())}
        state |= {
            "epochs_done": epoch + 1,
            "net": net.state_dict(),
            "optimisers": [optimiser.state_dict() for optimiser in optimisers],
        }
        with atomic_file(checkpoint) as file:
            torch.save(state, file)
        log.info(
            "Epoch %d of %d: loss %.3f, validation accuracy %.3f",
            epoch + 1,
            schedule.epochs,
            loss,
            accuracy,
        )
    net.load_state_dict(state["best"])
    return net.eval()


def _optimisers(net: ExpressionNet, schedule: Schedule) -> list[torch.optim.Optimizer]:
    matrices = [value for name, value in net.named_parameters() if name.endswith("matrix")]
    others = [value for name, value in net.named_parameters() if not name.endswith("matrix")]
    return [
        torch.optim.Muon(
            matrices, weight_decay=schedule.weight_decay, adjust_lr_fn="match_rms_adamw"
        ),
        torch.optim.AdamW(others, weight_decay=0.01),
    ]


def _run_epoch(
    net: ExpressionNet,
    optimisers: list[torch.optim.Optimizer],
    train: Faces,
    schedule: Schedule,
    epoch: int,
) -> float:
    images, shares = torch.from_numpy(train.images), torch.from_numpy(train.shares)
    batches = torch.randperm(len(images)).tensor_split(max(1, len(images) // schedule.batch))
    net.train()
    total = 0.0
    for step, rows in enumerate(batches):
        faces = _vary_light(_vary_framing(images[rows, None].float()))
        with torch.autocast("cpu", torch.bfloat16, enabled=schedule.bfloat16):
            loss = functional.cross_entropy(net(faces), shares[rows])
        torch.autograd.backward(loss)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = schedule.rate_at(epoch + step / len(batches))
            optimiser.step()
            optimiser.zero_grad()
        total += loss.item()
    return total / len(batches)


@torch.no_grad()
def _accuracy(net: ExpressionNet, faces: Faces, schedule: Schedule) -> float:
    shipped = MirrorAverage(net).eval()
    images = torch.from_numpy(faces.images)[:, None].float()
    with torch.autocast("cpu", torch.bfloat16, enabled=schedule.bfloat16):
        guesses = torch.cat([shipped(batch).argmax(1) for batch in images.split(schedule.batch)])
    return float((guesses.numpy() == faces.shares.argmax(1)).mean())


def _either_way(count: int, limit: float) -> Tensor:
    return torch.empty(count).uniform_(-limit, limit)


def _vary_framing(faces: Tensor) -> Tensor:
    """Mirrors, turns, zooms, stretches and shifts each face: no two detectors crop alike."""
    count = len(faces)
    angle = _either_way(count, math.radians(15))
    tall = _either_way(count, 0.16).exp()
    wide = tall * _either_way(count, 0.08).exp() * (torch.randint(2, (count,)) * 2 - 1)
    across = [wide * angle.cos(), -tall * angle.sin(), _either_way(count, 0.14)]
    down = [wide * angle.sin(), tall * angle.cos(), _either_way(count, 0.14)]
    affine = torch.stack(across + down, 1).view(count, 2, 3)
    grid = functional.affine_grid(affine, list(faces.shape), align_corners=False)
    return functional.grid_sample(faces, grid, padding_mode="border", align_corners=False)


def _vary_light(faces: Tensor) -> Tensor:
    """Changes gamma, lights one side, and covers a patch of half the faces, as a hand would."""
    count = len(faces)

    def each(limit: float) -> Tensor:
        return _either_way(count, limit).view(count, 1, 1, 1)

    x = torch.linspace(-1, 1, faces.shape[-1])
    y = x[:, None]
    faces = (
        255
        * (faces / 255).clamp(min=1e-3) ** each(0.4).exp()
        * (1 + each(0.25) * x + each(0.15) * y)
    )
    patch = ((x - each(1)).abs() < 0.3 + each(0.15)) & ((y - each(1)).abs() < 0.3 + each(0.15))
    return torch.where(patch & (each(1) > 0), faces.mean((2, 3), keepdim=True), faces)
