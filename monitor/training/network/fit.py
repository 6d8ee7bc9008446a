"""The emotion paper's network, and how it is fitted.

An LSTM reads the sequence, a dense branch reads each other input, and their outputs are joined
under one three-way softmax for each rating. Any branch may be absent.
"""

from collections.abc import Mapping
from copy import deepcopy
from itertools import product
from typing import Annotated, Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field
from torch import Tensor, nn

from monitor.config.section import Section
from monitor.contract.streams import Bools, Floats
from monitor.errors import MonitorError
from monitor.training.onnx.check import Tensors
from monitor.training.scores import confusion, macro_f1

CLASSES = 3
SEQUENCE = "sequence"
NOISY_BRANCHES = ("traits", "environment")  # constant for a person, so easily learned by heart
INPUT_LIMIT = 6.0  # after scaling; beyond it the training data says nothing

Rates = Annotated[list[Annotated[float, Field(gt=0, le=1)]], Field(min_length=1)]
Shares = Annotated[list[Annotated[float, Field(ge=0, lt=1)]], Field(min_length=1)]


class Fitting(Section):
    """A recipe's [network]. The paper's rates suit thousands of trials, and these hundreds."""

    lstm_units: int = Field(32, ge=1, le=512)
    dense_units: int = Field(16, ge=1, le=512)
    learning_rates: Rates = Field([1e-2, 1e-3])
    dropouts: Shares = Field([0.2, 0.5])
    weight_decays: Shares = Field([1e-2])
    tries: int = Field(18, ge=1)  # combinations of those three, drawn at random if there are more
    epochs: int = Field(100, ge=1, le=10_000)
    # Epochs without gain in validation macro-F1. With 0, every epoch runs, at a falling rate.
    patience: int = Field(10, ge=0)
    batch_rows: int = Field(64, ge=1)
    noise_sd: float = Field(0.1, ge=0)  # on scaled traits and environment
    sequence_noise_sd: float = Field(0.0, ge=0)  # an offset for each row and feature

    @property
    def validates(self) -> bool:
        return self.patience > 0 or len(self.combinations(0)) > 1

    def combinations(self, seed: int) -> list[tuple[float, float, float]]:
        grid = list(product(self.learning_rates, self.dropouts, self.weight_decays))
        return [grid[i] for i in np.random.default_rng(seed).permutation(len(grid))[: self.tries]]


class TensorSet(NamedTuple):
    """Rated windows as the tensors that a network takes and should give."""

    inputs: Tensors  # by branch
    min_max: Mapping[str, Bools]  # by branch: the features scaled to 0..1, not to z-scores
    truth: Mapping[str, Floats]  # by rating: rows x classes, summing to 1; zeros where not rated

    def where(self, mask: Bools) -> "TensorSet":
        return TensorSet(
            {branch: rows[mask] for branch, rows in self.inputs.items()},
            self.min_max,
            {target: rows[mask] for target, rows in self.truth.items()},
        )

    def answered_by(self, network: "Network", mask: Bools) -> Floats:
        """Probabilities, as rows x ratings x classes."""
        return np.stack(list(network.predict(self.where(mask).inputs).values()), axis=1)


