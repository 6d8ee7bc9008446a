"""The method "stress-paper": the EmpathicSchool paper's table of models against feature sets."""

from itertools import product
from typing import Literal

import numpy as np
from pydantic import Field

from monitor.contract.cards import Score
from monitor.training.corpus import Corpus, feature_names
from monitor.training.forest.fit import Examples, Learner, export
from monitor.training.recipe import BaseRecipe, Job, Result, ResultTable
from monitor.training.scores import calibration, f1_score, person_folds, with_interval

TOP = 10
TOP_NAME = "top ten"
Model = Literal["forest", "tree", "xgboost"]
TITLES = {"forest": "Random forest", "tree": "Decision tree", "xgboost": "XGBoost"}


class Recipe(BaseRecipe, Corpus):
    classes: Literal[2, 3] = 3
    models: list[Model] = Field(["forest", "tree", "xgboost"], min_length=1)
    # The table's columns. One more takes the top ten of all these, and of `also_for_top`.
    feature_sets: dict[str, list[str]] = Field(
        {"expressions": ["paper-expressions"], "wrist": ["paper-wrist"]}, min_length=1
    )
    also_for_top: list[str] = Field([])
    top_by: Literal["correlation", "information"] = "correlation"
    folds: int | None = Field(None, ge=2)  # by default one person is left out at a time
    every: int = Field(1, ge=1)


def run(recipe: Recipe, job: Job) -> Result:
    columns = {
        name: feature_names(asked, job.catalog) for name, asked in recipe.feature_sets.items()
    }
    pool = feature_names(
        [*(n for names in columns.values() for n in names), *recipe.also_for_top], job.catalog
    )
    columns[TOP_NAME] = pool
    sets = recipe.rows("stress", pool, job)
    data = {name: recipe.labelled(sets, "stress", features) for name, features in columns.items()}
    folds = person_folds(data[TOP_NAME].rows.person, recipe.folds, recipe.seed)
    scores, curves, chosen = {}, [], []
    for model, column in product(recipe.models, columns):
        title, top = TITLES[model], TOP if column == TOP_NAME else None
        settings = {"balance": "smote", "top": top, "top_by": recipe.top_by, "every": recipe.every}
        learner = Learner.model_validate({model: {}, **settings})
        cell = f"{title}, {column}"
        examples, features = Examples.of(data[column], columns[column]), columns[column]
        each = job.progress(folds, cell, len(folds))
        p, fitted = learner.held_out(examples, each, features, recipe.seed)
        export({"stress": (fitted[0], None)}, examples.x[examples.usable])
        rivals = data[column].rivals(folds)
        scores[title, column] = f1_score("stress", cell, examples.y, p, examples.person, rivals)
        curves.append(calibration(cell, examples.y, p))
        if column == TOP_NAME:
            chosen = [pool[index] for fold in fitted for index in fold.columns]
    often = sorted(set(chosen), key=lambda name: (-chosen.count(name), name))
    tables = [
        ResultTable(
            f"Chosen for the top ten, by {recipe.top_by}",
            ("Feature", "Folds"),
            [(name, chosen.count(name)) for name in often],
        ),
        _precision_and_recall(scores),
        _results(scores, list(columns), len(folds)),
    ]
    return Result(tables=tables, calibration=curves, scores=list(scores.values()))


def _precision_and_recall(scores: dict[tuple[str, str], Score]) -> ResultTable:
    """Means over the classes that macro-F1 counts, then each class from calm to stressed."""
    rows = []
    for (model, column), score in scores.items():
        counts = np.array(score.confusion)
        said, true = counts.sum(axis=0), counts.sum(axis=1)
        shares = (np.diagonal(counts) / np.maximum(total, 1) for total in (said, true))
        cells = (
            f"{share[said + true > 0].mean():.3f} ({', '.join(f'{x:.2f}' for x in share)})"
            for share in shares
        )
        rows.append([model, column, *cells])
    return ResultTable(
        "Macro precision and recall (each class, from least stress to most)",
        ["", "Features", "Precision", "Recall"],
        rows,
    )


def _results(scores: dict[tuple[str, str], Score], columns: list[str], folds: int) -> ResultTable:
    models = list(dict.fromkeys(model for model, _ in scores))
    rows = [
        [model, *(with_interval(scores[model, column]) for column in columns)] for model in models
    ]
    firsts = [scores[models[0], column] for column in columns]
    rows += [[name, *(f"{s.baselines[name]:.3f}" for s in firsts)] for name in firsts[0].baselines]
    rows.append(["windows answered", *(f"{score.answered:.1%}" for score in firsts)])
    return ResultTable(
        f"Macro-F1 with 95% intervals, people held out in {folds} folds", ["", *columns], rows
    )
