"""The transfer table: tasks with their attributes, and the measured benefit of pairs of them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sourcepick.core.errors import InputError, unknown


class TransferTable:
    """``tasks``: column ``task``, then attributes. ``transfers``: ``source``, ``target``, ``benefit``, then more.

    Higher benefit is better, and repeated rows of a pair are repeats. ``gains`` says that benefits are gains over
    learning from scratch, not raw scores. ``descriptors`` names the further columns that models may use.

    The table holds checked copies, with names as text and without the rows whose benefit is missing. A message
    names a row by its label in the index.
    """

    def __init__(
        self,
        tasks: pd.DataFrame,
        transfers: pd.DataFrame,
        *,
        gains: bool = False,
        descriptors: Sequence[str] = (),
    ) -> None:
        self.gains = gains
        self.descriptors = (descriptors,) if isinstance(descriptors, str) else tuple(descriptors)
        self.tasks = checked_tasks(tasks)
        self.transfers = _checked_transfers(transfers, pd.Index(self.tasks["task"]), self.descriptors)

    def __repr__(self) -> str:
        kind = "gains" if self.gains else "raw scores"
        return f"<TransferTable: {len(self.tasks)} tasks, {len(self.transfers)} rows of {kind}>"

    @property
    def attributes(self) -> list[str]:
        return list(self.tasks.columns[1:])

    def pairs(self) -> pd.DataFrame:
        """One row for each measured pair: source, target, and the mean benefit over its repeats."""
        return self.transfers.groupby(["source", "target"], sort=False, as_index=False)[["benefit"]].mean()

    def matrix(self) -> pd.DataFrame:
        """Mean benefits, with sources as rows and targets as columns in task order. NaN where not measured."""
        wide = self.pairs().pivot(index="source", columns="target", values="benefit")
        names = self.tasks["task"]
        return wide.loc[list(names[names.isin(wide.index)]), list(names[names.isin(wide.columns)])]


def checked_tasks(tasks: pd.DataFrame) -> pd.DataFrame:
    """A copy with ``task`` first and as text. Raises InputError for a missing or repeated name."""
    tasks = _leading(tasks, ["task"], "tasks")
    tasks["task"] = names = _names(tasks["task"], "tasks")
    if (repeated := names.duplicated()).any():
        name = names[repeated].iloc[0]
        first, second = names.index[names == name][:2]
        raise InputError(f"Tasks, rows {first} and {second}: both are named {name!r}. List each task once.")
    for _, values in tasks.select_dtypes("floating").items():
        _refuse_infinite(values, "tasks")
    return tasks.reset_index(drop=True)


def _checked_transfers(transfers: pd.DataFrame, known: pd.Index, descriptors: Sequence[str]) -> pd.DataFrame:
    transfers = _leading(transfers, ["source", "target", "benefit"], "transfers")
    for name in descriptors:
        if name not in transfers.columns[3:]:
            raise unknown("pair descriptor", name, transfers.columns[3:])
    for role in ("source", "target"):
        transfers[role] = names = _names(transfers[role], "transfers")
        if not (listed := names.isin(known)).all():
            error = unknown("task", names[~listed].iloc[0], known)
            raise InputError(f"{_first(names, ~listed, 'transfers')} is not among the tasks. {error}")
    given = transfers["benefit"]
    benefits = pd.to_numeric(given, errors="coerce").astype(float)
    if (text := benefits.isna() & given.notna()).any():
        raise InputError(f"{_first(given, text, 'transfers')} is not a number. Correct it, or leave it out.")
    _refuse_infinite(benefits, "transfers")
    transfers["benefit"] = benefits
    return transfers.dropna(subset="benefit").reset_index(drop=True)


def _leading(frame: pd.DataFrame, first: list[str], what: str) -> pd.DataFrame:
    """A copy whose columns begin with ``first``, taken from the index if they are there."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            f"The {what} must be a DataFrame, not {type(frame).__name__}. read_table reads files."
        )
    if levels := [name for name in first if name in frame.index.names and name not in frame.columns]:
        frame = frame.reset_index(levels)
    frame = frame.rename(columns=str)
    if (repeated := frame.columns.duplicated()).any():
        raise InputError(f"The {what} have two columns named {frame.columns[repeated][0]!r}. Rename one.")
    if missing := [name for name in first if name not in frame.columns]:
        raise InputError(f"The {what} need a column {missing[0]!r}. They have: {', '.join(frame.columns)}.")
    # pandas reads its own index back as "Unnamed: 0", which says nothing of a task.
    rest = [name for name in frame.columns if name not in first and not name.startswith("Unnamed: ")]
    return frame[first + rest].copy()


def _names(values: pd.Series, what: str) -> pd.Series:
    names = values.astype(str)
    if (blank := values.isna() | (names == "")).any():
        raise InputError(
            f"{what.capitalize()}, row {values.index[blank][0]}: the {values.name} has no name. Give it one. "
            "(pandas drops names such as 'nan' and 'None' unless it reads with keep_default_na=False.)"
        )
    return names


def _refuse_infinite(values: pd.Series, what: str) -> None:
    if (infinite := values.isin([np.inf, -np.inf])).any():
        raise InputError(f"{_first(values, infinite, what)} is not finite. Correct it, or leave it blank.")


def _first(values: pd.Series, among: pd.Series, what: str) -> str:
    """The first of the marked cells, to begin a message."""
    position = int(among.to_numpy().argmax())
    return f"{what.capitalize()}, row {values.index[position]}: {values.name} {str(values.iloc[position])!r}"
