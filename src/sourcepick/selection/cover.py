"""Choosing a few tasks to train, so that the best of their policies serves every task well."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from sourcepick.core.errors import InputError
from sourcepick.selection.layout import Layout


class Cover:
    def __init__(self, tasks: pd.DataFrame, seed: int = 0, *, sources: Iterable[str] | None = None) -> None:
        self._layout, self._seed = Layout(tasks, sources), seed
        self._rows: dict[int, np.ndarray] = {}

    def ask(self) -> str:
        layout, trained = self._layout, sorted(self._rows)
        if len(trained) == len(layout.sources):
            raise InputError(
                f"All {len(trained)} tasks that can be trained have been. Ask for fewer sources."
            )
        distance = cdist(layout.points[layout.sources], layout.points)
        cost = np.minimum(distance, distance[trained].min(0, initial=np.inf)).mean(1)
        cost[trained] = np.inf
        return layout.names[layout.sources[cost.argmin()]]

    def tell(self, source: str, scores: pd.Series) -> None:
        row = np.full(len(self._layout.names), np.nan)
        row[self._layout.numbers(scores.index)] = scores
        self._rows[self._layout.source_numbers([source])[0]] = row

    def assignment(self) -> pd.DataFrame:
        layout, trained = self._layout, sorted(self._rows)
        rows = np.array([self._rows[source] for source in trained])
        best = np.nan_to_num(rows, nan=-np.inf).argmax(0)
        names = layout.names[layout.sources[trained]]
        return pd.DataFrame({"task": layout.names, "source": names[best], "score": np.fmax.reduce(rows)})
