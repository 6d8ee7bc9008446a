from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from monitor.cli.common import DataDirOption, JsonOption, StudyOption, progress, tell
from monitor.cli.results import (
    PLOT_NAME,
    DatasetsOption,
    RecipeArgument,
    SchedulerOption,
    print_result,
    write_plot,
)
from monitor.errors import MonitorError

if TYPE_CHECKING:
    from monitor.cards import Card
    from monitor.training.recipe import Job


def command(
    recipe_path: RecipeArgument,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the bundle into this folder.")
    ] = None,
    datasets: DatasetsOption = None,
    scheduler: SchedulerOption = None,
    data_dir: DataDirOption = None,
    study_path: StudyOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score a recipe on held-out people, fit its model and write the bundle.

    A bundle's own recipe.toml rebuilds it in place. Any other recipe's bundle goes to
    models/NAME in the data folder, where `run` and `replay` prefer it to the shipped ones.
    """
    from monitor.settings.study import load_study
    from monitor.storage.bundles import bundle_folders, write_bundle
    from monitor.training.recipe import Job, read_recipe

    study = load_study(study_path).overridden(data_dir=data_dir)
    recipe, run = read_recipe(recipe_path)
    if out and out.exists() and not out.is_dir():
        raise MonitorError(f"--out names the file {out}. Name a folder.")
    job = Job(
        recipe_path, study, fit=True, datasets=datasets, scheduler=scheduler, progress=progress
    )
    result = run(recipe, job)
    print_result(result, as_json)
    if result.card is None or result.graph is None:
        tell("This recipe is an experiment, and makes no bundle.")
        write_plot(result, (out or Path()) / f"{recipe.name}-{PLOT_NAME}")
        return
    folder = out or _home(result.card, job)
    bundle = write_bundle(folder, result.graph, result.card, recipe_path)
    write_plot(result, folder / PLOT_NAME)
    tell(f"The bundle is in {folder}.")
    if folder.resolve() in map(Path.resolve, bundle_folders(study)) and not bundle.shipped:
        tell("`run` and `replay` now prefer it to the shipped models. To undo that, remove it.")
    if weak := [name for name in bundle.card.outputs if bundle.card.evidence(name) == "weak"]:
        tell(f"Warning: its evidence for {' and '.join(weak)} is weak, as its messages will say.")


def _home(card: Card, job: Job) -> Path:
    from monitor.storage.bundles import SHIPPED

    beside = job.path.resolve().parent
    is_bundle = (beside / "card.json").exists() or beside.parent == SHIPPED.resolve()
    # A model of a lab's people belongs where a withdrawal finds it.
    if is_bundle and beside.name == card.name and not card.people:
        return job.path.parent
    return job.study.data_dir / "models" / card.name
