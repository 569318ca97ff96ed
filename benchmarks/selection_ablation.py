"""What each tuned constant is worth: ``auto`` with one switched off, against ``auto`` on the same cases.

python benchmarks/selection_ablation.py [--shared FOLDER] [--pacman FOLDER] [--quick]
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from control_families import DEVELOPED_ON
from scipy.stats.qmc import Halton
from selection_tables import arguments, pacman_table, public_tables
from selection_worlds import Case, case, cut, gap

import sourcepick as sp
from sourcepick.core.statistics import mean_interval
from sourcepick.selection.models.auto import Auto
from sourcepick.selection.settings import SETTINGS
from sourcepick.selection.validation.metrics import interval_score


class Trial(NamedTuple):
    off: float
    """The value that switches the setting off."""
    figure: str
    """The figure that then suffers."""
    make: Callable[[int], Case]
    """From a seed, a case of the kind that the setting is for."""
    enough: int
    """So many cases show it reliably."""


def wild_attribute(seed):
    made = case("smooth", 10, seed, new=20)
    made.table.tasks.loc[seed % 10, "a"] = -9999
    return made


def wild_benefits(count, seed):
    """One source has so many wild benefits."""
    made = case("smooth", 10, seed, new=20)
    rows = made.table.transfers
    rows.loc[rows.index[rows["source"] == f"t{seed % 10}"][:count], "benefit"] = 9999
    return made


def far_off(seed):
    """New tasks that lie beyond the measured ones."""
    whole = case("cliff", 60, seed, new=1).table
    by_a = whole.tasks.sort_values("a")["task"]
    return cut(sp.TransferTable(whole.tasks[["task", "a", "b"]], whole.transfers), by_a[-20:], by_a[:16])


def plain(kind, size, noisy=False):
    return partial(case, kind, size, new=20, noisy=noisy)


def few(x, benefit, homes, known):
    """The first ``known`` of the tasks at ``x`` are measured, and those numbered ``homes`` are the sources."""
    tasks = pd.DataFrame(x).add_prefix("x").assign(task=[f"t{n}" for n in range(len(x))])
    matrix = pd.DataFrame(benefit, tasks["task"][homes].rename("source"), tasks["task"].rename("target"))
    return cut(sp.TransferTable(tasks, matrix.stack().reset_index(name="benefit")), tasks["task"][known:])


def heated(seed):
    tasks, returns = DEVELOPED_ON["heating"].study(24, 40, seed)
    return few(tasks.drop(columns="task").to_numpy(), returns[:5], list(range(5)), 24)


def ratios(seed):
    """Only the ratio of two sizes matters, each between 1 and 8."""
    x = 8 ** Halton(2, seed=seed).random(100)
    return few(x, -(gap(np.log(x[:, 0] / x[:, 1]))[:8] ** 2), list(range(8)), 24)


def unbeaten(seed):
    """Two sources are perfect on all the measured tasks, and only the nearer is beyond them. A third trained badly."""
    x = np.r_[
        np.linspace(-1, 1, 21), np.resize([-1, 1], 20) * np.random.default_rng(seed).uniform(1.1, 1.5, 20)
    ]
    return few(x, -1.0 * np.array([x > 1, x < -1, np.maximum(2 - abs(x), 1)]), [4, 16, 10], 21)


def corner(seed):
    """A source works only at the far end, where its own task is the only one measured, and the new ones lie."""
    rng = np.random.default_rng(seed)
    x = np.r_[rng.random(14), 1.3, rng.uniform(1.3, 1.5, 20)]
    return few(x, 1.0 * np.array([x <= 1.3, x < 0.5, x > 1.1]), [0, 1, 14], 15)


def close_rivals(seed):
    """A poor source swings widely, and the best two differ by less than their noise."""
    rng = np.random.default_rng(seed)
    x, noise = rng.random(100), rng.normal(0, 0.4, (3, 100)) * (np.arange(100) < 40)
    return few(x, np.array([4 * np.sin(20 * x) - 6, 0 * x, 0 * x + 0.3]) + noise, [0, 1, 2], 40)


TRIALS = {
    "wild_attribute": Trial(np.inf, "loss", wild_attribute, 2),
    "reach": Trial(1e9, "loss", wild_attribute, 6),
    "skew": Trial(np.inf, "loss", plain("skewed", 16), 4),
    "wild_benefit": Trial(np.inf, "loss", partial(wild_benefits, 1), 6),
    "tail": Trial(1e9, "loss", partial(wild_benefits, 2), 4),
    "stakes": Trial(0, "score", plain("stakes", 24, noisy=True), 6),
    "rank_share": Trial(0, "loss", plain("cliff", 16), 10),
    "ridge": Trial(1e-6, "loss", plain("quality", 5), 10),
    "nearness": Trial(0, "loss", plain("near", 4), 12),
    "prior_width": Trial(0.01, "loss", plain("tastes", 20), 4),
    "target_prior_width": Trial(10, "chance", plain("levels", 8, noisy=True), 12),
    "few_sources": Trial(0, "loss", heated, 5),
    "routing_skew": Trial(1, "loss", ratios, 4),
    "doubt": Trial(0, "loss", unbeaten, 1),
    "best_at_home": Trial(False, "loss", corner, 1),
    "noise_range": Trial(1, "loss", close_rivals, 4),
    "unproven_share": Trial(1, "chance", plain("noise", 4, noisy=True), 12),
    "level_doubt": Trial(0, "chance", plain("levels", 4, noisy=True), 12),
    "remote": Trial(np.inf, "score", far_off, 4),
    "drift": Trial(0, "score", far_off, 2),
    "error_prior": Trial(1e9, "score", plain("stakes", 30, noisy=True), 3),
}


def judged(made, settings):
    """Loss over a random pick's, interval score over the benefits' spread, and Brier's score of the chances."""
    ranking = sp.Selector(Auto(settings)).fit(made.table).rank(made.new)
    true = made.truth.stack().reindex(pd.MultiIndex.from_frame(ranking[["source", "target"]]))
    ranking = ranking.assign(true=true.to_numpy()).dropna(subset="true")
    best, picked, mean = ranking.groupby("target")["true"].agg(["max", "first", "mean"]).sum()
    return {
        "loss": (best - picked) / (best - mean or 1),
        "score": interval_score(ranking["true"], ranking["low"], ranking["high"]).mean() / true.std(),
        "chance": np.mean((ranking.get("chance_negative", 0) - (ranking["true"] < 0)) ** 2),
    }


