"""The picture of a race."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sourcepick.report.style import HELPS, INK, MUTED, new_figure, short, styled

SHOWN = 15
FAR = 30


@styled
def plot_race(ranking: pd.DataFrame, trials: pd.DataFrame) -> Figure:
    """The leading policies, best at the top: their episodes, their 80% intervals, and their chances of being best."""
    shown = ranking.head(SHOWN)
    rows = np.arange(len(shown))
    colours = [HELPS] + [MUTED] * (len(shown) - 1)
    figure = new_figure(7.5, 1.6 + 0.3 * len(shown))
    returns, chances = figure.subplots(1, 2, sharey=True, width_ratios=(3.5, 1))

    played = trials[trials["source"].isin(shown["source"])]
    places = pd.Index(shown["source"]).get_indexer(pd.Index(played["source"]))
    returns.scatter(
        played["return"], places, marker="|", s=90, color=INK, alpha=0.45, lw=1, label="an episode"
    )
    returns.hlines(rows, shown["low"], shown["high"], colours, lw=5, alpha=0.35, label="80% interval")
    returns.scatter(shown["mean_return"], rows, color=colours, s=28, zorder=3, label="mean return")
    labels = [
        f"{short(str(name))} ({count})"
        for name, count in zip(shown["source"], shown["episodes"], strict=True)
    ]
    returns.set_yticks(rows, labels)
    returns.set(xlabel="Return", ylabel="Policy (episodes)", ylim=(len(shown) - 0.4, -0.6))
    returns.grid(axis="y", visible=False)
    _leave_out_blowups(returns, shown)

    bars = chances.barh(rows, shown["chance_best"], 0.6, color=colours)
    chances.bar_label(bars, fmt="{:.0%}", padding=3)
    chances.set(xlabel="Chance best", xlim=(0, 1.3), xticks=[])
    chances.grid(visible=False)
    chances.tick_params(left=False)
    chances.spines["bottom"].set_visible(False)

    among = f"The best {len(shown)} of {len(ranking):,} policies" if len(ranking) > SHOWN else "The policies"
    returns.set_title(f"{among}, after {len(trials):,} episodes")
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def _leave_out_blowups(axes: Axes, shown: pd.DataFrame) -> None:
    """Returns far below the better half's intervals would squeeze those into a point."""
    better = shown.head(1 + len(shown) // 2)
    low, high = better["low"].min(), better["high"].max()
    if low < high and axes.get_xlim()[0] < low - FAR * (high - low):
        axes.set_xlim(low - (high - low), high + (high - low) / 4)
        axes.set_xlabel("Return (some lie far to the left)")
