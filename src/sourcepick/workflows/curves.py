"""Bringing in the learning curves that users have, and writing a study's out."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace as changed
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np
import pandas as pd

from sourcepick.core.curve import RUN, SCRATCH, Trace
from sourcepick.core.errors import InputError, unknown
from sourcepick.core.table import checked_tasks
from sourcepick.files.curves.cleaning import (
    SCRATCH_NAMES,
    Clock,
    average_windows,
    mark_scratch,
    set_clocks,
    without_gaps,
)
from sourcepick.files.curves.events import FILE_NAME, write_scalars
from sourcepick.files.curves.folders import FILES, check_folder, read_notes, write_curves
from sourcepick.files.curves.options import CurveOptions, Format
from sourcepick.files.curves.paths import folder_name, run_folder
from sourcepick.files.curves.runs import read_runs
from sourcepick.files.curves.sheets import read_long_table
from sourcepick.files.outputs import check_output
from sourcepick.files.sheets.writing import csv_bytes
from sourcepick.files.tables.folders import TASKS, digest, write_files
from sourcepick.files.tables.options import TableOptions
from sourcepick.files.tables.reading import read_tasks, respellings
from sourcepick.study.results.imported import Curves
from sourcepick.workflows.tables import TableLike, curves_of, inputs_of, is_study, study_of

if TYPE_CHECKING:
    from sourcepick.study.study import Study

log = logging.getLogger(__name__)

Tabular: TypeAlias = str | PathLike[str] | pd.DataFrame

MOST_RUNS = 10_000
"""TensorBoard shows no more than a few thousand runs, and each takes a folder."""


def import_curves(
    tasks: Tabular | None,
    runs: Tabular,
    folder: str | PathLike[str] | None = None,
    *,
    pattern: str | Sequence[str] = (),
    format: Format | None = None,
    tag: str | None = None,
    source_column: str | None = None,
    target_column: str | None = None,
    seed_column: str | None = None,
    step_column: str | None = None,
    return_column: str | None = None,
    scratch: str | None = None,
    raw: bool = False,
    benefit: str = "jumpstart",
    until: float | None = None,
    every: float | None = None,
    clock: Clock | None = None,
    task_column: str | None = None,
    categorical: Sequence[str] = (),
    ignore: Sequence[str] = (),
    decimal: str | None = None,
    encoding: str = "utf-8",
    replace: bool = False,
) -> Curves:
    """Read a long table of curves, or a folder of runs, and save them as a ``folder`` that every command takes.

    ``tasks`` holds names and attributes; with None there are no attributes. docs/curves.md has the options.
    """
    if folder is not None:
        check_folder(Path(folder), [given for given in (tasks, runs) if isinstance(given, str | PathLike)])
    if any(amount is not None and not 0 < amount < np.inf for amount in (until, every)):
        raise InputError("until and every are amounts of training, so they must be above 0.")
    patterns = [pattern] if isinstance(pattern, str) else pattern
    columns = (source_column, target_column, seed_column, step_column, return_column)
    options = CurveOptions(patterns, format, tag, *columns, decimal, encoding)
    of_tasks = {"task_column": task_column, "categorical": categorical, "ignore": ignore, "decimal": decimal}
    task_options = TableOptions.of(
        {"encoding": encoding, **{key: value for key, value in of_tasks.items() if value}}
    )
    curves = _read(tasks, runs, task_options, options, scratch)
    points = set_clocks(curves.points, clock)
    points = average_windows(points, every) if every else points
    curves = changed(curves, points=points, benefit=benefit, until=until, raw=raw)
    _check(curves)
    if folder is not None:
        _save(curves, Path(folder), digest(_place(given) for given in (tasks, runs)), replace)
    return curves


def read_curves(folder: TableLike) -> Curves:
    """The curves of a study, or those in a folder that ``import_curves`` made."""
    if is_study(folder) or not isinstance(folder, str | PathLike):
        return _on_targets(folder, None)
    notes, (tasks, points, _) = read_notes(Path(folder)), (Path(folder, name) for name in FILES)
    curves = _read(tasks, points, TableOptions(categorical=notes.categorical), CurveOptions(), None)
    return changed(curves, **notes.model_dump(exclude={"categorical"}, exclude_unset=True))


def export_curves(
    study: Study | Curves | str | PathLike[str],
    out: str | PathLike[str],
    *,
    format: Literal["tensorboard", "csv"] = "tensorboard",
    targets: Sequence[str] | None = None,
    replace: bool = False,
) -> Curves:
    """Write a study's curves on all targets, or on ``targets``: as event files, or as a folder of curves."""
    if format not in ("tensorboard", "csv"):
        raise unknown("format", format, ("tensorboard", "csv"))
    out, inputs, measured = Path(out), inputs_of(study), study_of(study)
    check_folder(out, inputs)
    curves = _on_targets(measured or study, [targets] if isinstance(targets, str) else targets)
    origin = digest([csv_bytes(curves.tasks), *map(_place, inputs[:1])])
    if format == "csv":
        _save(curves, out, origin, replace)
        return curves
    if len(curves.runs) > MOST_RUNS:
        raise InputError(
            f"{len(curves.runs):,} runs are more than TensorBoard can show. Choose some with --target, "
            "or give --format csv."
        )
    runs = {run_folder(*names): (trace, curves.unit) for names, trace in _traces(curves.points)}
    runs |= _source_training(measured, curves) if measured else {}
    for place in runs:
        check_output(out / place / FILE_NAME, None, inputs)
    write_files(out, {TASKS: csv_bytes(curves.tasks)}, origin, replace, inputs)
    for place, (trace, unit) in runs.items():
        write_scalars(out / place, trace, unit)
    return curves


