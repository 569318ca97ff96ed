"""Where a family's tasks lie relative to each other, which is all that a planner knows at the start."""

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from sourcepick.core.errors import InputError, unknown
from sourcepick.core.table import checked_tasks
from sourcepick.selection.attributes import Coder, even_weights, plain_attributes
from sourcepick.selection.kernels import distances, rbf

LANDMARKS = 256
"""Smooth features are built from at most this many tasks (Nyström's method)."""


class TaskSpace:
    """The tasks, numbered in the order of their names so that the order of listing changes nothing.

    ``sources`` names those that can be sources, by default all.
    """

    def __init__(self, tasks: pd.DataFrame, sources: Iterable[Hashable] | None = None) -> None:
        attributes = plain_attributes(checked_tasks(tasks).set_index("task"))
        given = tasks["task"] if "task" in tasks else tasks.index.get_level_values("task")
        self.as_listed = pd.Index(np.asarray(given), name="task")
        """The names as the caller has them, which need not be text."""
        order = attributes.index.argsort()
        attributes, self.labels = attributes.iloc[order], self.as_listed[order]
        self.names = attributes.index
        self.sources = np.arange(len(attributes)) if sources is None else np.unique(self.numbers(sources))
        if not len(self.sources):
            raise InputError("There is no task to transfer from. List at least one.")
        coder = Coder(attributes)
        columns = coder.code(attributes).scaled
        centred = columns - columns.mean(0)
        self.standard = centred / centred.std(0)
        """[tasks, columns]: the attributes as standard scores."""
        self.weights = even_weights(centred, coder.owner)
        """[columns], adding up to 1."""

    def numbers(self, names: Iterable[Hashable]) -> np.ndarray:
        given = pd.Index([names] if isinstance(names, str) else names).astype(str)
        numbers = self.names.get_indexer(given)
        if (numbers < 0).any():
            raise unknown("task", given[numbers < 0][0], self.names)
        return numbers

    def source_numbers(self, names: Iterable[Hashable]) -> np.ndarray:
        """Positions in ``sources``."""
        numbers = self.numbers(names)
        if len(others := np.setdiff1d(numbers, self.sources)):
            raise InputError(f"The task {self.names[others[0]]!r} is not among the sources. Add it to them.")
        return np.searchsorted(self.sources, numbers)

    def points(self, relevance: np.ndarray | float = 1.0) -> np.ndarray:
        """[tasks, columns]. The mean squared distance between two tasks is 2.

        Columns with more ``relevance``, which may have any scale, take more of that distance.
        """
        earned = self.weights * relevance
        return self.standard * np.sqrt(earned / earned.sum() if earned.any() else self.weights)


def smooth_features(points: np.ndarray, count: int) -> np.ndarray:
    """[tasks, at most count]: a constant, then the leading principal components of an RBF kernel on ``points``.

    Smooth functions of the attributes are nearly linear in these. The components' variances add up to 1.
    """
    landmarks = points[np.random.default_rng(0).permutation(len(points))[:LANDMARKS]]
    among, between = (rbf(distances(rows, landmarks)) for rows in (landmarks, points))
    among -= among.mean(0)
    values, vectors = np.linalg.eigh(among - among.mean(1, keepdims=True))
    leading = np.flatnonzero(values > 1e-6)[::-1][: count - 1]
    components = (between - between.mean(0)) @ (vectors[:, leading] / np.sqrt(values[leading]))
    return np.c_[np.ones(len(points)), components / np.sqrt(components.var(0).sum())]


def told_numbers(values: pd.Series, kind: str) -> np.ndarray:
    """What a planner is told, as floats with NaN for a failure."""
    numbers = pd.to_numeric(values, errors="coerce").to_numpy(float, na_value=np.nan)
    if (bad := ~np.isfinite(numbers) & values.notna().to_numpy()).any():
        first = str(values[bad].iloc[0])
        raise InputError(f"The {kind} {first!r} is not a finite number. Tell NaN for a failure.")
    return numbers
