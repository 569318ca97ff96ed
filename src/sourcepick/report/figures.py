"""Figures for a paper. Each function returns a matplotlib Figure, which ``savefig`` writes in any format."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import ArrayLike

from sourcepick.core.curve import Curve
from sourcepick.core.table import TransferTable
from sourcepick.report.contents import Contents
from sourcepick.report.facets import Facets, find_facets, levels
from sourcepick.report.statistics import benefit_name, between_tasks, colour_limits, curve_band, shown_sign
from sourcepick.report.style import COLOURS, DIVERGING, HELPS, HURTS, INK, MUTED, new_figure, short, styled

MOST_LABELS, CURVE_POINTS = 40, 200


def page_figures(contents: Contents) -> dict[str, Figure]:
    """What the report's page shows, as far as the contents allow."""
    table, facets = contents.table, contents.facets
    benefits = contents.pairs.loc[contents.pairs["target"] == contents.target, "benefit"]
    figures = {
        "matrix": matrix(table, facets),
        "histogram": histogram(
            shown_sign(table) * benefits, table.gains, benefit_name(table), contents.target
        ),
    }
    if shown := contents.curves.get(contents.target):
        figures["curves"] = curves({one.label: one.curve for one in shown}, title=contents.target)
    if not isinstance(contents.validation, str):
        figures["models"] = models(contents.validation.scores)
    if facets.influence.sum() > 0:
        figures["attributes"] = attributes(facets.influence)
    return figures


@styled
def matrix(table: TransferTable, by: Sequence[str] | Facets | None = None) -> Figure:
    """The transfer matrix, ordered by the attributes ``by``. Raw scores are centred on each target's mean."""
    if isinstance(by, Sequence):
        by = Facets(table.tasks.set_index("task")[list(by)], [], pd.Series(dtype=float))
    facets = by or find_facets(table)
    keys = [levels(facets.values[name])[0] for name in reversed(facets.values.columns)]
    names, values = facets.values.index[np.lexsort([np.arange(len(table.tasks)), *keys])], table.matrix()
    values = values.loc[names[names.isin(values.index)], names[names.isin(values.columns)]]
    if not table.gains:
        values -= values.mask(values.index.to_numpy()[:, None] == values.columns.to_numpy()).mean()
    figure = new_figure(7.4, 6.2)
    axes, limit = figure.subplots(), colour_limits(between_tasks(table))["benefit" if table.gains else "edge"]
    image = axes.imshow(values, cmap=DIVERGING, vmin=-limit, vmax=limit, aspect="auto", interpolation="none")
    label = benefit_name(table) if table.gains else "better than the target's average source by"
    figure.colorbar(image, extend="both", shrink=0.7, label=label)
    _label_tasks(axes.xaxis, "target", values.columns, facets)
    _label_tasks(axes.yaxis, "source", values.index, facets)
    axes.tick_params("x", labelrotation=90)
    axes.grid(False)
    return figure


@styled
def histogram(benefits: ArrayLike, gains: bool = True, label: str | None = None, title: str = "") -> Figure:
    """How one target's benefits are spread over the sources. A bin holds its left edge; no gain has its own bar."""
    figure, axes = _chart(
        label or ("gain over learning from scratch" if gains else "score"), "sources", title=title
    )
    values = np.asarray(benefits, float)
    step = np.diff(MaxNLocator(20, steps=[1, 2, 5, 10]).tick_values(values.min(), values.max()))[0]
    step, neutral = step if np.ptp(values) else 1, (values == 0) & gains
    # Without the rounding, 0.3 / 0.1 would fall short of bin 3.
    bins, counts = np.unique(np.floor(np.round(values[~neutral] / step, 9)), return_counts=True)
    colours = [HURTS if gains and left < 0 else HELPS for left in bins]
    axes.bar(bins * step, counts, step, align="edge", color=colours, edgecolor="white")
    if neutral.any():
        axes.bar(0, neutral.sum(), step / 3, color=MUTED, edgecolor="white")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


