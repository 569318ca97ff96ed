"""Whole calls of `pick` and `measure` on a folder of ten Stable-Baselines3 files, in CPU seconds.

Each is set beside the time that the environment alone takes for its steps. `pick` reads the files and chooses its
episodes, in a process that has raced before; beside it, each model is loaded and given as many episodes, evenly, by
`evaluate_policy`. `measure` fills a zero-shot table, and includes starting its worker and checking the tasks.
"""

import argparse
import os
import tempfile
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path

import gymnasium
from frozen_policies import EPISODES, cases, contenders, rate, vectorised

import sourcepick as sp
from sourcepick.learners.load import load_learner

POLICIES = 10
TABLES = {"Pendulum-v1": ("g", 10, 3), "HalfCheetah-v5": ("ctrl_cost_weight", 4, 1)}
"""The parameter that varies, how many tasks there are, and how many repeats."""


def timed(call: Callable[[], int]) -> tuple[float, int]:
    """CPU seconds, with those of child processes, and the steps played."""
    started = sum(os.times()[:4])
    steps = call()
    return sum(os.times()[:4]) - started, steps


def pick(folder: Path, name: str, episodes: int) -> int:
    return len(sp.pick(folder, name, episodes).trials) * gymnasium.spec(name).max_episode_steps


def evaluate_each(folder: Path, name: str, algorithm: str, episodes: int) -> int:
    from stable_baselines3.common.evaluation import evaluate_policy

    each = max(1, round(episodes / POLICIES))
    for path in folder.glob("*.zip"):
        evaluate_policy(*vectorised(path, name, algorithm, each), each, warn=False)
    return each * POLICIES * gymnasium.spec(name).max_episode_steps


def measure(folder: Path, name: str, tasks: int, repeats: int, learner: dict | None) -> int:
    """A learner takes up the policies that are named as tasks, and also evaluates one from scratch."""
    parameter = TABLES[name][0]
    study = sp.Study.create(
        name,
        [{"task": f"p{number}", parameter: 1.0 + number} for number in range(tasks)],
        learner,
        policies={path.stem: path for path in sorted(folder.glob("*.zip"))[: tasks if learner else POLICIES]},
        self_transfer=True,
        target_steps=0,
        eval_episodes=EPISODES,
        repeats=repeats,
    )
    return sp.measure(study, workers=1).steps


def compare(name: str, algorithm: str, normalize: bool, folder: Path, quick: bool) -> None:
    alone = contenders(name, algorithm, normalize, folder)["alone"]
    learner, folder = load_learner(algorithm, {"normalize": normalize}), folder / "policies"
    for seed in range(POLICIES):
        learner.export(learner.start(partial(gymnasium.make, name), seed).weights(), folder / f"p{seed}.zip")

    def report(label: str, call: Callable[[], int]) -> int:
        before, (seconds, steps), after = rate(alone), timed(call), rate(alone)
        share = 2 * steps / seconds / (before + after)
        print(
            f"  {label}: {steps:,} steps in {seconds:.2f} s, {share:.0%} of the environment's speed",
            flush=True,
        )
        return steps

    print(f"{name}, {algorithm}")
    pick(folder, name, 1)
    for episodes in (30,) if quick else (30, 300):
        steps = report(f"pick, up to {episodes} episodes", partial(pick, folder, name, episodes))
        played = steps // gymnasium.spec(name).max_episode_steps
        report("  load and evaluate_policy", partial(evaluate_each, folder, name, algorithm, played))
    size = (2, 1) if quick else TABLES[name][1:]
    report("measure, saved models", partial(measure, folder, name, *size, None))
    if not quick:
        settings = {"name": algorithm, "normalize": normalize}
        report("measure, a learner's policies", partial(measure, folder, name, *size, settings))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one small case")
    parser.add_argument("--only", default="", help="such as 'Pendulum-v1 sac'")
    arguments = parser.parse_args()
    for name, algorithm, normalize in cases()[: 1 if arguments.quick else None]:
        if arguments.only in f"{name} {algorithm}":
            with tempfile.TemporaryDirectory() as folder, chdir(folder):  # MuJoCo leaves a log
                compare(name, algorithm, normalize, Path(folder), arguments.quick)


if __name__ == "__main__":
    main()