def cost(name, cases, figure, usual=None):
    """[cases]: how much worse the figure is without the setting."""
    off = replace(SETTINGS, **{name: TRIALS[name].off})
    usual = usual or [judged(made, SETTINGS) for made in cases]
    return [judged(made, off)[figure] - before[figure] for made, before in zip(cases, usual, strict=True)]


def cuts(table, count, rng):
    """Cases with at most 16 known tasks and 40 new ones."""
    for names in (rng.permutation(table.tasks["task"]) for _ in range(count)):
        known = min(16, 2 * len(names) // 3)
        yield cut(table, names[known : known + 40], names[:known])


if __name__ == "__main__":
    options, rng = arguments(__doc__).parse_args(), np.random.default_rng(0)
    tables = public_tables(options.shared) | pacman_table(options.pacman)
    dense = [table for table in tables.values() if not table.sparse]
    real = [made for table in dense for made in cuts(table, 1 if options.quick else 6, rng)]
    usual = [judged(made, SETTINGS) for made in real]
    for name, (_, figure, make, _) in TRIALS.items():
        costs = cost(name, [make(seed) for seed in range(6 if options.quick else 24)], figure)
        line = "{:20} {:6} {:+.3f} [{:+.3f}, {:+.3f}]".format(name, figure, *mean_interval(costs))
        if real:
            costs = cost(name, real, "loss" if figure == "loss" else "score", usual)
            line += "   measured tables {:+.3f} [{:+.3f}, {:+.3f}]".format(*mean_interval(costs))
        print(line, flush=True)