@styled
def curves(named: Mapping[str, Curve], offsets: Mapping[str, float] | None = None, title: str = "") -> Figure:
    """Mean learning curves with the bands of ``curve_band``. The first, in black, is the one to compare with.

    A curve starts at its offset, which is the time spent on its sources.
    """
    unit = next(iter(named.values())).unit
    figure, axes = _chart(
        f"{unit}, sources included" if offsets else f"{unit} on the target", "mean return", title=title
    )
    axes.set_prop_cycle(color=(INK, *COLOURS))
    for label, curve in named.items():
        trained, *band = curve_band(curve, CURVE_POINTS)
        _band(axes, trained + (offsets or {}).get(label, 0), *band)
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
        _band(axes, rows["tasks"].to_numpy(), rows["loss"], rows["low"], rows["high"])
    _legend(figure, axes, list(frame["model"].unique()))
    return figure


@styled
def coverage(frame: pd.DataFrame, options: pd.DataFrame | None = None) -> Figure:
    """Columns sources, source and mean_return: how well the family is served after each source.

    Under that come the ``options`` of a comparison with a generalist: option, behind, low and high.
    """
    heights = [1.2 + 0.3 * min(len(rows), 20) for rows in (frame, options) if rows is not None]
    figure = new_figure(7.4, sum(heights))
    axes, *below = figure.subplots(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    axes.plot(frame["mean_return"], frame["sources"], marker="o")
    axes.set(title="Specialists, in the order trained", xlabel="mean score with the best so far")
    if len(frame) <= 20:
        labels = frame["sources"].astype(str) + ". " + frame["source"].astype(str).map(short)
        axes.set_yticks(frame["sources"], labels)
    if options is not None:
        reach = (options["behind"] - options["low"], options["high"] - options["behind"])
        below[0].errorbar(options["behind"], options["option"], xerr=reach, fmt="o")
        below[0].axvline(0, color=MUTED, linewidth=1)
        below[0].set(title="On unseen tasks", xlabel="behind the routed specialists (95% interval)")
    for each in figure.axes:
        each.margins(y=0.15)
        each.invert_yaxis()
    return figure


def _chart(across: str, up: str, height: float = 3.8, title: str = "") -> tuple[Figure, Axes]:
    figure = new_figure(height=height)
    return figure, figure.add_subplot(xlabel=across, ylabel=up, title=title and f"Target: {short(title, 60)}")


def _band(axes: Axes, x: np.ndarray, mean: ArrayLike, low: ArrayLike, high: ArrayLike) -> None:
    (line,) = axes.plot(x, mean, marker="o" if len(x) <= 12 else "", markersize=4)
    if len(x) > 1:
        axes.fill_between(x, low, high, color=line.get_color(), alpha=0.15, linewidth=0)
    else:
        axes.vlines(x, low, high, color=line.get_color(), alpha=0.4)
    axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))


def _legend(figure: Figure, axes: Axes, labels: list[str]) -> None:
    """Under the axes, where a long task name hides no data."""
    columns = max(1, min(3, 70 // (max(map(len, labels)) + 5)))
    figure.legend(axes.lines, [short(label, 90) for label in labels], loc="outside lower left", ncols=columns)
    figure.set_figheight(figure.get_figheight() + 0.22 * len(labels) / columns)


def _label_tasks(axis: Axis, role: str, names: pd.Index, facets: Facets) -> None:
    """By name where names fit and are not made of facets, and else in bands of as many facets as fit."""
    values = facets.values.loc[names]
    values = values.loc[:, values.nunique() > 1]
    by_name = not facets.in_names or values.isna().all(axis=1).any()
    if values.columns.empty or (by_name and len(names) <= MOST_LABELS):
        spaced = range(0, len(names), -(-len(names) // MOST_LABELS))
        axis.set_ticks(spaced, [short(names[place]) for place in spaced], fontsize=7)
        axis.set_label_text(role)
        return
    texts = pd.DataFrame(
        {name: np.take(*levels(column)[::-1]) for name, column in values.iloc[:, :4].items()}
    )
    changes = (texts != texts.shift()).cummax(axis=1)
    depth = max(1, (changes.sum() <= MOST_LABELS).sum())
    starts = np.flatnonzero(changes.iloc[:, depth - 1])
    middles = (starts + np.r_[starts[1:], len(names)] - 1) / 2
    _, spaced_out = np.unique((middles * MOST_LABELS // len(names)), return_index=True)
    labels = [short(", ".join(texts.iloc[start, :depth])) for start in starts[spaced_out]]
    axis.set_ticks(middles[spaced_out], labels, fontsize=7)
    axis.set_label_text(f"{role}, by {', '.join(texts.columns[:depth])}")
