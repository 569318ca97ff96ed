"""Task attributes as numbers. Every statistic comes from the tasks given to the constructor."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from sourcepick.selection.settings import SETTINGS, Settings
from sourcepick.selection.wild import wild_values

MAX_CATEGORIES = 64
"""Rarer categories get no column of their own, though they still count as equal or not in a distance."""


@dataclass(frozen=True)
class Coded:
    """Tasks as arrays, one row each."""

    raw: np.ndarray
    """[tasks, columns], as in the paper: numbers as they are, and a 0/1 column for each category."""
    scaled: np.ndarray
    """[tasks, columns]: numbers as standard scores, after a logarithm where they are skewed."""
    values: np.ndarray
    """[tasks, attributes]: the standard score or the category's number, and NaN where missing."""


class Scale(NamedTuple):
    """How a numeric attribute x becomes a standard score: (x − centre) / spread, or that of log(x + shift)."""

    centre: float
    spread: float
    shift: float
    """NaN where no logarithm is taken."""
    mean: float
    """Of the values as they are."""


def fit_scale(values: np.ndarray, settings: Settings) -> Scale:
    """From [tasks] values, NaN where blank. Wild ones have no say."""
    values = values[~np.isnan(values)]
    bulk, shift = values[~wild_values(values, settings)], np.nan
    if bulk.min() >= 0 and _skew(bulk) > settings.skew:
        shift = 0.0 if bulk.min() > 0 else bulk[bulk > 0].min()
    warped = bulk if np.isnan(shift) else np.log(bulk + shift)
    return Scale(warped.mean(), warped.std(), shift, values.mean())


class Coder:
    """Codes the attributes that vary among ``tasks``, a frame with one column for each attribute."""

    def __init__(self, tasks: pd.DataFrame, settings: Settings = SETTINGS) -> None:
        self.reach, tasks = settings.reach, tasks.loc[:, varying(tasks)]
        self.attributes = tasks.columns
        self.categorical = np.array([not is_numeric_dtype(kind) for kind in tasks.dtypes], dtype=bool)
        scales = [fit_scale(column, settings) for column in self._numbers(tasks).T]
        self.scales = Scale(*np.reshape(scales, (-1, len(Scale._fields))).T)
        self.categories = {
            place: tasks.iloc[:, place].value_counts().index for place in np.flatnonzero(self.categorical)
        }
        """By the attribute's place: its categories, the commonest first."""
        widths = np.ones(len(self.attributes), int)
        widths[self.categorical] = [min(len(names), MAX_CATEGORIES) for names in self.categories.values()]
        self.owner = np.repeat(np.arange(len(widths)), widths)
        """[columns]: the attribute that each column belongs to."""

    def _numbers(self, tasks: pd.DataFrame) -> np.ndarray:
        return tasks[self.attributes[~self.categorical]].to_numpy(float)

    def code(self, tasks: pd.DataFrame) -> Coded:
        numbers, scales, reach = self._numbers(tasks), self.scales, self.reach
        logarithms = np.log(np.maximum(numbers + scales.shift, np.finfo(float).tiny))
        warped = np.where(np.isnan(scales.shift), numbers, logarithms)
        values = np.empty((len(tasks), len(self.attributes)))
        values[:, ~self.categorical] = np.clip((warped - scales.centre) / scales.spread, -reach, reach)
        for place, names in self.categories.items():
            column = tasks[self.attributes[place]]
            values[:, place] = np.where(column.isna(), np.nan, names.get_indexer(pd.Index(column)))

        wide, numeric = values[:, self.owner], ~self.categorical[self.owner]
        category = np.arange(len(self.owner)) - np.searchsorted(self.owner, self.owner)
        scaled = np.where(numeric, np.nan_to_num(wide), wide == category)
        raw = scaled.copy()
        raw[:, numeric] = np.where(np.isnan(numbers), scales.mean, numbers)
        return Coded(raw, scaled, values)


def attribute_gaps(first: np.ndarray, second: np.ndarray, categorical: np.ndarray) -> np.ndarray:
    """[rows, attributes]: how far apart two arrays of ``Coded.values`` are, row by row.

    That is the gap in standard scores, or whether the categories differ. Unknown counts as 1.
    """
    gaps = np.abs(first - second)
    np.minimum(gaps, np.where(categorical, 1.0, np.inf), out=gaps)
    gaps[np.isnan(gaps)] = 1.0
    return gaps


def attribute_groups(tasks: pd.DataFrame) -> list[list[str]]:
    """The attributes that vary. Those that only ever change together, as a maze's do, form one group."""
    groups: dict[bytes | str, list[str]] = {}
    for name, column in tasks.items():
        codes, values = pd.factorize(column)
        if len(values) > 1:
            groups.setdefault(codes.tobytes() if 2 * len(values) <= len(tasks) else str(name), []).append(
                str(name)
            )
    return list(groups.values())


def even_weights(centred: np.ndarray, owner: np.ndarray) -> np.ndarray:
    """One share for each attribute, divided among those that say the same: a dozen describe one maze.

    share[a] ∝ 1 / Σ_b similarity(a, b), where the similarity is the RV coefficient: for numbers, correlation squared.
    An attribute's share goes to its columns in proportion to their variances.
    """
    covariance = centred.T @ centred / len(centred)
    member = owner[:, None] == np.unique(owner)
    overlap = member.T @ covariance**2 @ member
    size, variance = np.sqrt(np.diag(overlap)), np.diag(covariance)
    shares = 1 / (overlap / np.outer(size, size)).sum(1)
    return variance * (member @ (shares / shares.sum() / (variance @ member)))


def varying(tasks: pd.DataFrame) -> np.ndarray:
    """A mask of the attributes that take two values or more, blanks aside."""
    values, known = tasks.to_numpy(object, na_value=None), tasks.notna().to_numpy(bool)
    first = values[known.argmax(0), np.arange(known.shape[1])]
    return (known & (values != first)).any(0)


def plain_attributes(tasks: pd.DataFrame) -> pd.DataFrame:
    """The same attributes, each as floats or as text."""
    columns = {
        name: column.astype(float)
        if is_numeric_dtype(column)
        else column.astype(object).map(str, na_action="ignore")
        for name, column in tasks.infer_objects().items()
    }
    return pd.DataFrame(columns, index=tasks.index)


def _skew(values: np.ndarray) -> float:
    return float(np.mean(((values - values.mean()) / values.std()) ** 3))
