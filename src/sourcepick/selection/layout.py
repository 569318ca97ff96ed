"""Where a family's tasks lie relative to each other, which is all that a planner knows at the start."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from sourcepick.core.errors import InputError, unknown
from sourcepick.core.table import checked_tasks
from sourcepick.selection.attributes import Coder, plain_attributes

FEATURES = 16
LANDMARKS = 256


class Layout:
    """The tasks by number. ``sources`` names those that can be sources, by default all."""

    def __init__(self, tasks: pd.DataFrame, sources: Iterable[str] | None = None) -> None:
        attributes = plain_attributes(checked_tasks(tasks).set_index("task"))
        self.names = attributes.index
        self.sources = np.arange(len(attributes)) if sources is None else np.unique(self.numbers(sources))
        if not len(self.sources):
            raise InputError("There is no task to transfer from. List at least one.")
        coder = Coder(attributes)
        self.owner = coder.owner
        self.points = _evenly_weighted(coder.code(attributes).scaled, coder.owner)
        """[tasks, columns], centred. The mean squared distance between two tasks is 2."""

    def numbers(self, names: Iterable[object]) -> np.ndarray:
        given = pd.Index([names] if isinstance(names, str) else names).astype(str)
        numbers = self.names.get_indexer(given)
        if (numbers < 0).any():
            raise unknown("task", given[numbers < 0][0], self.names)
        return numbers

    def source_numbers(self, names: Iterable[object]) -> np.ndarray:
        """Positions in ``sources``."""
        numbers = self.numbers(names)
        if len(others := np.setdiff1d(numbers, self.sources)):
            raise InputError(f"The task {self.names[others[0]]!r} is not among the sources. Add it to them.")
        return np.searchsorted(self.sources, numbers)

    @cached_property
    def features(self) -> np.ndarray:
        """[tasks, features]: a constant, then the leading principal components of an RBF kernel.

        Smooth functions of the attributes are nearly linear in these. The components' variances add up to 1.
        """
        landmarks = self.points[np.random.default_rng(0).permutation(len(self.points))[:LANDMARKS]]
        among, between = (
            np.exp(-cdist(rows, landmarks, "sqeuclidean") / 2) for rows in (landmarks, self.points)
        )
        centring = np.eye(len(among)) - 1 / len(among)
        values, vectors = np.linalg.eigh(centring @ among @ centring)
        leading = np.flatnonzero(values > 1e-6)[::-1][: FEATURES - 1]
        components = (between - between.mean(0)) @ (vectors[:, leading] / np.sqrt(values[leading]))
        return np.c_[np.ones(len(components)), components / np.sqrt(components.var(0).sum())]


def _evenly_weighted(columns: np.ndarray, owner: np.ndarray) -> np.ndarray:
    """Each attribute gets the same variance, shared with those that say the same: a maze has a dozen."""
    centred = columns - columns.mean(0)
    covariance = centred.T @ centred / len(centred)
    member = owner[:, None] == np.unique(owner)
    overlap = member.T @ covariance**2 @ member
    size = np.sqrt(np.diag(overlap))
    weights = 1 / (overlap / np.outer(size, size)).sum(1)
    return centred * np.sqrt(weights / weights.sum() / (np.diag(covariance) @ member))[owner]
