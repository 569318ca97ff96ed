"""Checking what the user says of new tasks against the tasks that were measured."""

from collections.abc import Collection, Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from sourcepick.core.errors import InputError, unknown
from sourcepick.core.table import checked_tasks
from sourcepick.selection.attributes import varying

UNNAMED = "new task"

NewTasks: TypeAlias = pd.DataFrame | Mapping[str, object]
"""A frame shaped like tasks.csv, or one task's attributes by name."""


def as_frame(tasks: NewTasks) -> pd.DataFrame:
    """A checked frame with a ``task`` column, which is made up if there is none."""
    frame = pd.DataFrame([dict(tasks)], index=[0]) if isinstance(tasks, Mapping | pd.Series) else tasks
    if isinstance(frame, list) and all(isinstance(task, Mapping) for task in frame):
        frame = pd.DataFrame(frame)
    if isinstance(frame, pd.DataFrame):
        if len(frame) == 0:
            raise InputError("There are no new tasks. Give at least one.")
        if "task" not in (*frame.columns, *frame.index.names):
            names = [UNNAMED] if len(frame) == 1 else [f"{UNNAMED} {row + 1}" for row in range(len(frame))]
            frame = frame.assign(task=names)
    return checked_tasks(frame)


def conform(tasks: NewTasks, known: pd.DataFrame, optional: Collection[str] = ()) -> pd.DataFrame:
    """The new tasks with the columns and types of ``known``, and indexed by name like it.

    Attributes that never varied, and ``optional`` ones, may be left out. A blank value means unknown.
    """
    given = as_frame(tasks).set_index("task")
    needed = set(known.columns[varying(known)]) - set(optional)
    missing = [name for name in known.columns if name not in given and name in needed]
    if missing:
        if extra := [name for name in given.columns if name not in known]:
            raise unknown("attribute", extra[0], missing)
        example = known[missing[0]].dropna().iloc[0]
        raise InputError(
            f"No value is given for {', '.join(missing)}. Give each one, as in {missing[0]}={_shown(example)}, "
            "or give it as blank if it is unknown."
        )
    given = given.reindex(columns=known.columns).astype(object)
    given = given.mask(given.map(lambda value: isinstance(value, str) and not value.strip()))
    numeric = np.array(
        [is_numeric_dtype(kind) for kind in known.dtypes], bool
    ) & known.notna().any().to_numpy(bool)
    categories = [_categories(given[name], known[name]) for name in known.columns[~numeric]]
    return pd.concat([_numbers(given.loc[:, numeric]), *categories], axis=1)[known.columns]


def _numbers(given: pd.DataFrame) -> pd.DataFrame:
    cells = pd.Series(given.to_numpy(object).ravel(), dtype=object)
    flags = cells.map(lambda value: {"true": 1, "false": 0}.get(str(value).strip().lower(), value))
    numbers = pd.to_numeric(flags, errors="coerce").to_numpy(float).reshape(given.shape)
    for row, column in np.argwhere(given.notna().to_numpy(bool) & ~np.isfinite(numbers)):
        raise InputError(
            f"{given.columns[column]} must be a number, but is {given.iat[row, column]!r} for {given.index[row]!r}. "
            "Write it like 2 or 0.5, or leave it blank if it is unknown."
        )
    return pd.DataFrame(numbers, given.index, given.columns)


def _categories(column: pd.Series, known: pd.Series) -> pd.Series:
    """Text, in the table's own spelling where only letter case or a number's form differs."""
    exact = set(known.dropna())
    spellings = {name.casefold(): name for name in sorted(exact)}

    def spelt(value: object) -> str:
        text = str(value)
        return text if text in exact else spellings.get(_shown(value).strip().casefold(), text)

    return column.map(spelt, na_action="ignore")


def _shown(value: object) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)
