from pathlib import Path
from typing import Annotated

import typer

from monitor.cli.common import DataDirOption, JsonOption, StudyOption, progress
from monitor.cli.results import PLOT_NAME, DatasetsOption, RecipeArgument, print_result, write_plot


def command(
    recipe_path: RecipeArgument,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="For the calibration plot. [default: exports in the data folder]"
        ),
    ] = None,
    datasets: DatasetsOption = None,
    data_dir: DataDirOption = None,
    study_path: StudyOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score a recipe on held-out people, beside the trivial baselines. No model is changed."""
    from monitor.settings.study import load_study
    from monitor.training.recipe import Job, read_recipe

    study = load_study(study_path).overridden(data_dir=data_dir)
    recipe, run = read_recipe(recipe_path)
    result = run(recipe, Job(recipe_path, study, fit=False, datasets=datasets, progress=progress))
    print_result(result, as_json)
    write_plot(result, (out or study.data_dir / "exports") / f"{recipe.name}-{PLOT_NAME}")
