"""The heart rate from the colour of the face, or the reason why there is none.

Every second, the last 8 s update a belief over all rates, as in `rhythm`. The likeliest rate is
reported only if it has been clear for a while, and if its rhythm is like a pulse and like nothing
else that repeats: a lamp, a nodding head, or the keyframes of a compressed video.
"""

from enum import IntEnum

import numpy as np

from monitor.contract.face import COLOUR_COLUMNS, PATCHES
from monitor.contract.roles import FACE_COLOUR
from monitor.contract.streams import Bools, Floats
from monitor.dsp.grid import Grid
from monitor.dsp.ring import Ring
from monitor.dsp.rolling import Tail, rolling_mean
from monitor.dsp.running_baseline import RunningBaseline
from monitor.dsp.windows import Windows
from monitor.sensors.heart.beats import RATE_COLUMNS
from monitor.sensors.heart.camera_wave import RATE_HZ, RATES_BPM, STRETCH, STRETCH_S, spectra
from monitor.sensors.sensor import Condition

LEVELLING = RATE_HZ  # each second gets the same power, so that one jolt cannot fill a stretch
LONGEST_STEP_S = 0.16  # between frames; a slower camera would fold a fast pulse onto a slow one
HELD_S = 2.0  # a rate outlasts a doubt by this long
TRUST, DRIFT_BPM, RESTART = 8.0, 1.5, 1e-3  # as in `rhythm`

# These were chosen on LGI, on noise, and on clips with and without a planted pulse after H.264.
# The mean clarity of so many stretches that suffices.
CLEAR = ((4, 0.30), (8, 0.24), (16, 0.19))
RECENT = 4  # stretches, over which the rest is judged
MIN_SECOND_SHARE = 0.15
MAX_RED_AND_BLUE = 1.9  # real pulses come near white's 2, as each beat also shakes the head
MAX_OVERTONES = 0.25  # keyframes are sudden, and so have many

# These were set by reasoning: no data at hand has both real pictures and a real pulse.
LEVELS = (10.0, 250.0)  # beyond them a colour is clipped
MIN_SWING = 5e-5  # a twentieth of a real pulse's; below it lie rounding errors
MAX_LEAD = 3.0  # of the best patch over the next: a reflection may flicker in one
MIN_COVER = 0.85  # of a stretch
MAX_HEAD_SPEED = 0.3  # face heights a second, as a stretch's mean
SPEECH_TRAVEL = 0.6  # of `lips_part` a second; during speech only the first of `CLEAR` suffices
# What the picture's edges share is the light's doing, unless it is as faint as a pulse and of
# blood's colour: a hand or another face may be there.
MAX_AT_EDGES, BLOOD_SWING, BLOOD_RED_AND_BLUE = 0.3, 0.015, (0.5, 1.4)

