"""Commands that need no input: the demo, and the papers' experiments."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from sourcepick.cli.common import (
    Json,
    Scheduler,
    Workers,
    exit_if_failed,
    print_json,
    print_table,
    progress_bar,
)
from sourcepick.core.errors import InputError, unknown

app = typer.Typer()


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to keep it.")] = Path(
        "sourcepick-demo"
    ),
    workers: Workers = None,
    json: Json = False,
) -> None:
    """Measure, predict and race on a small Pac-Man family."""
    from sourcepick.workflows.demo import demo as run

    with progress_bar() as progress:
        result = run(folder, workers, progress)
    if json:
        race = {"source": result.choice.source, "ranking": result.choice.ranking}
        print_json(vars(result) | {"choice": race, "tally": asdict(result.tally)})
        return
    print(f"Measured transfer among {result.tasks} Ms. Pac-Man tasks.")
    print(f"\nThe best sources for a task never played, {result.target}:")
    print_table(result.ranking[["rank", "source", "benefit", "low", "high"]].head(3))
    print(f"\nMean score over its first {result.episodes} episodes when really trained, with 95% intervals:")
    print_table(result.results)
    print(f"\nA race among all the sources' policies on that task. {result.choice.summary()}")
    print_table(result.choice.ranking.head(3).round({"chance_best": 2}))
    print(f"\nReport: {result.report}")


@app.command()
def reproduce(
    paper: Annotated[
        str, typer.Argument(metavar="{pacman,chain}", help="Sinapov et al., or Lazaric and Restelli.")
    ],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to keep the runs and figures.")],
    scale: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="For pacman: small, short, reduced or full.  [default: as before, or reduced]",
        ),
    ] = None,
    mazes: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="For pacman: a folder of mazes to play in place of ours."),
    ] = None,
    runs: Annotated[int | None, typer.Option(metavar="N", min=2, help="For chain.  [default: 100]")] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    json: Json = False,
) -> None:
    """Run a paper's experiment, and check its claims.

    It resumes if stopped. On two cores, pacman takes two minutes at the small scale and half an hour reduced.
    """
    if paper not in ("pacman", "chain"):
        raise unknown("experiment", paper, ("pacman", "chain"))
    if runs if paper == "pacman" else scale or mazes or scheduler:
        raise InputError("--scale, --mazes and --scheduler are for pacman, and --runs is for chain.")
    result: Any
    with progress_bar() as progress:
        if paper == "pacman":
            from sourcepick.papers.pacman.reproduce import reproduce_pacman

            result = reproduce_pacman(folder, scale, workers, scheduler, progress, mazes=mazes)
        else:
            from sourcepick.papers.chain.reproduce import reproduce_chain

            result = reproduce_chain(folder, runs or 100, workers, progress)
    if json:
        print_json({"claims": result.claims, "figures": result.figures})
    else:
        print(result)
    if paper == "pacman":
        exit_if_failed(result.tally)
