"""Held-out scores with intervals over people, and the trivial baselines that they must beat.

A classifier's answers are probabilities, rows x classes, with NaN in a row it did not answer.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from monitor.contract.cards import Score
from monitor.contract.streams import Bools, Floats, Ints
from monitor.errors import MonitorError

RESAMPLES = 2000
FEW_PEOPLE = 20  # the percentiles of fewer are too close: for 3 they hold the truth 3 times in 4
CALIBRATION_BINS = 10
ELAPSED_BINS = 30  # enough to find the phases of an hour's timetable

Names = NDArray[Any]  # one name or number per row


class Fold(NamedTuple):
    train: Bools
    test: Bools


class Calibration(NamedTuple):
    """How often a class was true, by the probability given to it. Classes weigh alike."""

    title: str
    said: Floats
    happened: Floats
    share: Floats  # of all answers, in each bin

    @property
    def error(self) -> float:
        return float(self.share @ np.abs(self.said - self.happened))


def person_folds(person: Names, count: int | None, seed: int = 0) -> list[Fold]:
    """Hold out `count` groups of people in turn; with None, one person at a time."""
    people, index = np.unique(person, return_inverse=True)
    if len(people) < 3:
        raise MonitorError(
            f"Scoring on people who were held out takes at least 3 with labels; "
            f"found {len(people)}. Record more, each under a participant ID."
        )
    count = min(count or len(people), len(people))
    group = (np.random.default_rng(seed).permutation(len(people)) % count)[index]
    return [Fold(group != held, group == held) for held in range(count)]


def equal_priors(truth: Ints) -> Floats:
    """Row weights with a mean of 1 that give each class the same total."""
    counts = np.bincount(truth)
    return len(truth) / (np.count_nonzero(counts) * counts[truth])


def confusion(truth: Ints, said: Ints, classes: int) -> Ints:
    """The confusion matrix, with the truth by row."""
    return np.bincount(truth * classes + said, minlength=classes**2).reshape(classes, classes)


def macro_f1(counts: NDArray[Any]) -> Any:
    """Macro-F1 of confusion matrices in the last two axes, over the classes true or said."""
    either = counts.sum(axis=-1) + counts.sum(axis=-2)
    f1 = 2 * np.diagonal(counts, axis1=-2, axis2=-1) / np.where(either > 0, either, 1)
    return f1.sum(axis=-1) / np.maximum((either > 0).sum(axis=-1), 1)


def within_person_r(truth: Floats, estimate: Floats, person: Names) -> Floats:
    """Pearson's r for each person whose truth varies; 0 where the estimate does not."""
    found = []
    for one in np.unique(person):
        x, y = truth[person == one], estimate[person == one]
        if np.ptp(x) > 0:
            found.append(np.corrcoef(x, y)[0, 1] if np.ptp(y) > 0 else 0.0)
    return np.array(found)


def over_people(
    parts: NDArray[Any], statistic: Callable[[Floats], Any] = lambda mean: mean, least: float = 0.0
) -> dict[str, float]:
    """A `Score`'s value, low and high: `statistic` of the mean of `parts`, one for each person.

    The statistic lies between `least` and 1.
    """
    people = len(parts)
    draws = np.random.default_rng(0).multinomial(people, np.full(people, 1 / people), RESAMPLES)
    value = statistic(parts.mean(axis=0))
    resampled = statistic(np.tensordot(draws / people, parts, 1))
    low, high = np.quantile(resampled, [0.025, 0.975])
    if people < FEW_PEOPLE:
        reach = _student_reach(resampled, people)
        low, high = max(min(low, value - reach), least), min(max(high, value + reach), 1.0)
    figures = {"value": value, "low": low, "high": high}
    return {name: round(float(figure), 3) for name, figure in figures.items()}


def _student_reach(resampled: Floats, people: int) -> float:
    """Half of Student's 95% interval. Resampling understates the variance by one part in n."""
    from scipy.special import stdtrit

    if people < 2:
        return np.inf
    return float(stdtrit(people - 1, 0.975) * resampled.std() * np.sqrt(people / (people - 1)))


def f1_score(
    target: str,
    method: str,
    truth: Ints,
    p: Floats,
    person: Names,
    baselines: Mapping[str, Ints] | None = None,
) -> Score:
    """Macro-F1 of the likeliest class. Baselines are scored on the same, answered, rows."""
    answered, classes = np.isfinite(p).all(axis=1), p.shape[1]
    if not answered.any():
        raise MonitorError(f"No window could be scored ({method}).")
    truth, said, person = truth[answered], p[answered].argmax(axis=1), person[answered]
    counts = np.array(
        [confusion(truth[person == one], said[person == one], classes) for one in np.unique(person)]
    )
    return Score(
        target=target,
        metric="macro-F1",
        method=method,
        **over_people(counts, macro_f1),
        # What guessing by the classes' shares gets. A class that nobody gave is not guessed.
        chance=round(1 / len(np.unique(truth)), 3),
        baselines={
            name: round(float(macro_f1(confusion(truth, guess[answered], classes))), 3)
            for name, guess in (baselines or {}).items()
        },
        answered=round(float(answered.mean()), 3),
        confusion=counts.sum(axis=0).tolist(),
    )


