"""Does a race beat the loop that a user would write, and do its intervals and chances hold?

Regret is the best policy's mean return less the pick's, over that of a random pick. Each figure has half the width of
its 95% interval. Races that share a history count as one sample.
"""

import argparse
import math
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from racing_families import DEVELOPED_ON, SET_ASIDE, TASKS, Played, load
from racing_replays import MOST, each_alike, episodes_of, halving, race, results_of, with_history

from sourcepick.core.statistics import mean_interval
from sourcepick.selection.racing.behaviour import action_distances
from sourcepick.selection.racing.planner import Planner
from sourcepick.selection.racing.standings import standings

BUDGETS = (10, 20, 30, 50)
EARLIER = 10
OFFLINE_BUDGETS = (10, 20, 50, 100)
SEED = 1_000_000
"""The defaults were developed on other seeds."""


def judged(family: Played, task: int, planner: Planner) -> dict[str, float]:
    true, found = family.returns[task].mean(1), standings(planner)
    pick, held = found.order[0], (found.low <= true) & (true <= found.high)
    held = np.where(np.isnan(found.low), np.nan, held)
    return {
        "regret": regrets(family)[task, pick],
        "held": np.nan if np.isnan(held).all() else np.nanmean(held),
        "pick held": held[pick],
        "chance": found.chance_best[pick],
        "best": (true[pick] == true.max()) / np.sum(true == true.max()),
    }


def regrets(family: Played) -> np.ndarray:
    means = family.returns.mean(2)
    lost = means.max(1, keepdims=True) - means
    return lost / lost.mean()


def loops(family: Played, count: int) -> list[dict]:
    rng, lost, rows = np.random.default_rng(SEED), regrets(family), []
    for sample in range(10 * count):
        returns = episodes_of(family, sample % TASKS, rng)
        rows += [
            {
                "method": loop.__name__,
                "budget": it,
                "sample": sample,
                "regret": lost[sample % TASKS, loop(returns, it, rng)],
            }
            for loop in (each_alike, halving)
            for it in BUDGETS
        ]
    return rows


def alone(family: Played, count: int) -> list[dict]:
    rows = []
    for sample in range(count):
        task, planner = sample % TASKS, Planner(family.returns.shape[1], SEED + sample)
        returns = episodes_of(family, task, np.random.default_rng(SEED + sample))
        found = race(
            planner, returns, BUDGETS, partial(judged, family, task), action_distances(family.actions[task])
        )
        rows += [
            {"method": "alone", "budget": it, "sample": sample, **row}
            for it, row in zip(BUDGETS, found, strict=True)
        ]
    return rows


def in_a_row(family: Played, count: int, misleading: bool = False) -> list[dict]:
    """Tasks met in a row, 10 episodes each, and judged after the first ten.

    A misleading history is ten races in which returns are negated, so that its best policies are the worst.
    """
    rows, method = [], "misled" if misleading else "history"
    for sample in range(math.ceil(count / (TASKS - EARLIER))):
        rng, races = np.random.default_rng(SEED + sample), []
        order = rng.permutation(TASKS)
        for place, task in enumerate(order):
            planner = with_history(family, races, np.r_[order[: len(races)], task], int(rng.integers(SEED)))
            returns, apart = episodes_of(family, task, rng), action_distances(family.actions[task])
            if place < EARLIER:
                race(planner, -returns if misleading else returns, [10], id, apart)
            else:
                budget = 30 if misleading else 10
                [row] = race(planner, returns, [budget], partial(judged, family, task), apart)
                rows.append(
                    {"method": method, "budget": budget, "sample": sample, "earlier": len(races), **row}
                )
            if place < EARLIER or not misleading:
                races.append(results_of(planner))
    return rows


def offline(path: Path, count: int) -> list[dict]:
    """The data of Konyushkova et al. (2021): 50 of its policies at a time, with their offline estimates."""
    stored, rows = dict(np.load(path)), []
    for sample in range(count):
        rng = np.random.default_rng(SEED + sample)
        some = rng.choice(len(stored["returns"]), 50, replace=False)
        returns = stored["returns"][some].astype(float)
        lost = returns.mean(1).max() - returns.mean(1)
        planner = Planner(
            50, sample, action_distances(stored["actions"][some]), estimates=stored["fqe"][some]
        )
        picks = race(planner, rng.permuted(returns, axis=1)[:, :MOST], OFFLINE_BUDGETS, Planner.leader)
        rows += [
            {"budget": it, "regret": lost[pick]} for it, pick in zip(OFFLINE_BUDGETS, picks, strict=True)
        ]
    return rows


