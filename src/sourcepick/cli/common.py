"""Arguments and printing that the commands share."""

from __future__ import annotations

import json
import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sourcepick.core.display import number as number
from sourcepick.core.display import table_text
from sourcepick.core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from sourcepick.study.execution.coordinator import Tally

Folder = Annotated[
    Path, typer.Argument(metavar="DIR", help="A study, or a folder of tables, curves or races.")
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Seed = Annotated[int, typer.Option(metavar="N", min=0, help="Seed of the random choices.")]
Workers = Annotated[
    int | None, typer.Option(metavar="N", min=1, help="Local processes.  [default: one for each core]")
]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")]


def key_values(pairs: list[str] | None) -> dict[str, str]:
    """``KEY=VALUE`` arguments as a dictionary of text."""
    values: dict[str, str] = {}
    for pair in pairs or ():
        key, equals, value = pair.partition("=")
        if not (key and equals):
            raise InputError(f"Expected KEY=VALUE, got {pair!r}.")
        if key in values:
            raise InputError(f"{key} is given twice. Give it once.")
        values[key] = value
    return values


def exit_if_failed(tally: Tally) -> None:
    if tally.runs_failed:
        skipped = (
            f", and {tally.runs_skipped:,} that start from them were skipped" if tally.runs_skipped else ""
        )
        print(f"{tally.runs_failed:,} runs failed{skipped}. `sourcepick status` lists them.", file=sys.stderr)
        raise typer.Exit(1)


def print_json(result: Any) -> None:
    """Data frames become lists of records, and numbers that are not finite become null."""
    print(json.dumps(_plain(result), indent=2, allow_nan=False))


def _plain(value: Any) -> Any:
    if hasattr(value, "columns"):
        return _plain(value.to_dict("records"))
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return str(value) if isinstance(value, Path) else value


def print_table(frame: pd.DataFrame) -> None:
    print(table_text(frame))


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float, float], None]]:
    """Yields ``report(stage, done, total)``, which draws a bar with the time left on standard error."""
    from rich import console, progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
    )
    bars: dict[str, progress.TaskID] = {}
    screen = console.Console(stderr=True)
    display = progress.Progress(*columns, console=screen, refresh_per_second=2, redirect_stdout=False)
    logged = time.monotonic()

    def report(stage: str, done: float, total: float) -> None:
        nonlocal logged
        if stage not in bars:
            display.start()
            bars[stage] = display.add_task(stage)
        display.update(bars[stage], completed=done, total=total)
        if not screen.is_terminal and time.monotonic() - logged > 60:  # a log file gets a line a minute
            screen.print(display.make_tasks_table([display.tasks[bars[stage]]]))
            logged = time.monotonic()

    try:
        yield report
    finally:
        if bars:
            display.stop()
