"""What a race is replayed on: every policy's return on every task and seed."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

TASKS, OBSERVATIONS = 30, 128


class Played(NamedTuple):
    returns: np.ndarray
    """[tasks, policies, seeds]"""
    actions: np.ndarray
    """[tasks, policies, observations], on observations from three episodes of the task."""
    attributes: np.ndarray
    """[tasks, attributes]"""


def replayable(tasks: np.ndarray, play: Callable, act: Callable, rng: np.random.Generator) -> Played:
    """``play(task)`` gives returns [policies, seeds] and observations [steps, policies, ...] on the first seed.

    Observations that are NaN lie after the end of their episode.
    """
    returns, actions = [], []
    for task in tasks:
        found, seen = play(task)
        seen = np.concatenate([seen[:, policy] for policy in rng.choice(len(found), 3, replace=False)])
        seen = seen[~np.isnan(seen).reshape(len(seen), -1).any(1)]
        returns.append(found)
        actions.append(act(seen[rng.choice(len(seen), OBSERVATIONS)]))
    return Played(np.array(returns), np.array(actions), tasks)


def log_uniform(rng: np.random.Generator, low: list, high: list, count: int) -> np.ndarray:
    """[count, len(low)]"""
    return np.exp(rng.uniform(np.log(low), np.log(high), (count, len(low))))


def best_of(play: Callable, searches: list[tuple[np.ndarray, np.ndarray]], seeds: int) -> np.ndarray:
    """For each (task, policies), the policy with the best mean of ``play(task, policies, seeds)``."""
    return np.array([tried[play(task, tried, seeds)[0].mean(1).argmax()] for task, tried in searches])
