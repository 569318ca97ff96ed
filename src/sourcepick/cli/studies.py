"""Commands that start, play and inspect studies."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from sourcepick.cli.common import (
    Folder,
    Json,
    Scheduler,
    Workers,
    exit_if_failed,
    print_json,
    progress_bar,
)

app = typer.Typer()


@app.command()
def init(
    template: Annotated[
        str,
        typer.Argument(
            metavar="TEMPLATE",
            help="compass, curling-sb3, cartpole, mountaincar, pendulum-sb3, pacman, custom, "
            "or pacman-table (measured already).",
        ),
    ],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The new study's folder.")],
    json: Json = False,
) -> None:
    """Write a commented DIR/study.toml."""
    from sourcepick.workflows.init import init_study

    files = init_study(template, folder)
    if json:
        print_json({"files": files})
    else:
        following = f"measure {folder} --dry-run" if folder / "study.toml" in files else f"evaluate {folder}"
        print(f"Wrote {', '.join(map(str, files))}.\nNext: sourcepick {following}")


@app.command()
def measure(
    folder: Folder,
    workers: Workers = None,
    scheduler: Scheduler = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only count the runs and estimate the time.")
    ] = False,
    json: Json = False,
) -> None:
    """Measure how the study's tasks transfer to each other.

    Stop it at any time; the next call goes on from there. The exit status is 1 if any run failed.
    """
    from sourcepick.study.executors.process import head_start

    with head_start("sourcepick.study.execution.inspection"), progress_bar() as progress:
        from sourcepick.workflows import measure as workflow

        if dry_run:
            _show(workflow.dry_run(folder, workers), json)
            return
        tally = workflow.measure(folder, workers, scheduler, progress)
    _show(tally, json)
    exit_if_failed(tally)


@app.command()
def status(folder: Folder, json: Json = False) -> None:
    """Show a study's progress, failures and cost."""
    from sourcepick.workflows.tables import read_table, study_of

    if (study := study_of(folder)) is None:
        table = read_table(folder)
        tasks, pairs = len(table.tasks), len(table.pairs())
        if json:
            print_json({"tasks": tasks, "pairs": pairs})
        else:
            sources, targets = (table.transfers[role].nunique() for role in ("source", "target"))
            print(f"A table of {pairs:,} measured pairs. Sources: {sources:,}. Targets: {targets:,}.")
        return
    state = study.status()
    cost = study.cost() if state.transfers.done else None
    if json:
        print_json({**asdict(state), "cost": cost and asdict(cost)})
    else:
        print(*filter(None, [state, cost]), sep="\n")


def _show(result: Any, json: bool) -> None:
    if json:
        print_json(asdict(result))
    else:
        print(result)
