"""Reading a log, in whichever form it comes."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from sourcepick.core.errors import InputError
from sourcepick.core.transitions import Transitions
from sourcepick.files.logs.array_files import read_hdf5, read_npz
from sourcepick.files.logs.columns import Columns
from sourcepick.files.logs.minari import minari_folder, read_minari
from sourcepick.files.logs.options import MAX_BYTES, LogOptions, Names
from sourcepick.files.logs.replay_buffer import from_replay_buffer, is_replay_buffer, read_replay_buffer
from sourcepick.files.logs.steps import to_transitions
from sourcepick.files.pickles import DAMAGE

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import ArrayLike


class ReplayBuffer(Protocol):
    """Stable-Baselines3's."""

    pos: int
    full: bool


Log: TypeAlias = (
    "Transitions | str | os.PathLike[str] | pd.DataFrame | Mapping[str, ArrayLike] | ReplayBuffer"
)

FORMATS = (
    "npz, HDF5, Parquet, CSV, Excel, a Stable-Baselines3 replay buffer, or a Minari dataset's folder or id"
)


def read_logs(
    path: Log,
    *,
    observation: Names = (),
    next_observation: Names = (),
    action: Names = (),
    reward: Names = (),
    cost: Names = (),
    terminated: Names = (),
    truncated: Names = (),
    episode: Names = (),
    time: Names = (),
    ignore: Names = (),
    categorical: Names = (),
    done: str | None = None,
    environments: int | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8",
) -> Transitions:
    """A file, a Minari dataset's folder or id, a data frame, a dictionary of arrays, or a replay buffer.

    The options up to ``categorical`` name columns whose names don't tell what they are. A ``cost`` is a reward
    with its sign changed. ``done`` says what an
    episode's end means where no column does: "terminated" or "truncated". ``environments`` is the number of
    systems whose rows take turns, where no column tells them apart.
    """
    options = dict(locals())
    return read_log(options.pop("path"), LogOptions(**options))


def read_log(given: Log, options: LogOptions) -> Transitions:
    if isinstance(given, Transitions):
        return given
    if isinstance(given, str | os.PathLike):
        path = _find(Path(given))
        try:
            return _read_path(path, options)
        except DAMAGE as error:
            if isinstance(error, InputError) and str(path) in str(error):
                raise
            raise InputError(
                f"Cannot read {path}: {str(error).rstrip('.')}. A log is {FORMATS}, and holds plain arrays."
            ) from error
    if is_replay_buffer(given):
        return from_replay_buffer(given, "The replay buffer")
    if hasattr(given, "items"):
        arrays: Any = given
        return to_transitions(Columns.of("The log", arrays), options)
    raise InputError(
        f"A {type(given).__name__} is no log. Give Transitions, a path, a data frame, a dictionary of arrays or a "
        "replay buffer; collect(env, rows) makes one from an environment."
    )


def _find(path: Path) -> Path:
    if path.exists():
        return path
    if not re.fullmatch(r"[\w/-]+-v\d+", path.as_posix()):
        raise InputError(f"{path} does not exist. Give {FORMATS}.")
    if not (folder := minari_folder(path.as_posix())).is_dir():
        raise InputError(
            f"{path} is no file, and no Minari dataset here. To fetch one: minari download {path}"
        )
    return folder


def _read_path(path: Path, options: LogOptions) -> Transitions:
    if path.is_dir():
        return read_minari(path)
    if path.name == "main_data.hdf5":
        return read_minari(path.parent)
    if (size := path.stat().st_size) > MAX_BYTES:
        raise InputError(
            f"{path} has {size / 1e9:.1f} GB, and the limit is {MAX_BYTES / 1e9:.0f}. Give a part of it."
        )
    match path.suffix.lower():
        case ".npz":
            return read_npz(path, options)
        case ".hdf5" | ".h5" | ".hdf":
            return read_hdf5(path, options)
        case ".pkl" | ".pickle":
            return read_replay_buffer(path)
        case ".npy" | ".json" | ".jsonl" | ".pt" | ".pth" | ".mat":
            raise InputError(f"{path} is in a format that is not read. Give {FORMATS}.")
    from sourcepick.files.logs.sheet_files import read_sheet_log  # brings in pandas

    return read_sheet_log(path, options)
