"""``import-curves`` and ``export-curves``."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from sourcepick.cli.common import Json, print_json
from sourcepick.cli.tables import Replace

if TYPE_CHECKING:
    from sourcepick.study.results.imported import Curves

app = typer.Typer()

Column = Annotated[str | None, typer.Option(metavar="NAME", help="Its heading, if that is not a usual one.")]


@app.command()
def import_curves(
    tasks: Annotated[
        str, typer.Argument(metavar="TASKS", help="Names and attributes, or - if you have none.")
    ],
    runs: Annotated[
        Path,
        typer.Argument(
            metavar="RUNS", help="A table of source, target, seed, step and return; or a folder of runs."
        ),
    ],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to make.")],
    pattern: Annotated[
        list[str] | None,
        typer.Option(
            metavar="TEXT",
            help="How a run's path begins, such as '{source}_to_{target}/{seed}'. "
            "One with no {source} is for runs from scratch. Repeatable.",
        ),
    ] = None,
    format: Annotated[
        Literal["monitor", "tensorboard", "evaluations", "csv"] | None,
        typer.Option(help="The files to read.  [default: those that most runs have]"),
    ] = None,
    tag: Annotated[
        str | None, typer.Option(metavar="NAME", help="TensorBoard's scalar for the return.")
    ] = None,
    source_column: Column = None,
    target_column: Column = None,
    seed_column: Column = None,
    step_column: Column = None,
    return_column: Column = None,
    scratch: Annotated[
        str | None, typer.Option(metavar="NAME", help="The source that means no transfer, such as baseline.")
    ] = None,
    raw: Annotated[bool, typer.Option("--raw", help="Give raw scores, not gains over scratch.")] = False,
    benefit: Annotated[str, typer.Option(metavar="MEASURE", help="The folder's own measure.")] = "jumpstart",
    until: Annotated[
        float | None,
        typer.Option(metavar="STEP", help="Compare runs up to here.  [default: a target's shortest run]"),
    ] = None,
    every: Annotated[
        float | None, typer.Option(metavar="STEPS", help="Average noisy returns over windows this long.")
    ] = None,
    clock: Annotated[
        Literal["reset", "keep"] | None,
        typer.Option(help="For runs that begin late, as when a loaded model counts its steps on."),
    ] = None,
    task_column: Column = None,
    categorical: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A column of TASKS with categories. Repeatable.")
    ] = None,
    ignore: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A column of TASKS that is no attribute. Repeatable."),
    ] = None,
    decimal: Annotated[
        str | None, typer.Option(metavar=".|,", help="The decimal mark, if the files leave it in doubt.")
    ] = None,
    encoding: Annotated[str, typer.Option(metavar="NAME", help="The encoding of text files.")] = "utf-8",
    replace: Replace = False,
    json: Json = False,
) -> None:
    """Bring in your own learning curves.

    They may be a long table, Monitor files, TensorBoard's events or EvalCallback's files.
    """
    from sourcepick.workflows import curves

    imported = curves.import_curves(
        None if tasks == "-" else tasks,
        runs,
        folder,
        pattern=pattern or (),
        format=format,
        tag=tag,
        source_column=source_column,
        target_column=target_column,
        seed_column=seed_column,
        step_column=step_column,
        return_column=return_column,
        scratch=scratch,
        raw=raw,
        benefit=benefit,
        until=until,
        every=every,
        clock=clock,
        task_column=task_column,
        categorical=categorical or (),
        ignore=ignore or (),
        decimal=decimal,
        encoding=encoding,
        replace=replace,
    )
    print_summary(imported, folder, json)


@app.command()
def export_curves(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A study, or a folder of curves.")],
    out: Annotated[Path, typer.Argument(metavar="OUT", help="The folder to write to.")],
    format: Annotated[
        Literal["tensorboard", "csv"], typer.Option(help="Event files, or one long table.")
    ] = "tensorboard",
    target: Annotated[
        list[str] | None, typer.Option(metavar="TASK", help="Only the runs on this target. Repeatable.")
    ] = None,
    replace: Replace = False,
    json: Json = False,
) -> None:
    """Write a study's curves, for `tensorboard --logdir OUT`."""
    from sourcepick.workflows import curves

    written = curves.export_curves(folder, out, format=format, targets=target or None, replace=replace)
    if json:
        print_json({"folder": out, "format": format, "runs": len(written.runs), "unit": written.unit})
    else:
        print(f"Wrote {len(written.runs):,} runs to {out}. Training is counted in {written.unit}.")


def print_summary(curves: Curves, folder: Path, json: bool) -> None:
    runs, ends = curves.runs, curves.compared_until()
    transfers = runs[runs["source"] != ""]
    counts = {
        "runs": len(runs),
        "sources": transfers["source"].nunique(),
        "targets": transfers["target"].nunique(),
        "points": len(curves.points),
    }
    if json:
        facts = {"gains": curves.gains, "benefit": curves.benefit, "unit": curves.unit}
        print_json({"folder": folder, **counts, **facts, "compared_until": ends.to_dict()})
        return
    print(f"Wrote {folder}: " + ", ".join(f"{count:,} {name}" for name, count in counts.items()) + ".")
    if curves.gains:
        print(
            f"Benefits are gains in {curves.benefit} over the {len(runs) - len(transfers):,} runs from scratch."
        )
    else:
        print(f"Benefits are raw scores of {curves.benefit}. Runs from scratch would give gains.")
    print(f"A target's runs are compared over {curves.span}.")
