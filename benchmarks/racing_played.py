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
    """``play(task)`` gives returns [policies, seeds] and observations [steps, policies, ...] on the first seed."""
    returns, actions = [], []
    for task in tasks:
        found, seen = play(task)
        seen = np.concatenate([seen[:, policy] for policy in rng.choice(len(found), 3, replace=False)])
        returns.append(found)
        actions.append(act(seen[rng.choice(len(seen), OBSERVATIONS)]))
    return Played(np.array(returns), np.array(actions), tasks)


def log_uniform(rng: np.random.Generator, low: list, high: list, count: int) -> np.ndarray:
    """[count, len(low)]"""
    return np.exp(rng.uniform(np.log(low), np.log(high), (count, len(low))))
