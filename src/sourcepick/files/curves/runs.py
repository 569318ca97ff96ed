"""A folder of runs, as training libraries leave it."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np
import pandas as pd

from sourcepick.core.curve import RUN, Trace
from sourcepick.core.errors import InputError, unknown
from sourcepick.files.archive import read_arrays
from sourcepick.files.curves.events import TAGS, read_scalars
from sourcepick.files.curves.options import CurveOptions, Format
from sourcepick.files.curves.paths import Names, read_path
from sourcepick.files.curves.sheets import read_monitor, read_run_table
from sourcepick.files.pickles import DAMAGE

log = logging.getLogger(__name__)

_ENDING = re.compile(r"\.?monitor\.csv$|\.(csv|tsv|parquet)$")
Runs = dict[tuple[str, str, str], list[Path]]
"""The files of each source, target and seed."""


class Found(NamedTuple):
    file: Path
    names: Names
    rest: str
    """What is left of the path after the names."""


def read_runs(folder: Path, options: CurveOptions, tasks: Sequence[str]) -> tuple[pd.DataFrame, str]:
    """The points of all runs under the folder, and the unit of their steps."""
    format, found = _choose_files(folder, options, tasks)
    runs = _group(found, format)
    readers = {"monitor": _monitors, "tensorboard": _events, "evaluations": _evaluations, "csv": _tables}
    try:
        traces, unit, what = readers[format](runs, options)
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from error
    log.info("Read %s of %d runs.", what, len(runs))
    sizes = [len(trace.steps) for trace in traces]
    _left_out(
        [files[0] for files, size in zip(runs.values(), sizes, strict=True) if not size], "log no return"
    )
    points = pd.DataFrame(list(runs), columns=RUN).take(np.repeat(range(len(runs)), sizes))
    points["step"], points["return"] = np.hstack(traces)
    return points.reset_index(drop=True), unit


def _files_under(folder: Path) -> list[Path]:
    """Links are followed to runs that lie elsewhere. One such as ``latest`` would repeat a run that lies here."""
    files, root = [], folder.resolve()
    for place, below, names in os.walk(folder, followlinks=True):
        links = {name: Path(place, name).resolve() for name in below if Path(place, name).is_symlink()}
        repeats = [name for name, to in links.items() if to.is_relative_to(root) or root.is_relative_to(to)]
        below[:] = [name for name in below if name not in repeats]
        files += [Path(place, name) for name in names]
    return sorted(files)


def _format_of(name: str) -> Format | None:
    if name.startswith("."):
        return None
    if "tfevents" in name:
        return "tensorboard"
    if name == "evaluations.npz":
        return "evaluations"
    return "monitor" if name.endswith("monitor.csv") else "csv" if _ENDING.search(name) else None


def _choose_files(folder: Path, options: CurveOptions, tasks: Sequence[str]) -> tuple[Format, list[Found]]:
    """A run is often logged in several formats at once. The one that holds the most runs is read."""
    if options.format not in (None, *get_args(Format)):
        raise unknown("format", options.format, get_args(Format))
    asked = options.format or ("tensorboard" if options.tag else "csv" if options.return_column else None)
    found: dict[Format, list[Found]] = {kind: [] for kind in ([asked] if asked else get_args(Format))}
    unnamed: dict[Format, list[Path]] = defaultdict(list)
    for file in _files_under(folder):
        if (kind := _format_of(file.name)) in found:
            path = file.relative_to(folder).as_posix()
            ways = (read_path(way, options.patterns, tasks) for way in (_ENDING.sub("", path), path))
            if read := next(filter(None, ways), None):
                found[kind].append(Found(file, *read))
            else:
                unnamed[kind].append(file)
    format = max(found, key=lambda kind: len({one.names for one in found[kind]}))
    if not found[format]:
        raise _no_runs(folder, [file for files in unnamed.values() for file in files], options)
    _left_out(unnamed[format], "have a path that names no run")
    read_names = {one.names for one in found[format]}
    others = [one.file for files in found.values() for one in files if one.names not in read_names]
    _left_out(others, f"are of runs that have no {format} file")
    return format, found[format]


def _no_runs(folder: Path, files: list[Path], options: CurveOptions) -> InputError:
    if not files:
        kinds = (
            f"{options.format} files"
            if options.format
            else "Monitor files, event files, evaluations.npz or CSV files"
        )
        return InputError(f"{folder} holds no {kinds}. Give the folder of your runs, or one long table.")
    example = max(files, key=lambda file: len(file.parts)).relative_to(folder).as_posix()
    problem = f"fits {' or '.join(options.patterns)}" if options.patterns else "says its source and target"
    return InputError(
        f"No path in {folder} {problem}. One is {example}. Say how such a path begins, as in "
        "--pattern '{source}_to_{target}/seed{seed}'."
    )


def _group(found: list[Found], format: Format) -> Runs:
    """A folder's event files are one run, and so are the Monitor files of its parallel environments."""
    alike: dict[Names, list[Found]] = defaultdict(list)
    for one in found:
        alike[one.names].append(one)
    runs: Runs = {}
    for (source, target, seed), files in alike.items():
        by_run: dict[Path, list[Path]] = defaultdict(list)
        for one in files:
            by_run[one.file if format == "csv" else one.file.parent].append(one.file)
        # Paths that differ in more than numbers may be training and evaluation, or two algorithms.
        rests = (one.rest.rpartition("/")[0] if format == "tensorboard" else one.rest for one in files)
        kinds = {re.sub(r"\d+", "0", rest): one.file for rest, one in zip(rests, files, strict=True)}
        if len(kinds) > 1 or (seed is not None and len(by_run) > 1):
            first, second, *_ = kinds.values() if len(kinds) > 1 else by_run
            raise InputError(
                f"{first} and {second} would be read as the same run. Give a --pattern that fits only one of "
                "them, or that has {seed} where they differ."
            )
        if seed is None and format == "monitor":
            _refuse_unclear_monitors(by_run.values())
        runs |= {(source, target, seed or str(number)): own for number, own in enumerate(by_run.values())}
    return runs