_SKIN = 3 * len(PATCHES)  # how many rows of `_inputs` are skin; the others follow
_EDGES, _SPEED, _LIPS, _SEEN = range(_SKIN, _SKIN + 4)
_MIDDLE = slice(LEVELLING // 2, -LEVELLING // 2)  # the levelling looks half a second each way
_DRIFT = np.exp(-abs(RATES_BPM[:, None] - RATES_BPM) / DRIFT_BPM)
_STEP = (1 - RESTART) * _DRIFT / _DRIFT.sum(axis=0) + RESTART / len(RATES_BPM)


class Doubt(IntEnum):
    """Why a second has no heart rate. In lower case, the names are reasons in messages."""

    NONE = 0
    NO_FACE = 1
    WARMING_UP = 2
    BAD_LIGHT = 3
    FACE_MOVING = 4
    PULSE_UNCLEAR = 5
    NO_SIGNAL = 6


_REASONS = np.array([doubt.name.lower() if doubt else "" for doubt in Doubt], dtype=object)


class CameraPulse:
    """Fills `ring` with a row a second. Where `doubt` is not 0, the row has no rate."""

    def __init__(self) -> None:
        self.ring = Ring(FACE_COLOUR, (*RATE_COLUMNS, "doubt"))
        self._grids = [Grid(RATE_HZ, LONGEST_STEP_S) for _ in COLOUR_COLUMNS]
        self._grids.append(Grid(RATE_HZ, 1.0))  # whether a face is seen, however slow the camera
        self._cells = Tail(STRETCH + LEVELLING, len(self._grids))
        self._tracks = Tail(CLEAR[-1][0] - 1, 7)
        self._belief = np.full(len(RATES_BPM), 1 / len(RATES_BPM))
        self._usual = RunningBaseline()
        self._answered_s, self._answer_bpm = -np.inf, np.nan

    def push(self, t: Floats, values: Floats) -> None:
        gridded = [grid.push(t, x) for grid, x in zip(self._grids, _inputs(values), strict=True)]
        cells = self._cells.extended(*(column.x for column in gridded))
        t, at, _ = gridded[0]
        ends = np.flatnonzero(np.floor(t * RATE_HZ) % RATE_HZ == 0)
        if not len(ends):
            return
        each = ends[:, None] + np.arange(STRETCH)
        steps = np.nan_to_num(np.diff(cells))
        colours = steps[:_SKIN].reshape(len(PATCHES), 3, -1)
        greens = np.stack((sum(colours[:, 1]) / len(PATCHES), steps[_EDGES]))[:, _MIDDLE]
        levelled = _levelled(colours)
        hr_bpm, clarity, like_a_pulse = self._track(
            *(np.ascontiguousarray(np.moveaxis(x[..., each], -2, 0)) for x in (levelled, greens))
        )
        seen, lit, speed, lip_travel = _circumstances(cells)[:, ends]
        speaking = lip_travel > SPEECH_TRAVEL
        clear = np.where(speaking, clarity[0], clarity.any(axis=0))
        doubts = {
            Doubt.NO_FACE: np.isnan(cells[_SEEN, ends + STRETCH + LEVELLING]),
            Doubt.WARMING_UP: seen < MIN_COVER,
            Doubt.BAD_LIGHT: lit < MIN_COVER,
            Doubt.FACE_MOVING: (speed > MAX_HEAD_SPEED) | (speaking & ~clear),
            Doubt.PULSE_UNCLEAR: ~(clear & like_a_pulse),
        }
        self._publish(t[ends], at[ends], hr_bpm, np.select(list(doubts.values()), list(doubts)))

    def _track(self, colours: Floats, greens: Floats) -> tuple[Floats, Bools, Bools]:
        """For each stretch: the rate, which of `CLEAR` it meets, and whether it is like a pulse."""
        found, count = spectra(colours, greens), len(colours)
        best, clarity = np.empty(count, dtype=np.int64), np.empty(count)
        for i, share in enumerate(found.share):
            expected = _STEP @ self._belief
            # Clarity is the share at the rate that was expected, which chance seldom gives.
            clarity[i], belief = expected @ share, expected * np.exp(TRUST * share)
            self._belief, best[i] = belief / belief.sum(), belief.argmax()
        at_best = (field[np.arange(count), best] for field in found[1:])
        tracks = self._tracks.extended(clarity, *at_best)
        clear = [rolling_mean(tracks[0], length)[-count:] >= least for length, least in CLEAR]
        first, second, red_and_blue, overtones, swing, at_edges = rolling_mean(tracks[1:], RECENT)
        blood = (swing < BLOOD_SWING) & (np.digitize(red_and_blue, BLOOD_RED_AND_BLUE) == 1)
        like_a_pulse = (
            (second > np.maximum(MIN_SECOND_SHARE, first / MAX_LEAD))
            & (swing > MIN_SWING)
            & (red_and_blue < MAX_RED_AND_BLUE)
            & (overtones < MAX_OVERTONES)
            & ((at_edges < MAX_AT_EDGES) | blood)
        )
        return RATES_BPM[best].astype(np.float64), np.array(clear), like_a_pulse[-count:]

    def _publish(self, t: Floats, at: Floats, hr_bpm: Floats, doubt: Floats) -> None:
        clean_s = np.zeros(len(t))
        for i, now_s in enumerate(t.tolist()):
            if doubt[i] == Doubt.NONE:
                # A rate is worth the seconds of its stretch that no earlier one has covered.
                clean_s[i] = min(now_s - self._answered_s, STRETCH_S)
                self._answered_s, self._answer_bpm = now_s, hr_bpm[i]
            elif doubt[i] != Doubt.NO_FACE and now_s - self._answered_s <= HELD_S:
                doubt[i] = Doubt.NONE
            hr_bpm[i] = self._answer_bpm if doubt[i] == Doubt.NONE else np.nan
        usual_bpm = self._usual.add(t, hr_bpm, clean_s)[0]
        self.ring.append(t, at, hr_bpm=hr_bpm, clean_s=clean_s, usual_bpm=usual_bpm, doubt=doubt)


def camera_bpm(ring: Ring, windows: Windows) -> Floats:
    """The camera's rate at each window's end. It rests on 8 s already, so it is not averaged."""
    if not len(ring):
        return np.full(len(windows), np.nan)
    return windows.last(ring, HELD_S).latest("hr_bpm")


def camera_condition(ring: Ring, windows: Windows) -> Condition:
    """Whether the camera gives a rate. Its quality is the share of recent seconds that had one."""
    doubt = np.nan_to_num(windows.last(ring, HELD_S).latest("doubt"), nan=Doubt.NO_SIGNAL)
    recent = windows.last(ring, STRETCH_S)
    return Condition(recent.count("hr_bpm") / STRETCH_S, _REASONS[doubt.astype(np.int64)])


def _inputs(values: Floats) -> Floats:
    """The stream's columns as rows, with levels as logs, then a row that is NaN without a face."""
    patches = values.T[:_SKIN].reshape(len(PATCHES), 3, -1)
    unclipped = ((patches > LEVELS[0]) & (patches < LEVELS[1])).all(axis=1, keepdims=True)
    skin = np.log(np.where(unclipped, patches, np.nan)).reshape(_SKIN, -1)
    edges, speed, lips_part = values.T[_SKIN:]
    seen = np.where((patches >= 0).any(axis=(0, 1)), 1.0, np.nan)
    return np.vstack((skin, np.log(np.maximum(edges, LEVELS[0])), speed, lips_part, seen))


def _circumstances(cells: Floats) -> Floats:
    """For the stretch up to each cell: the shares seen and well lit, head speed and lip travel."""
    changes = np.diff(cells)
    lit = np.isfinite(changes[:_SKIN:3]).sum(axis=0) >= 2
    rows = cells[_SEEN, 1:], lit, cells[_SPEED, 1:], abs(changes[_LIPS]) * RATE_HZ
    return rolling_mean(np.nan_to_num(np.stack(rows))[:, _MIDDLE], STRETCH)


def _levelled(colours: Floats) -> Floats:
    """Each patch's changes against their size in the second around them."""
    slow = colours[..., 1:] + colours[..., :-1]  # the fastest noise says nothing of a jolt
    red, green, blue = (slow * slow).swapaxes(0, 1)
    power = rolling_mean(red + green + blue, LEVELLING)
    return colours[..., _MIDDLE] / np.sqrt(power + 1e-14)[:, None]
