"""Figures for a paper. Each function returns a matplotlib Figure, which ``savefig`` writes in any format."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from sourcepick.core.curve import Curve
from sourcepick.core.table import TransferTable
from sourcepick.report.contents import Contents
from sourcepick.report.statistics import colour_limit, estimate, levels, ordered_matrix
from sourcepick.report.style import COLOURS, DIVERGING, HELPS, HURTS, INK, MUTED, new_figure, styled

NAMED_TASKS = 40
"""A matrix with more tasks than this on a side is labelled by an attribute."""


def page_figures(contents: Contents) -> dict[str, Figure]:
    """What the report's page shows, as far as the contents allow."""
    benefits = contents.pairs.loc[contents.pairs["target"] == contents.target, "benefit"]
    figures = {
        "matrix": matrix(contents.table, contents.order),
        "histogram": histogram(benefits, contents.table.gains),
    }
    if contents.curves:
        figures["curves"] = curves(contents.curves[contents.target])
    if not isinstance(contents.validation, str):
        figures["models"] = models(contents.validation.scores)
    if contents.importance.sum() > 0:
        figures["attributes"] = attributes(contents.importance)
    return figures


@styled
def matrix(table: TransferTable, by: Sequence[str] | None = None) -> Figure:
    """The transfer matrix, ordered by the attributes ``by``. Raw scores are centred on each target's mean."""
    by = table.attributes if by is None else by
    values = ordered_matrix(table, by)
    if not table.gains:
        values -= values.mask(values.index.to_numpy()[:, None] == values.columns.to_numpy()).mean()
    figure = new_figure(7.4, 6.2)
    axes, limit = figure.subplots(), colour_limit(values.to_numpy())
    image = axes.imshow(values, cmap=DIVERGING, vmin=-limit, vmax=limit, aspect="auto", interpolation="none")
    label = "gain over learning from scratch" if table.gains else "score less the target's mean"
    figure.colorbar(image, extend="both", shrink=0.7, label=label)
    attribute = table.tasks.set_index("task")[by[0]] if by else None
    _label_tasks(axes.xaxis, "target", values.columns, attribute)
    _label_tasks(axes.yaxis, "source", values.index, attribute)
    axes.tick_params("x", labelrotation=90)
    axes.grid(False)
    return figure


@styled
def histogram(benefits: np.ndarray | pd.Series, gains: bool = True) -> Figure:
    """How one target's benefits are spread over the sources."""
    figure, axes = _chart("gain over learning from scratch" if gains else "score", "sources")
    edges = MaxNLocator(20, steps=[1, 2, 5, 10]).tick_values(min(benefits), max(benefits))
    counts, _ = np.histogram(benefits, edges)
    colours = [HURTS if gains and left < 0 else HELPS for left in edges[:-1]]
    axes.bar(edges[:-1], counts, np.diff(edges), align="edge", color=colours, edgecolor="white")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


@styled
def curves(named: Mapping[str, Curve], offsets: Mapping[str, float] | None = None) -> Figure:
    """Mean learning curves with 95% intervals over repeats. The first, in black, is the one to compare with.

    A curve starts at its offset, which is the time spent on its sources.
    """
    unit = next(iter(named.values())).unit
    figure, axes = _chart(f"{unit}, sources included" if offsets else f"{unit} on the target", "mean return")
    axes.set_prop_cycle(color=(INK, *COLOURS))
    for label, curve in named.items():
        _band(axes, curve.trained + (offsets or {}).get(label, 0), *estimate(curve.returns))
    _legend(figure, axes, list(named))
    return figure


@styled
def models(scores: pd.DataFrame) -> Figure:
    """Columns model, loss, low, high and baseline: each model's loss on held-out tasks."""
    figure, axes = _chart("loss on held-out tasks (lower is better)", "", 1.2 + 0.35 * len(scores))
    reach = (scores["loss"] - scores["low"], scores["high"] - scores["loss"])
    colours = [MUTED if baseline else HELPS for baseline in scores["baseline"]]
    axes.barh(scores["model"], scores["loss"], 0.6, xerr=reach, color=colours, ecolor=INK)
    axes.invert_yaxis()
    return figure


@styled
def attributes(shares: pd.Series, most: int = 15) -> Figure:
    """The attributes that matter most to the choice of source."""
    shares = shares.nlargest(most)
    figure, axes = _chart("share of the attributes' influence", "", 1.2 + 0.3 * len(shares))
    axes.barh(shares.index, shares, 0.6)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.invert_yaxis()
    return figure


@styled
def training_size(frame: pd.DataFrame) -> Figure:
    """Columns model, tasks, loss, low and high: loss against the number of training tasks."""
    figure, axes = _chart("training tasks", "loss on held-out tasks")
    for _, rows in frame.groupby("model", sort=False):
        _band(axes, rows["tasks"], rows["loss"], rows["low"], rows["high"])
    _legend(figure, axes, list(frame["model"].unique()))
    return figure


@styled
def coverage(frame: pd.DataFrame) -> Figure:
    """Columns sources, source and mean_return: how well the family is served after each source."""
    named = len(frame) <= 20
    figure, axes = _chart("mean return, each task with its best source", "", 1.4 + 0.3 * min(len(frame), 20))
    axes.plot(frame["mean_return"], frame["sources"], marker="o")
    if named:
        labels = (
            f"{count}. {_short(name)}" for count, name in zip(frame["sources"], frame["source"], strict=True)
        )
        axes.set_yticks(frame["sources"], list(labels))
    axes.set_ylabel("sources, in the order trained")
    axes.invert_yaxis()
    return figure


def _chart(across: str, up: str, height: float = 3.8) -> tuple[Figure, Axes]:
    figure = new_figure(height=height)
    return figure, figure.add_subplot(xlabel=across, ylabel=up)


def _band(axes: Axes, x: Any, mean: Any, low: Any, high: Any) -> None:
    (line,) = axes.plot(x, mean, marker="o" if len(x) <= 12 else "", markersize=4)
    if len(x) > 1:
        axes.fill_between(x, low, high, color=line.get_color(), alpha=0.15, linewidth=0)
    else:
        axes.vlines(x, low, high, color=line.get_color(), alpha=0.4)
    axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))


def _legend(figure: Figure, axes: Axes, labels: list[str]) -> None:
    """Under the axes, where a long task name hides no data."""
    columns = max(1, min(3, 70 // (max(map(len, labels)) + 5)))
    figure.legend(
        axes.lines, [_short(label, 90) for label in labels], loc="outside lower left", ncols=columns
    )
    figure.set_figheight(figure.get_figheight() + 0.22 * len(labels) / columns)


def _label_tasks(axis: Any, role: str, names: pd.Index, attribute: pd.Series | None) -> None:
    if len(names) <= NAMED_TASKS:
        axis.set_ticks(range(len(names)), map(_short, names), fontsize=7)
    elif attribute is not None:
        codes, labels = levels(attribute[names])
        starts = np.flatnonzero(np.diff(codes, prepend=-1))
        _, first = np.unique(starts * 20 // len(names), return_index=True)
        axis.set_ticks(starts[first], [_short(labels[code]) for code in codes[starts[first]]], fontsize=8)
        role += f", by {attribute.name}"
    axis.set_label_text(role)


def _short(name: str, most: int = 45) -> str:
    return name if len(name) <= most else f"{name[: most // 2]}…{name[-(most // 2 - 1) :]}"