def _refuse_unclear_monitors(folders: Iterable[list[Path]]) -> None:
    for files in folders:
        if len(files) > 1 and {file.name for file in files} != {
            f"{n}.monitor.csv" for n in range(len(files))
        }:
            raise InputError(
                f"{files[0]} and {files[1].name} may be two runs, or one run's environments. Put {{seed}} in "
                "the --pattern: in the file's name for the first, and in a folder's for the second."
            )


def _monitors(runs: Runs, options: CurveOptions) -> tuple[list[Trace], str, str]:
    """An episode's step is the length of all episodes up to it, in the order in which they ended."""
    traces = []
    for files in runs.values():
        episodes = np.vstack([read_monitor(file, options) for file in files])
        _, lengths, returns = episodes[np.argsort(episodes[:, 0], kind="stable")].T
        traces.append(_in_order(lengths.cumsum(), returns))
    return traces, "steps", "the training episodes in the Monitor files"


def _events(runs: Runs, options: CurveOptions) -> tuple[list[Trace], str, str]:
    tags = [options.tag] if options.tag else list(TAGS)
    logged = [[read_scalars(file, tags) for file in files] for files in runs.values()]
    counts = {tag: sum(any(tag in scalars for scalars in run) for run in logged) for tag in tags}
    if not counts[tag := max(tags, key=counts.__getitem__)]:
        known = sorted({name for file in next(iter(runs.values())) for name in read_scalars(file, None)})
        if options.tag:
            raise unknown("tag", options.tag, known)
        raise InputError(f"Say with --tag which scalar holds the return. There are: {', '.join(known[:30])}.")
    series = ([point for scalars in run for point in scalars.get(tag, ())] for run in logged)
    traces = []
    for points, files in zip(series, runs.values(), strict=True):
        steps, returns = np.array(points, float).reshape(-1, 2).T
        traces.append(_since_restarts(steps, returns, files[0]))
    return traces, TAGS.get(tag, "steps"), f"{tag!r} from the event files"


def _evaluations(runs: Runs, options: CurveOptions) -> tuple[list[Trace], str, str]:
    """Stable-Baselines3's EvalCallback saves timesteps [evaluations] and results [evaluations, episodes]."""
    traces = []
    for (file,) in runs.values():
        try:
            arrays = read_arrays(file)
            traces.append(_in_order(arrays["timesteps"].astype(float), arrays["results"].mean(1)))
        except DAMAGE as error:
            raise InputError(f"{file} is damaged, or not EvalCallback's ({error}). Remove it.") from error
    return traces, "steps", "the mean returns in the evaluations.npz"


def _tables(runs: Runs, options: CurveOptions) -> tuple[list[Trace], str, str]:
    tables = [read_run_table(file, options) for (file,) in runs.values()]
    (unit, heading), *others = kinds = {
        table[1:]: files[0] for table, files in zip(tables, runs.values(), strict=True)
    }
    if others:
        raise InputError(
            f"{kinds[unit, heading]} and {kinds[others[0]]} have different columns. Name those to read with "
            "--step-column and --return-column."
        )
    return [_in_order(*trace) for trace, _, _ in tables], unit, f"{heading!r} from the tables"


def _since_restarts(steps: np.ndarray, returns: np.ndarray, file: Path) -> Trace:
    """A run that goes back to a checkpoint replaces what it had logged from there on."""
    restarts = np.where(np.diff(steps, append=np.inf) < 0, np.roll(steps, -1), np.inf)
    kept = steps < np.minimum.accumulate(restarts[::-1])[::-1]
    if not kept.all():
        log.warning(
            "%s: the steps go back, so %d returns are replaced by later ones.", file.parent, (~kept).sum()
        )
    return _in_order(steps[kept], returns[kept])


def _in_order(steps: np.ndarray, returns: np.ndarray) -> Trace:
    """Returns at one step are averaged."""
    distinct, group = np.unique(steps, return_inverse=True)
    returns = np.where(np.isfinite(returns), returns, -np.inf)
    return Trace(distinct, np.bincount(group, returns) / np.bincount(group))


def _left_out(files: list[Path], reason: str) -> None:
    if files:
        log.warning("Left out %d files that %s, such as %s.", len(files), reason, files[0])