def summary(rows: pd.DataFrame) -> pd.Series:
    mean, low, _ = mean_interval(
        rows.groupby("sample")["regret"].mean() if "sample" in rows else rows["regret"]
    )
    return pd.Series({"mean": mean, "error": mean - low})


def shown(found: pd.DataFrame) -> pd.Series:
    return found["mean"].map("{:.3f}".format) + found["error"].map(" ± {:.3f}".format)


def compared(title: str, found: pd.DataFrame, rival: pd.DataFrame) -> None:
    """Both have a row for each family. The families are taken as given, so the interval is that of the races."""
    ratios = found["mean"] / rival["mean"]
    errors = np.hypot(found["error"] / found["mean"], rival["error"] / rival["mean"])
    behind = found["mean"] - rival["mean"] > np.hypot(found["error"], rival["error"])
    print(f"\n{title}: {(ratios <= 1).sum()} of {len(ratios)} at most 1, and above it beyond noise:")
    print("  ", ratios[behind].round(2).to_dict())
    for name, group in (("developed on", DEVELOPED_ON), ("set aside", SET_ASIDE)):
        if (some := ratios.index.isin(list(group))).any():
            ratio, error = np.exp(np.log(ratios[some]).mean()), np.linalg.norm(errors[some]) / some.sum()
            print(f"   geometric mean, {name}: {ratio:.2f} ± {ratio * error:.2f}")


def report(rows: pd.DataFrame) -> None:
    early = rows[rows["method"].eq("history") & (rows["earlier"] < EARLIER + 5)].assign(
        method="short history"
    )
    found = pd.concat([rows, early]).groupby(["method", "budget", "family"]).apply(summary)
    first, second = found.loc["each_alike"], found.loc["halving"]
    loop = first.where(first["mean"] < second["mean"], second)
    print(
        shown(pd.concat([pd.concat({"loop": loop}), found.drop(["each_alike", "halving"])]))
        .unstack([0, 1])
        .to_string()
    )
    for budget in BUDGETS:
        compared(f"Over the better loop, at {budget} episodes", found.loc["alone", budget], loop.loc[budget])
    compared("With a history and 10 episodes, over the loop with 30", found.loc["history", 10], loop.loc[30])
    compared("The same with only 10 to 14 earlier tasks", found.loc["short history", 10], loop.loc[30])
    compared(
        "A misleading history over none, at 30 episodes", found.loc["misled", 30], found.loc["alone", 30]
    )

    print("\nHow often the 80% intervals hold, and the pick's chance of being best beside how often it is:")
    raced = rows.dropna(subset="chance").groupby(["method", "budget", "family"])
    rates = raced[["held", "pick held", "chance", "best"]].mean()
    print(rates.round(2).to_string())
    off = (rates[["held", "pick held"]] - 0.8).assign(chance=rates["chance"] - rates["best"])
    groups = np.where(off.index.get_level_values("family").isin(list(SET_ASIDE)), "set aside", "developed on")
    print(
        "\nThe share of those rows within 10 points:",
        (off.abs() <= 0.1).groupby(groups).mean().round(2),
        sep="\n",
    )
    print("\nTheir means:", rates.groupby(groups).mean().round(2), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--races", type=int, default=300, help="for each family and method")
    parser.add_argument("--cache", type=Path, help="a folder that keeps finished parts, for running again")
    parser.add_argument("--shared", type=Path, help="a folder with races/cartpole_swingup.npz")
    parser.add_argument("--families", nargs="+", default=[*DEVELOPED_ON, *SET_ASIDE])
    parser.add_argument("--quick", action="store_true", help="a few races, on two families")
    options = parser.parse_args()
    names = options.families
    if options.quick:
        options.races, names = 2, ["point mass", "lake"]
    with tempfile.TemporaryDirectory() as scratch:
        cache, parts = options.cache or Path(scratch), []

        def cached(name, work, *arguments):
            if not (path := cache / f"{name} {options.races}.csv").exists():
                pd.DataFrame(work(*arguments)).to_csv(path, index=False)
            return pd.read_csv(path)

        methods = {
            "loops": loops,
            "alone": alone,
            "history": in_a_row,
            "misled": partial(in_a_row, misleading=True),
        }
        for method, work in methods.items():
            for name in names:
                parts.append(
                    cached(f"{name} {method}", work, load(name, cache), options.races).assign(family=name)
                )
        report(pd.concat(parts))
        if options.shared:
            found = cached(
                "offline", offline, options.shared / "races" / "cartpole_swingup.npz", options.races
            )
            print(
                "\nActive offline policy selection, plain regret:",
                shown(found.groupby("budget").apply(summary)),
                sep="\n",
            )
        else:
            print("\nSkipped active offline policy selection, which needs --shared.")
