"""The kinds of estimate: when each is due, what it looks at and what it says."""

from collections.abc import Mapping
from dataclasses import dataclass

from monitor.contract import messages

# E4 packets arrive up to 2 s late. A lagged kind reads the wrist this far back, in training too,
# and so never waits for it.
SKIN_LAG_S = 2.5


@dataclass(frozen=True)
class Kind:
    """One kind of message that the engine gives."""

    title: str
    message: type
    step_s: float
    window_s: float
    valid_for_s: float
    targets: tuple[str, ...]  # what its models give; none if it only reports measurements
    headline: tuple[str, ...]  # the fields that a summary averages
    lagged: bool = True
    follows_trials: bool = False  # one message at a trial's end, and none during it
    starts_with: str | None = None  # a role without which there are no messages, not unknown ones
    reports_quality: bool = False  # `status` takes the signals' conditions from it


def _affect(title: str) -> Kind:
    axes = ("valence", "arousal")
    return Kind(
        title,
        messages.Affect,
        step_s=1.0,
        window_s=3.0,
        valid_for_s=3.0,
        targets=axes,
        headline=axes,
        follows_trials=True,
    )


KINDS: Mapping[str, Kind] = {
    "stress": Kind(
        "Stress",
        messages.Stress,
        step_s=5.0,
        window_s=20.0,
        valid_for_s=10.0,
        targets=("stress",),
        headline=("p_stress",),
        lagged=False,
    ),
    "felt": _affect("Felt emotion"),
    "perceived": _affect("Perceived emotion"),
    "expression": Kind(
        "Facial expression",
        messages.Expression,
        step_s=0.5,
        window_s=0.5,
        valid_for_s=1.5,
        targets=("expression",),
        headline=("p_neutral", "p_happy"),
        starts_with="face",
        reports_quality=True,
    ),
    "signals": Kind(
        "Signals",
        messages.Signals,
        step_s=1.0,
        window_s=1.0,
        valid_for_s=3.0,
        targets=(),
        headline=("hr_bpm", "eda_us", "scr_per_min"),
        reports_quality=True,
    ),
}
TYPES: Mapping[str, type] = {name: kind.message for name, kind in KINDS.items()} | {
    "status": messages.Status
}
