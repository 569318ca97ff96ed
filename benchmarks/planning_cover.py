"""Cover beside evenly spaced tasks and MBTL's rule, routing beside an oracle's, and the time of a round.

python benchmarks/planning_cover.py [--shared FOLDER] [--seeds N] [--quick]
"""

import argparse
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from control_families import DEVELOPED_ON, SET_ASIDE, SET_ASIDE_FROM_ROUTING
from scipy.spatial.distance import cdist
from scipy.special import comb
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel

import sourcepick as sp
from sourcepick.core.statistics import mean_interval
from sourcepick.selection.models.auto import Auto
from sourcepick.selection.models.ranker import measured_pairs
from sourcepick.selection.planning.cover import best_set
from sourcepick.selection.planning.routing import route
from sourcepick.selection.planning.task_space import TaskSpace

TASKS, UNSEEN, COUNTS = 40, 60, (4, 8)


def ours(tasks, matrix, count, seed):
    cover, chosen = sp.Cover(tasks, seed, count=count), []
    for _ in range(count):
        chosen.append(int(source := cover.ask()))
        cover.tell(source, pd.Series(matrix[chosen[-1]], tasks["task"]))
    return chosen


def evenly_spaced(tasks, matrix, count, seed):
    """The k-medoids: the set with the least mean distance from a task to its nearest source."""
    distance = cdist(*[TaskSpace(tasks).points()] * 2)
    return best_set(distance.max() - distance, count)


def mbtl(tasks, matrix, count, seed):
    """Cho et al. (2024): the largest optimistic gain, if a policy's score falls linearly from that on its own task.

    It gets our coding of the attributes, and the range of the scores in advance. The slope is fitted.
    """
    points, scores = TaskSpace(tasks).points(), (matrix - matrix.min()) / np.ptp(matrix)
    distance, own, chosen = cdist(points, points), np.diag(scores), evenly_spaced(tasks, matrix, 1, seed)
    for step in range(1, count):
        kernel = ConstantKernel(1, (1e-3, 1e3)) * RBF(1, (1e-2, 1e2))
        process = GaussianProcessRegressor(kernel, alpha=0.01).fit(points[chosen], own[chosen])
        mean, deviation = process.predict(points, return_std=True)
        gaps = np.abs(own[chosen, None] - scores[chosen])
        fall = max(np.polyfit(distance[chosen].ravel(), gaps.ravel(), 1)[0], 0)
        hoped = (mean + np.sqrt(np.log(step + 1)) * deviation)[:, None] - fall * distance
        gains = np.maximum(hoped - scores[chosen].max(0), 0).mean(1)
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
    return chosen


def random_choice(matrix, count):
    """The exact expectation: the chance that a task's nth worst source is the best of those drawn."""
    chance = comb(np.arange(len(matrix)), count - 1) / comb(len(matrix), count)
    return (chance @ np.sort(matrix, axis=0)).mean()


def routed(tasks, matrix, chosen, seed):
    """The mean score on the unseen tasks when their attributes alone choose among the ``chosen`` sources."""
    names = tasks["task"].to_numpy()
    rows = [(names[s], names[t], matrix[s, t]) for s in chosen for t in range(TASKS)]
    table = sp.TransferTable(tasks[:TASKS], pd.DataFrame(rows, columns=["source", "target", "benefit"]))
    routes = route(table, tasks[TASKS:], seed)
    return matrix[routes.to_numpy().astype(int), routes.index.astype(int)].mean()


def trial(draw, count, seed, informed=None):
    """Mean scores on the unseen tasks, each with the best of a method's sources."""
    tasks, matrix = draw(TASKS, UNSEEN, seed)
    names = tasks["task"].to_numpy()
    tasks, unseen = tasks.assign(task=[f"{n:03}" for n in range(len(tasks))]), matrix[:, TASKS:]
    methods = {"Cover": ours, "evenly spaced": evenly_spaced, "MBTL": mbtl}
    chosen = {name: rule(tasks[:TASKS], matrix[:, :TASKS], count, seed) for name, rule in methods.items()}
    chosen["oracle"] = best_set(unseen - unseen.min(0), count)
    found = {name: unseen[sources].max(0).mean() for name, sources in chosen.items()}
    found |= {"random": random_choice(unseen, count), "single": unseen[chosen["Cover"]].mean(1).max()}
    if informed is not None:
        picks = informed.loc[names[chosen["Cover"]], names[TASKS:]].to_numpy().argmax(0)
        found["informed"] = unseen[chosen["Cover"]][picks, np.arange(UNSEEN)].mean()
    return found | {"routed": routed(tasks, matrix, chosen["Cover"], seed)}


