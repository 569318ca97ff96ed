"""A Stable-Baselines3 replay buffer: the object, or the file of ``save_replay_buffer``, which is never unpickled."""

from pathlib import Path
from typing import Any

import numpy as np

from sourcepick.core.errors import InputError
from sourcepick.core.transitions import Transitions, by_environment
from sourcepick.files.logs.observations import flat_rows
from sourcepick.files.pickles import read_pickle


def is_replay_buffer(given: object) -> bool:
    return all(
        hasattr(given, name) for name in ("observations", "actions", "rewards", "dones", "pos", "full")
    )


def read_replay_buffer(path: Path) -> Transitions:
    if not is_replay_buffer(buffer := read_pickle(path.read_bytes())):
        raise InputError(
            f"{path} is no Stable-Baselines3 replay buffer, and other pickles are not read, since they can run "
            "code. Save the log with numpy.savez, or as Parquet or CSV."
        )
    return from_replay_buffer(buffer, str(path))


def from_replay_buffer(buffer: Any, name: str) -> Transitions:
    """Its arrays are rings [capacity, environments, ...], filled up to ``pos``."""
    capacity = len(buffer.rewards)
    filled = (buffer.pos + np.arange(capacity)) % capacity if buffer.full else np.arange(buffer.pos)
    frugal = getattr(buffer, "next_observations", None) is None  # each observation is stored only once
    filled = filled[1:] if frugal and buffer.full else filled
    if not len(filled):
        raise InputError(f"{name} is empty. Give at least one step.")

    def rows(ring: Any, places: np.ndarray = filled) -> Any:
        if isinstance(ring, dict):
            return {part: rows(values, places) for part, values in ring.items()}
        return by_environment(ring[places])

    next_obs = (
        rows(buffer.observations, (filled + 1) % capacity) if frugal else rows(buffer.next_observations)
    )
    done, truncated, action, space = (
        rows(buffer.dones) > 0,
        rows(buffer.timeouts) > 0,
        rows(buffer.actions),
        buffer.action_space,
    )
    bounds = (space.low.ravel(), space.high.ravel()) if hasattr(space, "low") else None
    if bounds:  # it holds continuous actions scaled to [-1, 1]
        action = bounds[0] + (action + 1) / 2 * (bounds[1] - bounds[0])
    return Transitions(
        flat_rows(rows(buffer.observations)),
        action,
        rows(buffer.rewards),
        flat_rows(next_obs),
        done & ~truncated,
        truncated,
        actions=int(space.n) if hasattr(space, "n") and not np.ndim(space.n) else None,
        bounds=bounds,
        name=name,
    )
