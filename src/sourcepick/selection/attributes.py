"""Task attributes as numbers. Every statistic comes from the tasks given to the constructor."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

MAX_CATEGORIES = 64
"""Rarer categories get no column of their own, though they still count as equal or not in a distance."""

REACH = 10.0
"""Standard scores are cut here, so that one wild attribute cannot decide a ranking."""


@dataclass(frozen=True)
class Coded:
    """Tasks as arrays, one row each."""

    raw: np.ndarray
    """[tasks, columns], as in the paper: numbers as they are, and a 0/1 column for each category."""
    scaled: np.ndarray
    """[tasks, columns]: numbers as standard scores, after a logarithm where they are skewed."""
    values: np.ndarray
    """[tasks, attributes]: the standard score or the category's number, and NaN where missing."""


class Number:
    def __init__(self, column: pd.Series) -> None:
        seen = column.dropna().to_numpy(float)
        self.mean, self.least = seen.mean(), seen.min()
        self.shift = None
        if self.least >= 0 and _skew(seen) > 1:
            shift = 0.0 if self.least > 0 else seen[seen > 0].min()
            if abs(_skew(np.log(seen + shift))) < 0.9 * _skew(seen):
                self.shift = shift
        self.centre, self.spread = self._warp(seen).mean(), self._warp(seen).std()
        self.width = 1

    def _warp(self, values: np.ndarray) -> np.ndarray:
        if self.shift is None:
            return values
        return np.log(np.maximum(values, self.least / 100) + self.shift)

    def code(self, column: pd.Series) -> Coded:
        values = column.to_numpy(float)[:, None]
        scores, blank = (
            ((self._warp(values) - self.centre) / self.spread).clip(-REACH, REACH),
            np.isnan(values),
        )
        return Coded(np.where(blank, self.mean, values), np.where(blank, 0.0, scores), scores)


class Category:
    def __init__(self, column: pd.Series) -> None:
        counts = column.value_counts()
        self.numbers = {name: float(number) for number, name in enumerate(counts.index)}
        self.width = min(len(counts), MAX_CATEGORIES)

    def code(self, column: pd.Series) -> Coded:
        numbers = np.array([self.numbers.get(name, -1.0) for name in column.tolist()])[:, None]
        numbers[column.isna().to_numpy()] = np.nan
        indicators = (numbers == np.arange(self.width)).astype(float)
        return Coded(indicators, indicators, numbers)


class Coder:
    """Codes the attributes that vary among ``tasks``, a frame with one column for each attribute."""

    def __init__(self, tasks: pd.DataFrame) -> None:
        self.attributes: dict[str, Number | Category] = {
            str(name): Number(column) if is_numeric(column) else Category(column)
            for name, column in tasks.items()
            if column.nunique() > 1
        }
        kinds = list(self.attributes.values())
        self.categorical = np.array([isinstance(kind, Category) for kind in kinds], dtype=bool)
        self.owner = np.repeat(np.arange(len(kinds)), np.array([kind.width for kind in kinds], dtype=int))
        """[columns]: the attribute that each column belongs to."""

    def code(self, tasks: pd.DataFrame) -> Coded:
        parts = [kind.code(tasks[name]) for name, kind in self.attributes.items()]
        none = np.empty((len(tasks), 0))
        return Coded(
            np.hstack([none, *(part.raw for part in parts)]),
            np.hstack([none, *(part.scaled for part in parts)]),
            np.hstack([none, *(part.values for part in parts)]),
        )

    def distances(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Row by row and for each attribute, how far apart two arrays of ``Coded.values`` are.

        That is the gap in standard scores, or whether the categories differ. Unknown counts as 1.
        """
        gaps = np.abs(first - second)
        np.minimum(gaps, np.where(self.categorical, 1.0, np.inf), out=gaps)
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


def is_numeric(column: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(column)


def plain_attributes(tasks: pd.DataFrame) -> pd.DataFrame:
    """The same attributes, each as floats or as text."""
    columns = {
        name: column.astype(float)
        if is_numeric(column)
        else column.astype(object).map(str, na_action="ignore")
        for name, column in tasks.infer_objects().items()
    }
    return pd.DataFrame(columns, index=tasks.index)


def _skew(values: np.ndarray) -> float:
    return float(np.mean(((values - values.mean()) / values.std()) ** 3))
