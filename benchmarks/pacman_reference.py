"""Does the game agree with the Java game's recorded features, scores and maze attributes?

python benchmarks/pacman_reference.py --shared FOLDER [--quick]
"""

import argparse
import csv
import json
from functools import partial
from pathlib import Path

import numpy as np

from sourcepick.families.pacman.family import PacMan
from sourcepick.families.pacman.maze import MOVES
from sourcepick.families.pacman.position import Ghost, Position, set_position
from sourcepick.learners.sarsa.learner import Sarsa

POLICY = {"weights": np.array([110, 75, 35, 60, 55, 900, 520, 1500.0])}


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def check_attributes(family):
    worst = 0.0
    for row in rows(family.folder / "maze-attributes.csv"):
        ours = family.attributes({"maze": f"mazes/{row.pop('maze')}.txt"})
        worst = max(worst, *(abs(ours[name] - float(value)) for name, value in row.items()))
    print(f"attributes: largest difference {worst:.4f} (the file has three decimals)")
    return worst <= 0.0005


def check_states(family):
    states = [json.loads(line) for line in (family.folder / "states.jsonl").read_text().splitlines()]
    agreeing, worst = 0, 0.0
    for state in states:
        env = family.make({"maze": f"mazes/{state['maze']}.txt", "ghosts": len(state["ghosts"])})
        ghosts = [
            Ghost(env.maze.exit if g["lair"] else g["node"], g["heading"], g["edible"], g["lair"])
            for g in state["ghosts"]
        ]
        pills, power_pills = (
            {node for node, flag in zip(getattr(env.maze, kind), state[kind], strict=True) if flag == "1"}
            for kind in ("pills", "power_pills")
        )
        ours = set_position(env, Position(state["pacman"], ghosts, pills, power_pills))
        theirs = [[*state["features"][move], 1] if move in state["features"] else [0] * 8 for move in MOVES]
        difference = np.abs(ours - theirs).max()
        agreeing += difference < 1e-6
        worst = max(worst, difference)
    print(f"features: {agreeing} of {len(states)} states agree; largest difference {worst:.1e}")
    return agreeing == len(states)


def check_scores(family, games):
    print(
        f"scores over {games} games:\n{'task':>22} {'ours':>12} {'Java':>12} {'z':>6} {'steps':>6} {'Java':>6}"
    )
    agreeing = True
    for row in rows(family.folder / "scores.csv"):
        task = {name: row[name] for name in ("ghost_type", "slowdown", "ghosts")}
        make = partial(family.make, {"maze": f"mazes/{row['maze']}.txt", **task})
        agent = Sarsa(features="given").start(make, 0, POLICY)
        scores, steps = np.array([agent.evaluate(1, seed) for seed in range(games)]).T
        error, theirs, their_error = (
            scores.std(ddof=1) / games**0.5,
            float(row["mean_score"]),
            float(row["standard_error"]),
        )
        z = (scores.mean() - theirs) / np.hypot(error, their_error)
        agreeing &= abs(z) < 3
        print(
            f"{' '.join([row['maze'], *task.values()]):>22} {scores.mean():6.0f} ± {error:3.0f} "
            f"{theirs:6.0f} ± {their_error:3.0f} {z:6.2f} {steps.mean():6.0f} {float(row['mean_steps']):6.0f}"
        )
    return agreeing


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, help="the folder that holds pacman/states.jsonl")
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    if options.shared is None:
        print("Skipped: the reference data are not part of the project. Name their folder with --shared.")
        return
    inner = options.shared / "pacman"
    family = PacMan(inner if inner.is_dir() else options.shared)
    checks = [
        check_attributes(family),
        check_states(family),
        check_scores(family, 400 if options.quick else 4000),
    ]
    if not all(checks):
        raise SystemExit("The game disagrees with the reference.")


if __name__ == "__main__":
    main()
