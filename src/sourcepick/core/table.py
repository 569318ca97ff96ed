"""The transfer table: tasks with their attributes, and the measured benefit of pairs of them."""

from collections.abc import Sequence
from difflib import get_close_matches
from numbers import Real

import numpy as np
import pandas as pd

from sourcepick.core.errors import InputError, unknown


class TransferTable:
    """``tasks``: task, then attributes. ``transfers``: source, target, benefit, then any further columns.

    Higher benefit is better, and repeated rows of a pair are repeats. ``gains`` says that benefits are gains
    over learning from scratch, not raw scores. ``descriptors`` names the further columns that models may use.
    ``negated`` says that the benefits are the user's errors or costs with the sign already changed.

    The table holds checked copies, with names as text and without the rows whose benefit is missing.
    A message names a row by its label in the index, and the two frames by their ``labels``.
    """

    def __init__(
        self,
        tasks: pd.DataFrame,
        transfers: pd.DataFrame,
        *,
        gains: bool = False,
        negated: bool = False,
        descriptors: Sequence[str] = (),
        labels: tuple[str, str] = ("Tasks", "Transfers"),
    ) -> None:
        self.gains, self.negated = gains, negated
        self.descriptors = (descriptors,) if isinstance(descriptors, str) else tuple(descriptors)
        self.tasks = checked_tasks(tasks, labels[0])
        self.ids = integer_ids(tasks)
        self.transfers = _checked_transfers(
            transfers, pd.Index(self.tasks["task"]), self.descriptors, labels[1]
        )

    def __repr__(self) -> str:
        kind = "gains" if self.gains else "raw scores"
        return f"<TransferTable: {len(self.tasks)} tasks, {len(self.transfers)} rows of {kind}>"

    @property
    def attributes(self) -> list[str]:
        return list(self.tasks.columns[1:])

    @property
    def source_attributes(self) -> list[str]:
        """Those that no target has, such as a policy's algorithm. A new task need not have them either."""
        targets = self.tasks[self.tasks["task"].isin(self.transfers["target"])]
        return [name for name in self.attributes if targets[name].isna().all()]

    @property
    def sparse(self) -> bool:
        """Whether over a fifth of the pairs of its sources and targets are unmeasured, self-transfer aside."""
        ends = self.transfers[["source", "target"]].drop_duplicates().query("source != target")
        return len(ends) < 0.8 * (ends["source"].nunique() - 1) * ends["target"].nunique()

    def pairs(self) -> pd.DataFrame:
        """One row for each measured pair: source, target, and the mean benefit over its repeats."""
        return self.transfers.groupby(["source", "target"], sort=False, as_index=False)[["benefit"]].mean()

    def matrix(self) -> pd.DataFrame:
        """Mean benefits, sources down and targets across, in task order. NaN where not measured."""
        wide = self.pairs().pivot(index="source", columns="target", values="benefit")
        names = self.tasks["task"]
        return wide.loc[list(names[names.isin(wide.index)]), list(names[names.isin(wide.columns)])]


def checked_tasks(tasks: pd.DataFrame, label: str = "Tasks") -> pd.DataFrame:
    """A copy with ``task`` first and as text. Raises InputError for a missing or repeated name."""
    tasks = _leading(tasks, ["task"], label)
    tasks["task"] = names = _names(tasks["task"], label)
    if (repeated := names.duplicated()).any():
        name = names[repeated].iloc[0]
        first, second = names.index[names == name][:2]
        raise InputError(f"{label}, rows {first} and {second}: both are named {name!r}. List each task once.")
    for _, values in tasks.select_dtypes("floating").items():
        _refuse_infinite(values, label)
    return tasks.reset_index(drop=True)


def integer_ids(tasks: pd.DataFrame) -> dict[str, int]:
    """The tasks' names as they were given, by their text, if they are whole numbers. Otherwise nothing."""
    names = tasks["task"] if "task" in tasks else tasks.index if tasks.index.name == "task" else pd.Index([])
    return {str(name): name for name in names.tolist()} if pd.api.types.is_integer_dtype(names) else {}


