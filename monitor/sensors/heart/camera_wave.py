"""Find the pulse wave in the changing colour of patches of skin, in stretches of 8 s.

Blood darkens green most, then blue, then red (de Haan and van Leest 2014). Each patch's colours are
mixed so as to keep that signature and as little else as can be. The patches are then added, so that
a rhythm counts as far as they agree on it in rate and in phase.

Each sum is a product of stacked matrices or runs left to right, for the same bits in any batch.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from monitor.contract.streams import Floats

RATE_HZ = 16
STRETCH_S = 8
STRETCH = STRETCH_S * RATE_HZ
SLOWEST_BPM, FASTEST_BPM = 40, 190
RATES_BPM = np.arange(SLOWEST_BPM, FASTEST_BPM + 1)
SIGNATURE = np.array([0.33, 0.77, 0.53])  # red, green, blue
# Noise that is assumed in each colour, as a share of all. Without it, the mix would cancel a pulse
# whose colour differs a little from the signature.
LOADING = 0.02
NEARBY_BPM = 30

_NYQUIST_BPM = 30 * RATE_HZ
_TAPER = np.sqrt(np.hanning(STRETCH + 2)[1:-1])
_PEAK_WIDTH = 1.23 * 60 / STRETCH_S  # how many rates the power of one steady rhythm is spread over
_HALF_STEP = np.pi * RATES_BPM / 60 / RATE_HZ  # half of each rate's turn from cell to cell
_TINY = 1e-20


class Spectra(NamedTuple):
    """What each rate's rhythm is like. Each field is stretches x rates."""

    share: Floats  # of the wave's power: about 0.06 for noise, and 0.6 for a good pulse
    first_share: Floats  # the same, in the best patch by itself
    second_share: Floats  # and in the next best
    red_and_blue: Floats  # their swing against green's: 1.1 for blood, 2 for white light
    overtones: Floats  # the power of its harmonics 3 to 5 against its own
    swing: Floats  # of the skin's green, as a share of its level
    at_edges: Floats  # the swing at the picture's edges against the skin's


def spectra(colours: Floats, greens: Floats) -> Spectra:
    """Analyse changes of log level from cell to cell, with `STRETCH` cells along the last axis.

    `colours` is stretches x patches x colours, in any scale. `greens` is stretches x 2: the skin's
    and the edges', unscaled.
    """
    in_band, everywhere, nearby = _bases()
    colours = colours - _total(colours) / STRETCH
    parts = colours @ in_band
    covariance = parts @ parts.swapaxes(-1, -2)
    scale = _total(covariance.diagonal(axis1=-1, axis2=-2))[..., None] + _TINY
    mix = np.linalg.solve(covariance / scale + LOADING * np.eye(3), SIGNATURE[:, None])
    mix = mix.swapaxes(-1, -2)
    own = _power(mix @ parts)
    weight = 1 / np.sqrt(_total(own) + _TINY)
    wave = _over_patches(weight * (mix @ colours))
    power = _power(wave @ in_band)
    # Drift and compression raise the slow rates, and a camera's noise the fast ones.
    evened = power / np.sqrt(power @ nearby + _TINY)
    by_patch = np.sort(_share(own[:, :, 0]), axis=1)
    pooled = _over_patches(weight * parts)
    red, green, blue = _in_phase(pooled, pooled[:, 1:2]).swapaxes(0, 1)
    light = greens @ in_band
    skin, edges = _in_phase(light, light[:, :1]).swapaxes(0, 1)
    return Spectra(
        share=_share(evened[:, 0]),
        first_share=by_patch[:, -1],
        second_share=by_patch[:, -2],
        red_and_blue=(abs(red) + abs(blue)) / (green + _TINY),
        overtones=_overtones(_power(wave @ everywhere)[:, 0]),
        swing=np.sqrt(skin) / (_TAPER.sum() * np.sin(_HALF_STEP) * np.cos(_HALF_STEP)),
        at_edges=edges / (skin + _TINY),
    )


@cache
def _bases() -> tuple[Floats, Floats, Floats]:
    """Matrices that give the spectrum at `RATES_BPM`, that at all rates, and local means."""
    angle = 2 * np.pi * np.outer(np.arange(STRETCH) / RATE_HZ, np.arange(_NYQUIST_BPM + 1) / 60)
    waves = np.stack((np.cos(angle), np.sin(angle))) * _TAPER[:, None]
    in_band = waves[..., RATES_BPM] * np.cos(_HALF_STEP)  # as if changes spanned two cells
    nearby = abs(RATES_BPM[:, None] - RATES_BPM) <= NEARBY_BPM
    return np.hstack(tuple(in_band)), np.hstack(tuple(waves)), nearby / nearby.sum(axis=0)


def _total(x: Floats) -> Floats:
    return np.add.accumulate(x, axis=-1)[..., -1:]


def _over_patches(x: Floats) -> Floats:
    return np.add.accumulate(x, axis=1)[:, -1]


def _in_phase(one: Floats, other: Floats) -> Floats:
    """The power that two spectra share. Each holds its cosines, then its sines."""
    cosines, sines = np.split(one * other, 2, axis=-1)
    return cosines + sines


def _power(spectrum: Floats) -> Floats:
    return _in_phase(spectrum, spectrum)


def _share(power: Floats) -> Floats:
    return _PEAK_WIDTH * power / (_total(power) + _TINY)


def _overtones(power: Floats) -> Floats:
    """Harmonics that the grid cannot hold are left out, except the third, which folds back."""
    rates = RATES_BPM[:, None] * np.arange(3, 6)
    counted = (rates <= _NYQUIST_BPM) | (rates == rates[:, :1])
    folded = _NYQUIST_BPM - abs(_NYQUIST_BPM - rates)
    mean = _total(power[:, folded] * counted)[..., 0] / counted.sum(axis=1)
    return mean / (power[:, RATES_BPM] + _TINY)