def r_score(
    target: str,
    method: str,
    truth: Floats,
    estimate: Floats,
    person: Names,
    baselines: Mapping[str, Floats] | None = None,
) -> Score:
    """Mean within-person r, over the rows whose estimate is not NaN."""
    answered = np.isfinite(estimate)

    def each(guess: Floats) -> Floats:
        return within_person_r(truth[answered], guess[answered], person[answered])

    if not len(found := each(estimate)):
        raise MonitorError(f"Nobody's ratings of {target} vary in the windows that were answered.")
    return Score(
        target=target,
        metric="within-person r",
        method=method,
        **over_people(found, least=-1.0),
        chance=0.0,
        baselines={name: round(each(guess).mean(), 3) for name, guess in (baselines or {}).items()},
        answered=round(float(answered.mean()), 3),
    )


def trivial_classes(
    truth: Ints, folds: Sequence[Fold], elapsed_s: Floats, stimulus: Names | None = None
) -> dict[str, Ints]:
    """What can be said without any sensor, learned in each fold as a model would be."""
    one_hot = np.eye(truth.max() + 1)[truth]
    # A rare class is never the commonest anywhere, yet macro-F1 rewards finding it.
    guesses = _trivial(one_hot * equal_priors(truth)[:, None], folds, elapsed_s, stimulus)
    commonest = _mean_by(np.zeros(len(truth)), one_hot, folds)
    return {name: p.argmax(axis=1) for name, p in {"commonest class": commonest, **guesses}.items()}


def trivial_ratings(
    truth: Floats, folds: Sequence[Fold], elapsed_s: Floats, stimulus: Names | None = None
) -> dict[str, Floats]:
    """The ratings that can be guessed without any sensor, as rivals in `r_score`."""
    guesses = _trivial(truth[:, None], folds, elapsed_s, stimulus)
    return {name: guess[:, 0] for name, guess in guesses.items()}


def _trivial(
    values: Floats, folds: Sequence[Fold], elapsed_s: Floats, stimulus: Names | None
) -> dict[str, Floats]:
    edges = np.quantile(elapsed_s, np.arange(1, ELAPSED_BINS) / ELAPSED_BINS)
    guesses = {"elapsed time alone": _mean_by(edges.searchsorted(elapsed_s), values, folds)}
    if stimulus is not None and len(np.unique(stimulus)) > 1:
        guesses["stimulus alone"] = _mean_by(stimulus, values, folds)
    return guesses


def _mean_by(key: Names, values: Floats, folds: Sequence[Fold]) -> Floats:
    """The training rows' mean for each test row's key; their overall mean for a new key."""
    keys, index = np.unique(key, return_inverse=True)
    means = np.zeros(values.shape)
    for train, test in folds:
        sums = np.zeros((len(keys), values.shape[1]))
        np.add.at(sums, index[train], values[train])
        counts = np.bincount(index[train], minlength=len(keys))[:, None]
        table = np.where(counts > 0, sums / np.maximum(counts, 1), values[train].mean(axis=0))
        means[test] = table[index[test]]
    return means


def calibration(title: str, truth: Ints, p: Floats) -> Calibration:
    """The calibration curve of the second of two classes; of more, each against the rest."""
    answered = np.isfinite(p).all(axis=1)
    truth, p = truth[answered], p[answered]
    shown = slice(1 if p.shape[1] == 2 else 0, None)
    said, true = p[:, shown], np.eye(p.shape[1])[truth][:, shown]
    weight = np.broadcast_to(equal_priors(truth)[:, None], said.shape)
    bins = np.minimum(said * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(np.int64).ravel()
    sums = np.array([np.bincount(bins, (weight * x).ravel()) for x in (1, said, true)])
    total, said, true = sums[:, sums[0] > 0]
    return Calibration(title, said / total, true / total, total / total.sum())


def check_repeated(stated: Sequence[Score], found: Sequence[Score]) -> None:
    values = {(score.target, score.metric, score.method): score.value for score in found}
    for score in stated:
        value = values.get((score.target, score.metric, score.method), np.nan)
        if not score.low <= value <= score.high:
            now = "no such score" if np.isnan(value) else f"{value:.3f}"
            raise MonitorError(
                f"The card states {with_interval(score)} for {score.target}: {score.method}, "
                f"but the recipe now gives {now}. Train it again."
            )


def with_interval(score: Score) -> str:
    return f"{score.value:.3f} ({score.low:.3f} to {score.high:.3f})"
