"""What `train`, `evaluate` and `models` share: running a recipe, and printing its results."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from monitor.cli.common import printable, tell
from monitor.outputs.text_table import text_table
from monitor.store.atomic import write_text

if TYPE_CHECKING:
    from monitor.contract.cards import Score
    from monitor.training.recipe import Result

PLOT_NAME = "calibration.svg"

RecipeArgument = Annotated[
    Path, typer.Argument(metavar="RECIPE", help="A recipe in TOML; see examples/recipes.")
]
DatasetsOption = Annotated[
    Path | None,
    typer.Option(
        "--datasets",
        metavar="DIR",
        help="The folder of public data sets. [default: $AFFECT_MONITOR_DATASETS]",
    ),
]
SchedulerOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Replay the recordings on this Dask cluster.")
]


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    lines = text_table(header, rows)
    print(printable("\n  ".join([title, *lines]) if title else "\n".join(lines)), end="\n\n")


def print_scores(scores: Sequence[Score]) -> None:
    from monitor.training.scores import with_interval

    for score in scores:
        rows = [("model, with 95% interval", with_interval(score))]
        rivals = {**score.baselines, "chance": score.chance}
        rows += [(name, f"{value:.3f}") for name, value in rivals.items()]
        if "elapsed time alone" in rivals and not any("stimulus" in name for name in rivals):
            rows.insert(-1, ("stimulus alone", "no stimulus is known"))
        if score.answered is not None:
            rows.append(("windows answered", f"{score.answered:.1%}"))
        print_table(f"{score.target}: {score.method}", ("", score.metric), rows)
        if score.confusion:
            classes = _classes(score.target, len(score.confusion))
            counts = [[name, *row] for name, row in zip(classes, score.confusion, strict=True)]
            print_table("", ["  true \\ said", *classes], [[f"  {n}", *r] for n, *r in counts])


def _classes(target: str, count: int) -> Sequence[str]:
    from monitor.contract.cards import LEVEL_CLASSES, STRESS_CLASSES, VALENCE_CLASSES
    from monitor.contract.face import EXPRESSIONS

    three = VALENCE_CLASSES if "valence" in target else LEVEL_CLASSES
    two = ("other", "positive") if "valence" in target else STRESS_CLASSES
    known = (two, three, EXPRESSIONS, [str(number) for number in range(count)])
    return next(classes for classes in known if len(classes) == count)


def print_result(result: Result, as_json: bool) -> None:
    import json

    scores = [*(result.card.scores if result.card else ()), *result.scores]
    if as_json:
        fields = {
            "card": result.card and result.card.model_dump(exclude_none=True),
            "scores": [score.model_dump(exclude_none=True) for score in scores],
            "tables": [table._asdict() for table in result.tables],
        }
        print(json.dumps(fields))
    else:
        print_scores(scores)
        for table in result.tables:
            print_table(*table)
    for score in scores:
        if winners := [f"{name} ({score.baselines[name]:.3f})" for name in score.lost_to]:
            tell(
                f"Warning: the model ({score.value:.3f}) does not beat {' or '.join(winners)}, "
                f"in {score.metric} for {score.target}: {score.method}."
            )


def write_plot(result: Result, path: Path) -> None:
    from monitor.training.plots import calibration_svg

    if result.calibration:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_text(path, calibration_svg(result.calibration), private=False)
        tell(f"The calibration plot is in {path}.")
