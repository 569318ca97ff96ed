"""What the page and the figures say about a table, as numbers."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sourcepick.core.curve import Curve
from sourcepick.core.effects import average_benefits
from sourcepick.core.statistics import mean_interval
from sourcepick.core.table import TransferTable


def between_tasks(table: TransferTable) -> pd.DataFrame:
    """source, target, benefit, ``edge`` over the target's average source, and the pair's failed runs.

    Self-transfer is left out.
    """
    failures = table.transfers.get("failures")
    counted = failures is not None and failures.dtype.kind in "iuf"
    rows = table.transfers.assign(failures=failures if counted else 0).query("source != target")
    by_pair = rows.groupby(["source", "target"], sort=False, as_index=False)
    pairs = by_pair.agg(benefit=("benefit", "mean"), failures=("failures", "sum"))
    return pairs.assign(edge=pairs["benefit"] - pairs.groupby("target")["benefit"].transform("mean"))


def standings(pairs: pd.DataFrame) -> pd.DataFrame:
    """By source, the best on average first: its record over the targets of ``between_tasks``.

    Its ``edge`` is how far it is expected to be above the average source.
    """
    best = pairs["benefit"] == pairs.groupby("target")["benefit"].transform("max")
    records = (
        pairs.assign(best=best, helps=pairs["benefit"] > 0)
        .groupby("source")
        .agg(
            targets=("benefit", "size"),
            benefit=("benefit", "mean"),
            helps=("helps", "mean"),
            wins=("best", "sum"),
            failures=("failures", "sum"),
        )
    )
    expected = average_benefits(pairs)
    return records.loc[expected.index].assign(edge=expected - expected.mean())


def shown_sign(table: TransferTable) -> int:
    """−1 for errors or costs that were negated on import, which are shown as the user measured them."""
    return -1 if table.negated and not table.gains else 1


def benefit_name(table: TransferTable) -> str:
    if table.gains:
        return "gain over learning from scratch"
    return "score (lower is better)" if table.negated else "score"


def column_intervals(values: ArrayLike) -> np.ndarray:
    """From [repeats, columns] to [3, columns]: each column's mean, and the ends of its 95% interval."""
    return np.apply_along_axis(mean_interval, 0, np.asarray(values))


def curve_band(curve: Curve, most: int) -> np.ndarray:
    """[4, points] the training, and the mean return with its 95% interval over repeats.

    Two repeats' interval is 13 times as wide as their gap and would hide the curves, so there the band is the gap.
    A curve of more than ``most`` points is averaged over windows of equal training, but for its first point.
    """
    starts = np.arange(len(curve.trained))
    if len(starts) > most:
        edges = np.linspace(curve.trained[0], curve.trained[-1], most)[:-1]
        starts = np.unique([0, *np.searchsorted(curve.trained, edges, side="right")])
    sizes = np.diff(starts, append=len(curve.trained))
    trained, returns = (
        np.add.reduceat(values, starts, axis=-1) / sizes for values in (curve.trained, curve.returns)
    )
    if len(returns) == 2:
        return np.array([trained, returns.mean(0), returns.min(0), returns.max(0)])
    return np.array([trained, *column_intervals(returns)])


def colour_limit(values: ArrayLike) -> float:
    """Where the diverging scale ends, so that a few outliers do not wash out the rest."""
    sizes = np.abs(np.asarray(values))
    return float(np.nanquantile(sizes, 0.98, method="lower") or np.nanmax(sizes) or 1)


def colour_limits(pairs: pd.DataFrame) -> dict[str, float]:
    """For benefit and edge. One wild cell shifts all the edges on its target, so their limit goes by its median."""
    medians = pairs.groupby("target")["benefit"].transform("median")
    return {"benefit": colour_limit(pairs["benefit"]), "edge": colour_limit(pairs["benefit"] - medians)}


def number(value: float | np.ndarray, sign: str = "") -> str:
    """Three significant digits, or a whole number from 100 up. ``sign="+"`` marks positive values."""
    value = float(value) + 0.0  # and so never "-0"
    if not np.isfinite(value):
        return "–"
    form = ",.0f" if 100 <= abs(value) < 1e12 else ".3g"
    return f"{value:{sign if value else ''}{form}}".replace("-", "−")
