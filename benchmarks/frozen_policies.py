"""Steps per CPU second of frozen deep policies, over those of the environment alone and of `evaluate_policy`.

"pick" plays a saved model one episode at a time. "measure" is a whole zero-shot run of a learner's policy, and
"measure, file" one of a saved model: setting up, making its environments and playing 10 episodes.
The environment alone replays the policy's actions.
"""

import argparse
import logging
import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import gymnasium
import numpy as np

import sourcepick as sp
from sourcepick.core.episodes import mean_score, play_episodes, steps
from sourcepick.core.statistics import mean_interval
from sourcepick.learners.load import load_learner
from sourcepick.policies.fit import fitted

EPISODES = 10
CASES = [
    ("Pendulum-v1", "ppo", True),
    ("Pendulum-v1", "sac", False),
    ("HalfCheetah-v5", "ppo", True),
    ("HalfCheetah-v5", "sac", False),
]
"""The environment, the algorithm with its default network, and whether it is normalised."""


def cases() -> list[tuple[str, str, bool]]:
    """Those that can run here. Libraries are made quiet, and kept to one thread."""
    if not find_spec("stable_baselines3"):
        print("Skipped: this needs the extra sb3.")
        return []
    os.environ["OMP_NUM_THREADS"] = "1"  # before torch is loaded
    logging.disable(logging.WARNING)
    if not find_spec("mujoco"):
        return CASES[:2]
    import_module("mujoco").set_mju_user_warning(lambda _: None)  # or it leaves a log file here
    return CASES


def vectorised(path: Path, name: str, algorithm: str, count: int) -> tuple:
    """The saved model and ``count`` environments for it, as `evaluate_policy` takes them."""
    import stable_baselines3 as sb3
    from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

    vector = DummyVecEnv([partial(gymnasium.make, name, disable_env_checker=True)] * count)
    if (statistics := path.with_suffix(".vecnormalize.pkl")).exists():
        vector = VecNormalize.load(statistics, vector)
    return getattr(sb3, algorithm.upper()).load(path, device="cpu"), vector


def contenders(name: str, algorithm: str, normalize: bool, folder: Path) -> dict[str, Callable[[], int]]:
    """Each plays, and returns its number of steps."""
    from stable_baselines3.common.evaluation import evaluate_policy

    make_env = partial(gymnasium.make, name, disable_env_checker=True)
    learner, env = load_learner(algorithm, {"normalize": normalize}), make_env()
    weights = learner.start(make_env, 0).weights()
    learner.export(weights, path := folder / f"{name}-{algorithm}.zip")
    policy = fitted(loaded := sp.load_policy(path), env)
    actions = [step.action for step in steps(policy, [env], [0])]
    model, vector = vectorised(path, name, algorithm, EPISODES)

    def alone() -> int:
        for _ in range(3):
            env.reset(seed=0)
            for action in actions:
                env.step(action)
        return 3 * len(actions)

    def from_file() -> int:
        envs = [make_env()]
        playing = fitted(loaded, envs[0])
        envs += [make_env() for _ in range(1, min(EPISODES, playing.side_by_side))]
        return mean_score(playing, envs, EPISODES, 0).steps

    return {
        "alone": alone,
        "pick": lambda: int(play_episodes(policy, [env], range(3)).steps.sum()),
        "measure": lambda: learner.start(make_env, 0, weights).evaluate(EPISODES, 0).steps,
        "measure, file": from_file,
        "evaluate_policy": lambda: sum(
            evaluate_policy(model, vector, EPISODES, return_episode_rewards=True, warn=False)[1]
        ),
    }


def rate(play: Callable[[], int]) -> float:
    started = time.process_time()
    return play() / (time.process_time() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="Pendulum alone")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    count = 2 if arguments.quick else arguments.rounds
    for name, algorithm, normalize in cases()[: 2 if arguments.quick else None]:
        with tempfile.TemporaryDirectory() as folder:
            plays = contenders(name, algorithm, normalize, Path(folder))
        rounds = [{who: rate(play) for who, play in plays.items()} for _ in range(count)]
        rates = {who: np.array([each[who] for each in rounds]) for who in plays}
        print(f"{name}, {algorithm}: the environment alone takes {rates['alone'].mean():,.0f} steps a second")
        for who in ("pick", "measure", "measure, file"):
            share = "{:.0%} [{:.0%}, {:.0%}]".format(*mean_interval(rates[who] / rates["alone"]))
            times = "{:.2f} [{:.2f}, {:.2f}]".format(*mean_interval(rates[who] / rates["evaluate_policy"]))
            print(f"  {who}: {share} of that, {times} times evaluate_policy", flush=True)


if __name__ == "__main__":
    main()
