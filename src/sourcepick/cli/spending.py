"""Commands that choose what to train."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from sourcepick.cli.common import (
    Folder,
    Json,
    Scheduler,
    Workers,
    exit_if_failed,
    key_values,
    print_json,
    progress_bar,
)

if TYPE_CHECKING:
    from sourcepick.study.study import Study

app = typer.Typer()

Plot = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Draw the result in this PNG, PDF or SVG file.")
]


@app.command()
def cover(
    folder: Folder,
    sources: Annotated[int, typer.Option(metavar="K", help="How many tasks to train.")],
    generalist: Annotated[
        Literal["auto", "blind", "informed", "none"],
        typer.Option(help="The generalist to compare with. An informed one sees each task's parameters."),
    ] = "auto",
    unseen: Annotated[int, typer.Option(metavar="N", help="How many unseen tasks judge the two.")] = 30,
    plot: Plot = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    json: Json = False,
) -> None:
    """Train K specialists, and set them beside one generalist."""
    from sourcepick.workflows.planning.cover import cover_study

    study = _study(folder, plot)
    with progress_bar() as progress:
        result = cover_study(
            study, sources, workers, scheduler, progress, generalist=generalist, unseen=unseen
        )
    if json:
        comparison = result.comparison and {"use": result.comparison.use, **vars(result.comparison)}
        found = {"rounds": result.rounds, "assignment": result.assignment, "comparison": comparison}
        print_json({**found, **asdict(result.tally)})
    else:
        print(result)
    if plot:
        from sourcepick.report import figures, style

        style.save(figures.coverage(result.rounds, result.comparison and result.comparison.options), plot)
    exit_if_failed(result.tally)


@app.command()
def curriculum(
    folder: Folder,
    target: Annotated[list[str], typer.Argument(metavar="KEY=VALUE...", help="The target's parameters.")],
    stages: Annotated[int, typer.Option(metavar="N", help="How many sources the chain has.")] = 2,
    repeats: Annotated[
        int | None, typer.Option(metavar="N", help="Independent repeats.  [default: the study's]")
    ] = None,
    block: Annotated[
        int | None, typer.Option(metavar="N", help="Training between two checks of a stage.")
    ] = None,
    plot: Plot = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    json: Json = False,
) -> None:
    """See whether a chain of sources helps a target."""
    from sourcepick.workflows.planning.curriculum import curriculum as run

    study = _study(folder, plot)
    with progress_bar() as progress:
        result = run(
            study, key_values(target), stages, repeats=repeats, block=block,
            workers=workers, scheduler=scheduler, progress=progress,
        )  # fmt: skip
    if json:
        curves = {arm: asdict(curve) for arm, curve in result.curves.items()}
        design = {key: getattr(result, key) for key in ("target", "chain", "unit", "lengths")}
        print_json({**design, "comparison": result.comparison(), "curves": curves, **asdict(result.tally)})
    else:
        print(result)
    if plot:
        from sourcepick.report import figures, style

        style.save(figures.curves(result.curves, offsets=result.offsets), plot)
    exit_if_failed(result.tally)


def _study(folder: Path, plot: Path | None) -> "Study":
    """The folder's study, once it is sure that the plot can be written."""
    from sourcepick.study.study import as_study

    study = as_study(folder)
    if plot:
        from sourcepick.report.style import check_figure

        check_figure(plot, study.files())
    return study
