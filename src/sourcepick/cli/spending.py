"""Commands that choose what to train."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from sourcepick.cli.common import (
    Folder,
    Json,
    Scheduler,
    Workers,
    exit_if_failed,
    key_values,
    print_json,
    print_table,
    progress_bar,
)

app = typer.Typer()

Plot = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Draw the result in this PNG, PDF or SVG file.")
]


@app.command()
def cover(
    folder: Folder,
    sources: Annotated[int, typer.Option(metavar="K", help="How many tasks to train.")],
    plot: Plot = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    json: Json = False,
) -> None:
    """Train K tasks whose policies best serve the whole family."""
    from sourcepick.workflows.cover import cover_study

    with progress_bar() as progress:
        result = cover_study(folder, sources, workers, scheduler, progress)
    if json:
        print_json({"rounds": result.rounds, "assignment": result.assignment, **asdict(result.tally)})
    else:
        print("Trained, in order, with the family's mean score under the best policy so far:")
        print_table(result.rounds)
        print("\nThe policy to use for each task:")
        print_table(result.assignment)
    if plot:
        from sourcepick.report import figures, style

        style.save(figures.coverage(result.rounds), plot)
    exit_if_failed(result.tally)


@app.command()
def curriculum(
    folder: Folder,
    target: Annotated[list[str], typer.Argument(metavar="KEY=VALUE...", help="The target's parameters.")],
    stages: Annotated[int, typer.Option(help="How many sources the chain has.")] = 2,
    repeats: Annotated[int | None, typer.Option(help="Independent repeats.  [default: the study's]")] = None,
    block: Annotated[int | None, typer.Option(help="Training between two checks of a stage.")] = None,
    plot: Plot = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    json: Json = False,
) -> None:
    """Train a chain of sources for a target, and see whether it helps."""
    from sourcepick.workflows.curriculum import curriculum as run

    with progress_bar() as progress:
        result = run(
            folder, key_values(target), stages, repeats=repeats, block=block,
            workers=workers, scheduler=scheduler, progress=progress,
        )  # fmt: skip
    comparison = result.comparison()
    if json:
        curves = {arm: asdict(curve) for arm, curve in result.curves.items()}
        design = {
            "target": result.target,
            "chain": result.chain,
            "unit": result.unit,
            "lengths": result.lengths,
        }
        print_json({**design, "comparison": comparison, "curves": curves, **asdict(result.tally)})
    else:
        print(f"Target: {result.target}")
        lengths = list(result.lengths.values())[-1]
        for number, (source, length) in enumerate(zip(result.chain, lengths, strict=True), 1):
            print(f"Stage {number}: {source}, for {length:,} {result.unit}")
        print(
            "\nGain in mean return with 95% intervals: after equal training on the target, and at equal total cost."
        )
        print_table(comparison)
    if plot:
        from sourcepick.report import figures, style

        style.save(figures.curves(result.curves, offsets=result.offsets), plot)