def _checked_transfers(
    transfers: pd.DataFrame, known: pd.Index, descriptors: Sequence[str], label: str
) -> pd.DataFrame:
    transfers = _leading(transfers, ["source", "target", "benefit"], label)
    for name in descriptors:
        if name not in transfers.columns[3:]:
            raise unknown("pair descriptor", name, transfers.columns[3:])
        _refuse_categories(transfers[name], label)
    for role in ("source", "target"):
        transfers[role] = names = _names(transfers[role], label)
        if not (listed := names.isin(known)).all():
            remedy = _remedy(names[~listed].iloc[0], known)
            raise InputError(f"{_first(names, ~listed, label)} is an unknown task. {remedy}")
    given = transfers["benefit"]
    benefits = pd.to_numeric(given, errors="coerce").astype(float)
    if (text := benefits.isna() & given.notna()).any():
        raise InputError(f"{_first(given, text, label)} is not a number. Correct it, or leave it out.")
    _refuse_infinite(benefits, label)
    transfers["benefit"] = benefits
    return transfers.dropna(subset="benefit").reset_index(drop=True)


def _remedy(name: str, known: pd.Index) -> str:
    stem, dot, suffix = name.rpartition(".")
    if stem in known:
        return f"If it is {stem!r}, import the table with --strip-suffix {dot}{suffix}"
    folded = {task.casefold(): task for task in known}
    close = get_close_matches(name.casefold(), list(folded), n=1)
    return f"Did you mean {folded[close[0]]!r}?" if close else "Add it to the tasks, or remove its rows."


def _leading(frame: pd.DataFrame, first: list[str], label: str) -> pd.DataFrame:
    """A copy whose columns begin with ``first``, taken from the index if they are there."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"{label} must be a DataFrame, not {type(frame).__name__}. read_table reads files.")
    if levels := [name for name in first if name in frame.index.names and name not in frame.columns]:
        frame = frame.reset_index(levels)
    frame = frame.rename(columns=str)
    if (repeated := frame.columns.duplicated()).any():
        raise InputError(f"{label}: two columns are named {frame.columns[repeated][0]!r}. Rename one.")
    if missing := [name for name in first if name not in frame.columns]:
        raise InputError(f"{label}: add a column {missing[0]!r}. Now there are: {', '.join(frame.columns)}.")
    # pandas reads its own index back as "Unnamed: 0", which says nothing of a task.
    rest = [name for name in frame.columns if name not in first and not name.startswith("Unnamed: ")]
    return frame[first + rest].copy()


def _names(values: pd.Series, label: str) -> pd.Series:
    names = values.astype(str)
    if (blank := values.isna() | (names == "")).any():
        hint = " pandas.read_csv keeps a name such as 'nan' only with keep_default_na=False."
        raise InputError(
            f"{label}, row {values.index[blank][0]}: the {values.name} has no name. Give it one, or remove "
            f"the row.{hint if values.isna().any() else ''}"
        )
    return names


def _refuse_categories(values: pd.Series, label: str) -> None:
    if pd.api.types.is_numeric_dtype(values):
        return
    if (text := values.notna() & ~values.astype(object).map(lambda cell: isinstance(cell, Real))).any():
        raise InputError(
            f"{_first(values, text, label)} is a category, but a pair descriptor must be a number. "
            "Give each category a column of 0 and 1, or leave this descriptor out."
        )


def _refuse_infinite(values: pd.Series, label: str) -> None:
    if (infinite := values.isin([np.inf, -np.inf])).any():
        raise InputError(f"{_first(values, infinite, label)} is not finite. Correct it, or leave it blank.")


def _first(values: pd.Series, among: pd.Series, label: str) -> str:
    """The first of the marked cells, to begin a message."""
    position = int(among.to_numpy().argmax())
    return f"{label}, row {values.index[position]}: {values.name} {str(values.iloc[position])!r}"
