"""How well does a history of 20 races, of 10 episodes each, answer for a new task with no episodes at all?

Regret is over that of a random pick, on the ten other tasks. Intervals are at 95%, over the histories.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from racing_families import DEVELOPED_ON, SET_ASIDE, TASKS, Played, load

import sourcepick as sp
from sourcepick.core.statistics import mean_interval

RACES, EPISODES = 20, 10
SEED = 100
"""The policies' attributes were developed on other seeds."""


def judged(family: Played, seed: int, history: Path) -> dict[str, float]:
    earlier, new = np.split(np.random.default_rng(seed).permutation(TASKS), [RACES])
    tasks = pd.DataFrame(family.attributes).add_prefix("x")
    actions = dict(enumerate(np.concatenate(family.actions[earlier[:3], :, :48], axis=1)))

    def race(task: int, episodes: int) -> sp.Race:
        attributes = tasks.iloc[task].to_dict()
        return sp.Race(
            list(actions), episodes, seed=seed, attributes=attributes, history=history, actions=actions
        )

    for task in earlier:
        under_way = race(task, EPISODES)
        while trial := under_way.ask():
            returns = family.returns[task, trial.source]
            under_way.tell(trial, returns[trial.seed % len(returns)])

    table = sp.read_table(history)
    bare = sp.TransferTable(table.tasks.drop(columns=table.source_attributes), table.transfers)
    means = family.returns[new].mean(2)
    lost = means.max(1, keepdims=True) - means

    def regret(picks: list) -> float:
        return lost[np.arange(len(new)), np.array(picks, int)].mean() / lost.mean()

    found = {"pick": regret([race(task, 0).choice().source for task in new])}
    for name, given in {"recommend": table, "without behaviour": bare}.items():
        advice = sp.recommend(given, tasks.iloc[new])
        found[name] = regret([each.ranking["source"].iloc[0] for each in advice])
        found[f"{name}: named"] = np.mean([each.source is not None for each in advice])
    return found | {"gain from behaviour": found["without behaviour"] - found["recommend"]}


def shown(values: pd.Series) -> str:
    mean, low, high = mean_interval(values)
    return f"{mean:.2f} ({low:.2f} to {high:.2f})"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--histories", type=int, default=4, help="for each family")
    parser.add_argument("--families", nargs="+", default=[*DEVELOPED_ON, *SET_ASIDE])
    parser.add_argument("--cache", type=Path, help="a folder that keeps the families' returns")
    parser.add_argument("--quick", action="store_true", help="two histories of one family")
    options, rows = parser.parse_args(), []
    if options.quick:
        options.histories, options.families = 2, ["point mass"]
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.families:
            family = load(name, options.cache or Path(scratch))
            for seed in range(SEED, SEED + options.histories):
                rows.append({"family": name, **judged(family, seed, Path(scratch, f"{name} {seed}"))})
    found = pd.DataFrame(rows).set_index("family")
    print(found.groupby("family", sort=False).mean().round(2).to_string())
    groups = np.where(found.index.isin(list(SET_ASIDE)), "set aside", "developed on")
    print(found.groupby(groups).agg(shown).T.to_string())