def _on_targets(given: TableLike, targets: Sequence[str] | None) -> Curves:
    if study := study_of(given):
        points = study.curves(targets).astype(dict.fromkeys(RUN, str))
        if (played := points[np.isfinite(points["return"])]).empty:
            raise InputError("No run is measured yet. Run `sourcepick measure`.")
        source, target = played.iloc[0, :2]
        benefit = str(study.facts()["Measure"]["benefit"])
        return Curves(study.table().tasks, points, study.curve(target, source or None).unit, benefit)
    if (curves := curves_of(given)) is None:
        raise InputError(f"{given} holds no learning curves. Give a study, or a folder from `import-curves`.")
    known = curves.runs["target"].unique()
    if strays := set(targets or ()) - set(known):
        raise unknown("target", min(strays), known)
    return changed(curves, points=curves.points[curves.points["target"].isin(targets or known)])


def _traces(points: pd.DataFrame) -> Iterator[tuple[tuple[str, str, str], Trace]]:
    for names, rows in points.sort_values("step").groupby(RUN):
        yield names, Trace(rows["step"].to_numpy(), rows["return"].to_numpy())


def _source_training(study: Study, curves: Curves) -> dict[str, tuple[Trace, str]]:
    runs = {}
    for source in filter(None, curves.runs["source"].unique()):
        with suppress(InputError):  # its training failed
            curve = study.source_curve(source)
            for seed, returns in enumerate(curve.returns if len(curve.trained) > 1 else ()):
                runs[f"training={folder_name(source)}/seed={seed}"] = (
                    Trace(curve.trained, returns),
                    curve.unit,
                )
    return runs


def _read(
    tasks: Tabular | None,
    runs: Tabular,
    task_options: TableOptions,
    options: CurveOptions,
    scratch: str | None,
) -> Curves:
    if isinstance(runs, pd.DataFrame) or not Path(runs).is_dir():
        points, unit = read_long_table(runs if isinstance(runs, pd.DataFrame) else Path(runs), options)
        listed = _listed(tasks, task_options, _named(points))
    else:
        listed = _listed(tasks, task_options, pd.Index([]))
        names = [*listed["task"], *filter(None, (scratch, *SCRATCH_NAMES))]
        points, unit = read_runs(Path(runs), options, names)
    points = mark_scratch(without_gaps(points), scratch, set(listed["task"]))
    named = _named(points)
    if tasks is None:
        listed = pd.DataFrame({"task": named[~named.str.strip().str.normalize("NFC").duplicated()]})
    if respelt := respellings(named, pd.Index(listed["task"])):
        points[["source", "target"]] = points[["source", "target"]].replace(respelt)
    if len(strays := _named(points).difference(listed["task"], sort=False)):
        raise InputError(
            f"{unknown('task', strays[0], listed['task'])} Add it to the tasks, or if its runs are from scratch, "
            f"give --scratch {strays[0]!r}."
        )
    return Curves(listed, points, unit)


def _listed(tasks: Tabular | None, options: TableOptions, named: pd.Index) -> pd.DataFrame:
    if tasks is None:
        return pd.DataFrame({"task": []})
    if isinstance(tasks, pd.DataFrame):
        return checked_tasks(tasks)
    return checked_tasks(read_tasks(Path(tasks), options, named, pd.Index([])), str(tasks))


def _named(points: pd.DataFrame) -> pd.Index:
    names = pd.Index([*points["target"].unique(), *points["source"].unique()], dtype=str).unique()
    return names[names != SCRATCH]


def _check(curves: Curves) -> None:
    """Refuse what gives no table, and name the runs that are not taken as they stand."""
    runs, ends = curves.runs, curves.compared_until()
    transfers = runs[(runs["source"] != SCRATCH) & (runs["source"] != runs["target"])]
    if transfers.empty:
        raise InputError("No run goes from one task to another. Check how the runs name their sources.")
    targets = pd.Index(transfers["target"].unique())
    if curves.gains and len(bare := targets.difference(runs.loc[runs["source"] == SCRATCH, "target"])):
        problem = f"{len(bare)} of {len(targets)} targets, such as {bare[0]!r}, have no run from scratch"
        if 2 * len(bare) > len(targets):
            raise InputError(f"{problem}. Add those runs, or give --raw to compare sources without them.")
        log.warning("%s, so they have no gains and are left out. --raw keeps them.", problem)
    for among, fate in (
        (runs["failures"], "end in nan or inf, and count from there as their target's worst return"),
        (runs["last"] < runs["target"].map(ends), "end early, and stay at their last return"),
    ):
        if among.any():
            source, target, seed = runs.loc[among, RUN].iloc[0]
            log.warning(
                "%d runs %s. One is from %s on %s, seed %s.",
                among.sum(),
                fate,
                source or "scratch",
                target,
                seed,
            )
    curves.table()


def _save(curves: Curves, folder: Path, origin: bytes, replace: bool) -> None:
    notes = {"unit": curves.unit, "benefit": curves.benefit, "until": curves.until, "raw": curves.raw}
    write_curves(folder, curves.tasks, curves.points, notes, origin, replace)


def _place(given: Tabular | None) -> bytes:
    """Importing again from the same place, as runs are added, may replace what was imported before."""
    if isinstance(given, pd.DataFrame):
        return given.to_csv().encode()
    return bytes(Path(given).resolve()) if given else b""
