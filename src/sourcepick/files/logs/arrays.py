"""Logs whose arrays have an axis for environments or episodes, or one more observation than steps."""

import math

import numpy as np

from sourcepick.core.errors import InputError
from sourcepick.core.transitions import by_environment
from sourcepick.files.logs.columns import Columns, is_text
from sourcepick.files.logs.options import check_size
from sourcepick.files.logs.roles import Roles


def one_row_a_step(columns: Columns, roles: Roles) -> Columns:
    """Arrays [steps, environments, ...] or [episodes, steps, ...] are laid end to end, with a column that tells
    them apart. Where there is one more observation than steps, it is the last step's next one.
    """
    shape, seen = columns[roles.reward[0]].shape, columns[roles.observation[0]]
    grid = shape[:2] if len(shape) > 1 and (shape[1] > 1 or seen.ndim > 2) else shape[:1]
    check_size(columns.log, math.prod(grid), len(roles.observation) * math.prod(seen.shape[len(grid) :]))
    longer = [axis for axis, size in enumerate(grid) if seen.shape[axis : axis + 1] == (size + 1,)]
    time_axis = longer[0] if longer else _time_axis(seen) if len(grid) == 2 else 0
    arrays = {name: columns[name] for name in roles.used()}
    if longer and not roles.next_observation:
        for name in (*roles.terminated, *roles.truncated, *roles.done):
            if len(grid) == 1 and columns.numbers(name)[:-1].any():
                raise InputError(
                    f"{columns.log} has several episodes but only one last observation. Add next_obs."
                )
        roles.next_observation = [f"{name} (one step on)" for name in roles.observation]
        for name, later in zip(roles.observation, roles.next_observation, strict=True):
            arrays[name], arrays[later] = (np.delete(arrays[name], end, time_axis) for end in (-1, 0))
    if uneven := [name for name, values in arrays.items() if values.shape[: len(grid)] != grid]:
        raise InputError(
            f"{columns.log}: {uneven[0]} has shape {arrays[uneven[0]].shape}, but {roles.reward[0]} has {shape}. "
            "Give each column one value for each step."
        )
    if not math.prod(grid):
        raise InputError(f"{columns.log} is empty. Give at least one step.")
    if len(grid) == 2:
        roles.episode = [*roles.episode, "(place in the arrays)"]
        arrays[roles.episode[-1]] = np.indices(grid)[1 - time_axis]
        arrays = {name: by_environment(values, time_axis) for name, values in arrays.items()}
    names = dict.fromkeys([*columns.names, *arrays])
    return Columns(
        columns.log, names, lambda name: arrays[name] if name in arrays else columns[name], columns.where
    )


def _time_axis(obs: np.ndarray) -> int:
    """Of the two leading axes, the one along which the observations change less; if they can't tell, the first."""
    if min(obs.shape[:2]) == 1:
        return int(obs.shape[0] == 1)
    if is_text(obs):
        return 0
    down, across = (np.nanmean(np.abs(np.diff(obs[:500, :500], axis=axis))) for axis in (0, 1))
    return int(across < 0.8 * down)
