"""Commands that start, play and inspect studies."""

import math
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from sourcepick.cli.common import (
    Folder,
    Json,
    Scheduler,
    Workers,
    duration,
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
            help="pacman, cartpole, mountaincar, pendulum-sb3, custom, or pacman-table (measured already)."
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
    from sourcepick.workflows import measure as workflow

    if dry_run:
        plan = workflow.dry_run(folder, workers)
        if json:
            print_json(asdict(plan))
        else:
            print(f"{plan.runs:,} runs: {plan.runs_reused:,} stored, {plan.runs_to_do:,} to do.")
            print(
                f"About {duration(plan.seconds)} on {plan.workers} workers ({duration(plan.core_seconds)} on one)."
            )
        return
    with progress_bar() as progress:
        tally = workflow.measure(folder, workers, scheduler, progress)
    if json:
        print_json(asdict(tally))
    else:
        print(
            f"{tally.runs_done:,} runs done and {tally.runs_reused:,} reused; {tally.steps:,} steps played."
        )
    exit_if_failed(tally)


@app.command()
def status(folder: Folder, json: Json = False) -> None:
    """Show how far a study has come, what failed, and what it cost."""
    from sourcepick.workflows.status import folder_status

    state = folder_status(folder)
    if json:
        print_json(state)
        return
    print(f"{state['tasks']:,} tasks")
    if "pairs" in state:
        print(f"{state['pairs']:,} measured pairs, from a table")
        return
    for phase in ("sources", "scratch", "transfers"):
        print(f"{phase:<10} {state[phase]['done']:>9,} of {state[phase]['planned']:,} runs")
    for name in state["changed_files"]:
        print(f"{name} changed since it was measured.")
    for failure in state["failures"][:20]:
        print(f"Failed: {failure}")
    if len(state["failures"]) > 20:
        print(f"{len(state['failures']) - 20:,} more failed; --json lists all.")
    if state["cost"]:
        _print_cost(**state["cost"])


def _print_cost(
    source_steps: int,
    measuring_steps: int,
    seconds: float,
    steps_saved: float,
    payback_tasks: float,
    source_payback_tasks: float,
) -> None:
    print(
        f"Cost: {source_steps:,} steps on sources, {measuring_steps:,} on measuring; {duration(seconds)} of one core."
    )
    if steps_saved > 0:
        print(
            f"Transfer saves about {steps_saved:,.0f} training steps a task. The sources are paid for after "
            f"{math.ceil(source_payback_tasks):,} new tasks, and the whole study after {math.ceil(payback_tasks):,}."
        )
    elif steps_saved <= 0:
        print("Transfer saves no training steps here, so the study does not pay for itself.")
