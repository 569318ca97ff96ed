"""Commands that need no input: the demo, and the papers' experiments."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from sourcepick.cli.common import Json, Workers, print_json, print_table, progress_bar

app = typer.Typer()


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to keep it.")] = Path(
        "sourcepick-demo"
    ),
    workers: Workers = None,
    json: Json = False,
) -> None:
    """Measure a small Ms. Pac-Man family and pick a source for a new task."""
    from sourcepick.workflows.demo import demo as run

    with progress_bar() as progress:
        result = run(folder, workers, progress)
    if json:
        print_json(asdict(result))
        return
    print(f"Measured transfer among {result.tasks} Ms. Pac-Man tasks.")
    print(f"\nThe best sources for a task never played, {result.target}:")
    print_table(result.ranking[["rank", "source", "benefit", "low", "high"]].head(3))
    print(f"\nMean score over its first {result.episodes} episodes when really trained, with 95% intervals:")
    print_table(result.results)
    print(f"\nReport: {result.report}")