def replay(name, draw, informed=None, *, seeds):
    """Each seed draws the tasks and trains the policies anew. Returns the share of the gap closed [seeds, methods]."""
    closed, behind = [], 0
    for count in COUNTS:
        found = pd.DataFrame([trial(draw, count, seed, informed) for seed in range(3000, 3000 + seeds)])
        closed.append(found.sub(found["random"], axis=0) / (found["oracle"] - found["random"]).mean())
        behind += found.rsub(found["Cover"], axis=0)
    closed = sum(closed) / len(COUNTS)
    lost = behind.filter(["routed", "informed"]) / behind["single"].mean()
    show(
        name,
        closed,
        *("{} loses {:.2f} [{:.2f}, {:.2f}]".format(way, *mean_interval(lost[way])) for way in lost),
    )
    return closed


def show(name, closed, *more):
    leads = (
        "{} {:5.2f} [{:.2f}, {:.2f}]".format(f"over {peer}", *mean_interval(closed["Cover"] - closed[peer]))
        for peer in ("evenly spaced", "MBTL")
    )
    print(f"{name:22} closes {closed['Cover'].mean():.2f}", *leads, *more, sep="   ", flush=True)


def sample_of(table):
    """Draws from a finished table. A missing score of a policy on its own task is that on the nearest other."""
    names = table.tasks["task"]
    matrix = table.matrix().reindex(index=names, columns=names).to_numpy(copy=True)
    points = TaskSpace(table.tasks.assign(task=[f"{n:04}" for n in range(len(names))])).points()
    own, nearest = np.isnan(np.diag(matrix)), (cdist(points, points) + 1e9 * np.eye(len(names))).argmin(1)
    matrix[own, own] = matrix[own, nearest[own]]

    def draw(count, unseen, seed):
        kept = np.random.default_rng(seed).permutation(len(names))[: count + unseen]
        return table.tasks.iloc[kept], matrix[np.ix_(kept[:count], kept)]

    return draw


def from_other_cells(table):
    """[sources, targets]: each cell as predicted from four fifths of the whole table, which leave it out.

    An oracle also gains from each cell's own noise. A router with this much to learn from shows how much that may be.
    """
    (pairs, benefit), rng = measured_pairs(table), np.random.default_rng(0)
    folds, predicted = rng.integers(5, size=len(pairs)), np.empty(len(pairs))
    for held in folds == np.arange(5)[:, None]:
        model = Auto()
        model.fit_pairs(pairs.take(np.flatnonzero(~held)), benefit[~held], rng)
        predicted[held] = model.predict_pairs(pairs.take(np.flatnonzero(held)))
    return pairs.names().assign(benefit=predicted).pivot(index="source", columns="target", values="benefit")


def shipped_pacman():
    with tempfile.TemporaryDirectory() as folder:
        sp.init_study("pacman-table", folder)
        return sp.read_table(folder)


def tables(shared):
    found = {"Pac-Man": shipped_pacman()}
    if cartpole := next(shared.glob("**/rl-cartpole"), None) if shared else None:
        return found | {"rl-cartpole": sp.read_table(cartpole)}
    print("Skipped rl-cartpole: give the folder that holds it as --shared.")
    return found


def timing(count):
    rng = np.random.default_rng(0)
    points, seconds = rng.random((count, 6)), []
    cover = sp.Cover(pd.DataFrame(points).assign(task=range(count)), count=10)
    for _ in range(10):
        start, source = time.process_time(), cover.ask()
        cover.tell(source, pd.Series(rng.normal(-np.abs(points - points[source])[:, :2].sum(1), 0.2)))
        seconds.append(time.process_time() - start)
    print(f"{count:,} tasks: at most {max(seconds):.2f} CPU s a round")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, help="a folder that holds the table rl-cartpole")
    parser.add_argument("--seeds", type=int, default=30)
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)  # MBTL fits its kernel to as little as one point
    for count in (192, 2000):
        timing(count)
    run = partial(replay, seeds=4 if options.quick else options.seeds)
    print("The share of the gap from random sources to the oracle's that Cover closes, and its leads:")
    developed = [run(name, family.study) for name, family in DEVELOPED_ON.items()]
    for name, table in tables(options.shared).items():
        developed.append(run(name, sample_of(table), from_other_cells(table) if name == "Pac-Man" else None))
    show("mean, developed on", sum(developed) / len(developed))
    set_aside = [run(name, family.study) for name, family in SET_ASIDE.items()]
    show("mean, set aside", sum(set_aside) / len(set_aside))
    print("Set aside from routing too:")
    for name, family in SET_ASIDE_FROM_ROUTING.items():
        run(name, family.study)


if __name__ == "__main__":
    main()
