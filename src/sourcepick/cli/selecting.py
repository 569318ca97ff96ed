"""The ``evaluate`` and ``recommend`` commands."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sourcepick.cli.common import Folder, Json, Seed, key_values, print_json
from sourcepick.core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from sourcepick.core.table import TransferTable
    from sourcepick.selection.models.registry import Model

app = typer.Typer()
log = logging.getLogger(__name__)

MODELS = "auto, linear, m5p, best-average, nearest, nearest-raw, random, or your own as module:Class"
Benefit = Annotated[
    str | None, typer.Option(metavar="MEASURE", help="A study's measure, such as area or 'jumpstart(5)'.")
]
Encoding = Annotated[
    str | None,
    typer.Option(
        "--pair-encoding",
        "--encoding",
        metavar="NAME",
        help="How a regressor sees a pair: relative (the paper's), difference, ratio, absolute, squared or full.",
    ),
]
Descriptors = Annotated[
    list[str] | None, typer.Option("--descriptor", metavar="COLUMN", help="Use this pair descriptor too.")
]


@app.command()
def evaluate(
    folder: Folder,
    models: Annotated[
        list[str] | None,
        typer.Option("--model", metavar="M", help=f"{MODELS}. Repeatable.  [default: auto, linear and m5p]"),
    ] = None,
    folds: Annotated[int, typer.Option(metavar="N", min=2, help="Folds of the targets.")] = 10,
    seed: Seed = 0,
    benefit: Benefit = None,
    encoding: Encoding = None,
    descriptors: Descriptors = None,
    curve: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw loss against the number of training tasks.")
    ] = None,
    budget: Annotated[
        str | None,
        typer.Option(metavar="B", help="Replay the pair planner with a count or a share of the pairs."),
    ] = None,
    json: Json = False,
) -> None:
    """Compare models with the baselines, on unseen tasks."""
    from sourcepick.selection.validation import evaluate as validation
    from sourcepick.workflows.tables import inputs_of, read_table

    if curve is not None:
        from sourcepick.report import figures, style

        style.check_figure(curve, inputs_of(folder))
    table = read_table(folder, benefit=benefit, descriptors=descriptors)
    if budget is not None:
        model, *others = validation.find_models(models or "auto", encoding)
        if others or curve:
            raise InputError("--budget replays one model, and draws no curve. Leave out the other options.")
        _replay(table, budget, model, folds, seed, json)
        return
    result = validation.evaluate(table, models or validation.DEFAULT_MODELS, folds, seed, encoding=encoding)
    fields = {
        "models": result.summary,
        "comparisons": result.comparisons,
        "intervals": result.intervals,
        "all_sources": result.all_sources,
        "findings": result.findings(),
        "notes": result.notes,
    }
    if not json:
        print(result)
    if curve is not None:
        from sourcepick.selection.validation.training_size import loss_by_training_size

        names = list(result.summary["model"])
        fields["curve"] = points = loss_by_training_size(
            table, names, folds=folds, seed=seed, encoding=encoding
        )
        style.save(figures.training_size(points), curve)
        log.info("Drew loss against training tasks in %s.", curve)
    if json:
        print_json(fields)


def _replay(table: TransferTable, budget: str, model: Model, folds: int, seed: int, json: bool) -> None:
    from sourcepick.selection.validation.replay import evaluate_budget

    try:
        amount = (
            int(budget) if budget.isdigit() else float(budget.rstrip("%")) / (100 if "%" in budget else 1)
        )
    except ValueError:
        raise InputError(f"--budget is a count such as 1500 or a share such as 5%, not {budget!r}.") from None
    result = evaluate_budget(table, amount, folds, seed, model=model)
    if json:
        print_json(
            {"designs": result.summary, "comparisons": result.comparisons, "findings": result.findings()}
        )
    else:
        print(result)


@app.command()
def recommend(
    folder: Folder,
    values: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="KEY=VALUE...", help="The new task: a study's parameters, or a table's attributes."
        ),
    ] = None,
    targets: Annotated[Path | None, typer.Option(metavar="FILE", help="Many new tasks, one a row.")] = None,
    top: Annotated[int, typer.Option(min=1, metavar="K", help="Sources to show.")] = 5,
    save_policy: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the first source's best stored policy.")
    ] = None,
    tried: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SOURCE=VALUE",
            help="A source's BENEFIT on the new task, or its RETURN@EPISODES. Repeatable.",
        ),
    ] = None,
    pairs: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="The new tasks' tried benefits or descriptors, as in transfers.csv."
        ),
    ] = None,
    model: Annotated[str, typer.Option(metavar="M", help=f"{MODELS}.")] = "auto",
    seed: Seed = 0,
    benefit: Benefit = None,
    encoding: Encoding = None,
    descriptors: Descriptors = None,
    json: Json = False,
) -> None:
    """Rank the sources for a task that has never been played."""
    from sourcepick.core.display import parts_text
    from sourcepick.workflows.recommend import recommend as advise

    if values and targets:
        raise InputError("Give the new task as KEY=VALUE or in --targets, not both.")
    recommendations = advise(
        folder,
        targets or key_values(values),
        model=model,
        encoding=encoding,
        benefit=benefit,
        descriptors=descriptors,
        tried=_tried(tried) if tried else None,
        pairs=pairs,
        save_policy=save_policy,
        seed=seed,
    )
    if json:
        print_json([vars(one) | {"ranking": one.ranking[:top]} for one in recommendations])
    else:
        print(*(parts_text(one.parts(top)) for one in recommendations), sep="\n\n")


def _tried(given: list[str]) -> pd.DataFrame:
    import pandas as pd

    rows = []
    for text in given:
        source, equals, value = text.rpartition("=")  # a source's name may hold "=" too
        value, at, episodes = value.partition("@")
        if not (equals and value) or (at and not episodes):
            raise InputError(f"--tried takes SOURCE=BENEFIT or SOURCE=RETURN@EPISODES, got {text!r}.")
        rows.append(
            {"source": source} | ({"return": value, "episodes": episodes} if at else {"benefit": value})
        )
    return pd.DataFrame(rows)