class Network(nn.Module):
    def __init__(self, train: TensorSet, fitting: Fitting, dropout: float) -> None:
        super().__init__()
        self.scaling = {
            branch: _scaling(rows, train.min_max[branch]) for branch, rows in train.inputs.items()
        }
        self.branches = nn.ModuleDict()
        for branch, rows in train.inputs.items():
            self.branches[branch] = (
                nn.LSTM(rows.shape[-1], fitting.lstm_units, batch_first=True)
                if branch == SEQUENCE
                else nn.Linear(rows.shape[-1], fitting.dense_units)
            )
        units = [fitting.lstm_units if b == SEQUENCE else fitting.dense_units for b in train.inputs]
        self.joined = nn.Linear(sum(units), fitting.dense_units)
        self.heads = nn.ModuleDict(
            {t: nn.Linear(fitting.dense_units, CLASSES) for t in train.truth}
        )
        self.dropout = nn.Dropout(dropout)
        self._noise_sd = dict.fromkeys(NOISY_BRANCHES, fitting.noise_sd)
        self._noise_sd[SEQUENCE] = fitting.sequence_noise_sd
        self._open_forget_gate()

    def _open_forget_gate(self) -> None:
        """Let the LSTM start out seeing more than its last few steps (Jozefowicz et al. 2015)."""
        for lstm in self.branches.values():
            if isinstance(lstm, nn.LSTM):
                lstm.get_parameter("bias_ih_l0").data[lstm.hidden_size : 2 * lstm.hidden_size] = 2.0

    def scaled(self, inputs: Tensors) -> dict[str, Tensor]:
        return {
            branch: torch.from_numpy(
                np.clip((inputs[branch] - centre) / spread, -INPUT_LIMIT, INPUT_LIMIT)
            ).float()
            for branch, (centre, spread) in self.scaling.items()
        }

    def forward(self, scaled: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """Logits, by rating."""
        parts = []
        for branch, layer in self.branches.items():
            x = scaled[branch]
            if self.training and (sd := self._noise_sd.get(branch)):
                x = x + sd * torch.randn_like(x[:, :1] if branch == SEQUENCE else x)
            parts.append(layer(x)[0][:, -1] if branch == SEQUENCE else layer(x).relu())
        hidden = self.joined(self.dropout(torch.cat(parts, dim=1))).tanh()
        return {target: head(hidden) for target, head in self.heads.items()}

    @torch.no_grad()
    def predict(self, inputs: Tensors) -> dict[str, Floats]:
        self.eval()
        logits = self(self.scaled(inputs))
        return {target: rows.double().softmax(dim=1).numpy() for target, rows in logits.items()}

    @torch.no_grad()
    def sharpen(self, target: str, factor: float) -> None:
        for parameter in self.heads[target].parameters():
            parameter.mul_(factor)


def _scaling(rows: NDArray[Any], min_max: Bools) -> tuple[Floats, Floats]:
    flat = rows.reshape(-1, rows.shape[-1]).astype(np.float64)
    centre = np.where(min_max, flat.min(axis=0), flat.mean(axis=0))
    spread = np.where(min_max, np.ptp(flat, axis=0), flat.std(axis=0))
    # A feature that never varied has untrained weights, so it must stay silent when it does.
    return centre, np.where(np.ptp(flat, axis=0) > 0, spread, np.inf)


def fit_network(train: TensorSet, validation: TensorSet, fitting: Fitting, seed: int) -> Network:
    """The best of the search. `validation` is read only if `fitting.validates`."""
    if not len(next(iter(train.inputs.values()))):
        raise MonitorError("A fold has no rows left to train on. Record more people or trials.")
    torch.set_num_threads(1)  # the layers are too small to gain from more
    tried = (
        _fit_once(train, validation, fitting, choice, seed) for choice in fitting.combinations(seed)
    )
    return max(tried, key=lambda result: result[0])[1]


def _fit_once(
    train: TensorSet,
    validation: TensorSet,
    fitting: Fitting,
    choice: tuple[float, float, float],
    seed: int,
) -> tuple[float, Network]:
    learning_rate, dropout, weight_decay = choice
    torch.manual_seed(seed)
    network = Network(train, fitting, dropout)
    optimiser = torch.optim.AdamW(
        network.parameters(), learning_rate, weight_decay=weight_decay, fused=True
    )
    inputs = network.scaled(train.inputs)
    truth = {target: torch.from_numpy(balanced(q)).float() for target, q in train.truth.items()}
    best_f1, best_epoch, best = -1.0, 0, network
    for epoch in range(fitting.epochs):
        if not fitting.patience:
            optimiser.param_groups[0]["lr"] = learning_rate * (1 - epoch / fitting.epochs)
        network.train()
        for batch in torch.randperm(len(next(iter(truth.values())))).split(fitting.batch_rows):
            logits = network({branch: rows[batch] for branch, rows in inputs.items()})
            losses = [nn.functional.cross_entropy(logits[t], q[batch]) for t, q in truth.items()]
            optimiser.zero_grad()
            torch.stack(losses).sum().backward()
            optimiser.step()
        if fitting.patience:
            if (f1 := _mean_f1(network, validation)) > best_f1:
                best_f1, best_epoch, best = f1, epoch, deepcopy(network)
            elif epoch - best_epoch >= fitting.patience:
                break
    return _mean_f1(best, validation) if fitting.validates else 0.0, best


def balanced(truth: Floats) -> Floats:
    """The truth weighted by inverse class frequency, so that answers assume equal priors."""
    return truth * len(truth) / (CLASSES * np.maximum(truth.sum(axis=0), 1e-9))


def _mean_f1(network: Network, examples: TensorSet) -> float:
    found = []
    for target, p in network.predict(examples.inputs).items():
        truth = examples.truth[target]
        rated = truth.any(axis=1)
        counts = confusion(truth[rated].argmax(axis=1), p[rated].argmax(axis=1), CLASSES)
        found.append(macro_f1(counts))
    return float(np.mean(found))
