"""`models`: the installed models, their cards, and the features that a recipe may name."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Annotated

import typer

from monitor.cli.common import DataDirOption, JsonOption, StudyOption, printable
from monitor.cli.results import print_scores, print_table
from monitor.errors import MonitorError

if TYPE_CHECKING:
    from monitor.sensors.catalog import Catalog
    from monitor.store.bundles import Bundle


def command(
    name: Annotated[str | None, typer.Argument(help="Show this model's whole card.")] = None,
    features: Annotated[
        bool, typer.Option("--features", help="List the features that a recipe may name.")
    ] = False,
    data_dir: DataDirOption = None,
    study_path: StudyOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the models, your own first, with their held-out scores. Each one is checked."""
    from monitor.config.study import load_study
    from monitor.store.bundles import Bundle, bundle_folders
    from monitor.store.feature_module import load_catalog

    study = load_study(study_path).overridden(data_dir=data_dir)
    catalog = load_catalog(study)
    if features:
        _print_features(catalog, as_json)
        return
    bundles, faults = [], []
    for folder in bundle_folders(study):
        try:
            bundle = Bundle(folder)
            _ = bundle.session
            if bundle.card.kind != "expression":  # it reads pictures, not features
                catalog.check_inputs(bundle.card)
            bundles.append(bundle)
        except MonitorError as error:
            faults.append(str(error))
    chosen = [bundle for bundle in bundles if name in (None, bundle.card.name)]
    if name and not chosen:
        names = ", ".join(bundle.card.name for bundle in bundles)
        faults.append(f'No usable model is named "{name}". Found: {names}.')
    elif as_json:
        print(json.dumps({"models": [_described(bundle) for bundle in chosen]}))
    elif name:
        _print_card(chosen[0])
    else:
        _print_list(chosen)
    if faults:
        raise MonitorError("\n".join(faults))


def _print_features(catalog: Catalog, as_json: bool) -> None:
    rows = [
        {
            "feature": name,
            "unit": group.units[name],
            "needs": ", ".join(group.signals + ("a baseline",) * group.calibrated),
            "steps": group.steps or "",
        }
        for name, group in catalog.group_of.items()
    ]
    if as_json:
        print(json.dumps({"features": rows}))
    else:
        print_table("", [key.capitalize() for key in rows[0]], [[*row.values()] for row in rows])


def _described(bundle: Bundle) -> dict[str, object]:
    where = {"folder": str(bundle.folder), "shipped": bundle.shipped}
    return bundle.card.model_dump(exclude_none=True) | where


def _print_list(bundles: list[Bundle]) -> None:
    from monitor.training.scores import with_interval

    rows = []
    for bundle in bundles:
        card = bundle.card
        for target in card.outputs:
            score = next((score for score in card.scores if score.target == target), None)
            figure = f"{with_interval(score)} {score.metric}" if score else "none"
            origin = "shipped" if bundle.shipped else "own"
            rows.append((card.name, card.kind, origin, target, card.evidence(target), figure))
    print_table("", ("Name", "Kind", "From", "Output", "Evidence", "Held-out score"), rows)


def _print_card(bundle: Bundle) -> None:
    card = bundle.card
    print(printable(f"{card.name}: {card.summary}\nIn {bundle.folder}\n"))
    for tensor in card.inputs:
        steps = f", in {tensor.steps} steps" if tensor.steps else ""
        print_table(f"Input {tensor.name}{steps}", ("Feature", "Unit"), [*tensor.features.items()])
    print_scores(card.scores)
    lists = {
        "Data": [f"{data.name}: {data.credit} ({data.licence})" for data in card.data],
        "People": [", ".join(card.people)] if card.people else [],
        "Limits": card.limits,
    }
    for title, lines in lists.items():
        if lines:
            print(printable("\n  - ".join([title, *lines]) + "\n"))
