from pathlib import Path
from typing import Annotated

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


def command(
    recipe_path: RecipeArgument,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="For the calibration plot. [default: exports in the data folder]"
        ),
    ] = None,
    check: Annotated[
        bool,
        typer.Option("--check", help="Fail unless the scores of the card beside RECIPE come back."),
    ] = False,
    datasets: DatasetsOption = None,
    scheduler: SchedulerOption = None,
    data_dir: DataDirOption = None,
    study_path: StudyOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score a recipe on held-out people, beside the trivial baselines. No model is changed."""
    from monitor.config.study import load_study
    from monitor.store.bundles import read_card
    from monitor.training.recipe import Job, read_recipe
    from monitor.training.scores import check_repeated

    study = load_study(study_path).overridden(data_dir=data_dir)
    recipe, run = read_recipe(recipe_path)
    card = read_card(recipe_path.parent) if check else None
    job = Job(
        recipe_path, study, fit=False, datasets=datasets, scheduler=scheduler, progress=progress
    )
    result = run(recipe, job)
    print_result(result, as_json)
    write_plot(result, (out or study.data_dir / "exports") / f"{recipe.name}-{PLOT_NAME}")
    if card:
        check_repeated(card.scores, result.card.scores if result.card else result.scores)
        tell("Every score on the card came back within its interval.")
