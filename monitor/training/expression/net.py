"""The expression network: a small residual CNN over a grey 48 x 48 face.

Plain 3 x 3 convolutions, where mini-Xception has depthwise ones: CPU kernels run them near peak
speed, so the same training time buys far more capacity.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

GREY_LEVEL_FLOOR = 4.0  # keeps the contrast of a nearly blank picture from being blown up


class Layer(nn.Module):
    """Convolution, optional halving, batch normalisation, ReLU."""

    def __init__(self, inputs: int, outputs: int, *, halve: bool = False) -> None:
        super().__init__()
        # Kept as a matrix, which is what the Muon optimiser takes.
        self.matrix = nn.Parameter(torch.randn(outputs, 9 * inputs) / (9 * inputs) ** 0.5)
        self.norm = nn.BatchNorm2d(outputs)
        self.halve = halve

    def forward(self, maps: Tensor) -> Tensor:
        kernel = self.matrix.view(self.matrix.shape[0], 3, 3, -1).permute(0, 3, 1, 2)
        maps = functional.conv2d(maps, kernel, padding=1)
        if self.halve:
            maps = functional.max_pool2d(maps, 2)
        return functional.relu(self.norm(maps), inplace=True)


class Stage(nn.Module):
    """Halves the picture, then refines it with a residual pair."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.enter = Layer(inputs, outputs, halve=True)
        self.refine = nn.Sequential(Layer(outputs, outputs), Layer(outputs, outputs))

    def forward(self, maps: Tensor) -> Tensor:
        entered: Tensor = self.enter(maps)
        refined: Tensor = self.refine(entered)
        return entered + refined


class ExpressionNet(nn.Module):
    """Grey levels (N, 1, 48, 48) in, one logit per expression out."""

    def __init__(self, widths: tuple[int, int, int, int], classes: int, dropout: float) -> None:
        super().__init__()
        stem, fine, coarse, top = widths
        self.body = nn.Sequential(
            nn.Conv2d(1, stem, 4, stride=2, padding=1, bias=False),
            nn.BatchNorm2d(stem),
            nn.ReLU(inplace=True),
            Stage(stem, fine),
            Stage(fine, coarse),
            Layer(coarse, top, halve=True),
            nn.AdaptiveAvgPool2d(1),
            nn.Flatten(),
            nn.Dropout(dropout),
            nn.Linear(top, classes),
        )

    def forward(self, faces: Tensor) -> Tensor:
        centred = faces - faces.mean((2, 3), keepdim=True)
        spread = centred.square().mean((2, 3), keepdim=True).sqrt()
        logits: Tensor = self.body(centred / (spread + GREY_LEVEL_FLOOR))
        return logits


class MirrorAverage(nn.Module):
    """Probabilities from a face and its mirror image, so that a flipped camera reads alike."""

    def __init__(self, net: ExpressionNet) -> None:
        super().__init__()
        self.net = net

    def forward(self, faces: Tensor) -> Tensor:
        logits: Tensor = self.net(torch.cat((faces, faces.flip(3))))
        return logits.view(2, -1, logits.shape[1]).mean(0).softmax(1)
