"""Choosing which pairs to measure, in rounds, when only a few of them can be afforded."""

from collections.abc import Iterable
from numbers import Integral, Real

import numpy as np
import pandas as pd

from sourcepick.core.errors import InputError
from sourcepick.selection.belief import Belief
from sourcepick.selection.layout import Layout

ROUNDS = 6
OPENING = 0.3
BLOCK = 4
FEWEST = 8


class PairPlanner:
    """Asks for pairs until the budget is spent: an int is a count, and a float a share of all pairs."""

    def __init__(
        self,
        tasks: pd.DataFrame,
        budget: int | float,
        seed: int = 0,
        *,
        sources: Iterable[str] | None = None,
        self_transfer: bool = False,
    ) -> None:
        self._layout = layout = Layout(tasks, sources)
        self._seed = seed
        self._open = np.ones((len(layout.sources), len(layout.names)), dtype=bool)
        self._open[np.arange(len(layout.sources)), layout.sources] = self_transfer
        self.budget = pair_count(budget, int(self._open.sum()), len(layout.sources))
        self._cells, self._benefits = np.empty(0, int), np.empty(0)

    def tell(self, results: pd.DataFrame) -> None:
        source, target = (
            self._layout.source_numbers(results["source"]),
            self._layout.numbers(results["target"]),
        )
        self._open[source, target] = False
        cells = np.r_[self._cells, source * self._open.shape[1] + target]
        benefits = np.r_[self._benefits, results["benefit"].to_numpy(float)]
        order = np.lexsort((benefits, cells))
        self._cells, self._benefits = cells[order], benefits[order]

    def ask(self) -> pd.DataFrame:
        layout = self._layout
        told = pd.Series(self._benefits).groupby(self._cells).mean()
        ends = np.linspace(max(OPENING * self.budget, len(layout.sources)), self.budget, ROUNDS).round()
        ends = np.minimum(ends, self.budget).astype(int)
        size = ends[ends > len(told)][0] - len(told) if len(told) < self.budget else 0
        rng = np.random.default_rng([self._seed, len(told)])
        source, target = np.divmod(told.index.to_numpy(), len(layout.names))
        fine = told.notna().to_numpy()
        counts = np.bincount(source, minlength=len(layout.sources)) + rng.random(len(layout.sources))
        belief = None
        if size and len(told) >= ends[0] and told.nunique() > 1:
            belief = Belief(layout, source[fine], target[fine], told.to_numpy()[fine])
            errors = belief.draw(64, rng)
        free, chosen = self._open.copy(), []
        size = min(size, free.sum())
        while len(chosen) < size:
            for task in rng.permutation(len(layout.names)):
                for _ in range(1 if belief else BLOCK):
                    if len(chosen) < size and free[:, task].any():
                        value = -counts
                        if belief:
                            value = belief.expected(task) + errors[rng.integers(64)] @ layout.features[task]
                        pick = np.where(free[:, task], value, -np.inf).argmax()
                        free[pick, task], counts[pick] = False, np.floor(counts[pick]) + 1 + rng.random()
                        chosen.append((pick, task))
        source, target = np.array(sorted(chosen), dtype=int).reshape(-1, 2).T
        return pd.DataFrame({"source": layout.names[layout.sources[source]], "target": layout.names[target]})


def pair_count(budget: int | float, pairs: int, sources: int) -> int:
    """The number of pairs that ``budget`` allows, out of ``pairs``."""
    if (
        isinstance(budget, bool)
        or not isinstance(budget, Real)
        or not (isinstance(budget, Integral) or 0 < budget <= 1)
    ):
        raise InputError(
            f"The budget is a whole number of pairs or a share of them up to 1.0, not {budget!r}."
        )
    count = min(pairs, int(budget) if isinstance(budget, Integral) else round(budget * pairs))
    if count < (least := min(pairs, max(sources, FEWEST))):
        raise InputError(
            f"A budget of {count} pairs is too small to learn from: {sources} sources need at least {least} "
            f"of the {pairs} pairs. Raise the budget, or use fewer tasks."
        )
    return count
