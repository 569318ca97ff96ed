"""Logged experience: one row for each step."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sourcepick.core.errors import InputError

FIELDS = ("obs", "action", "reward", "next_obs", "terminated", "truncated")
MAX_ACTIONS = 256


class Transitions:
    """``obs`` and ``next_obs`` are [n, d]; the others are [n]. Actions are whole numbers from 0.

    ``terminated`` marks a step after which there is no more reward. ``truncated`` marks a step at which the
    episode was only cut short, as by a time limit, so that ``next_obs`` still has a value.
    ``actions`` is the number of actions that the task has, if known. ``name`` is what messages call the log.
    ``columns`` names the dimensions, so that logs which order them differently still line up.
    """

    def __init__(
        self,
        obs: ArrayLike,
        action: ArrayLike,
        reward: ArrayLike,
        next_obs: ArrayLike,
        terminated: ArrayLike,
        truncated: ArrayLike,
        *,
        actions: int | None = None,
        name: str = "",
        columns: Sequence[str] = (),
    ) -> None:
        self.name, self.columns = name, tuple(columns)
        self.obs = self._numbers("obs", obs)
        self.next_obs = self._numbers("next_obs", next_obs)
        if self.obs.shape != self.next_obs.shape:
            raise self._error(
                f"obs has shape {self.obs.shape} but next_obs has shape {self.next_obs.shape}. "
                "Give both one row for each step, and the same columns."
            )
        self.action = self._actions(action)
        self.reward = self._column("reward", reward)
        self.terminated = self._flags("terminated", terminated)
        self.truncated = self._flags("truncated", truncated)
        self.actions = int(self.action.max()) + 1 if actions is None else actions
        self._require(self.action < self.actions, "action", self.action, f"The task has {actions} actions.")

    def __len__(self) -> int:
        return len(self.obs)

    def __repr__(self) -> str:
        return f"Transitions({len(self):,} rows, {self.obs.shape[1]} dimensions, {self.actions} actions)"

    def __getitem__(self, rows: slice | np.ndarray) -> Transitions:
        return self.replace(**{field: getattr(self, field)[rows] for field in FIELDS})

    def replace(self, **fields: Any) -> Transitions:
        """A copy with some fields replaced. They are taken as they are, unchecked."""
        changed = copy.copy(self)
        vars(changed).update(fields)
        return changed

    @staticmethod
    def join(logs: Sequence[Transitions]) -> Transitions:
        """The rows of all the logs, in order."""
        if len(logs) == 1:
            return logs[0]
        columns = {field: np.concatenate([getattr(log, field) for log in logs]) for field in FIELDS}
        return logs[0].replace(**columns, actions=max(log.actions for log in logs))

    def _numbers(self, field: str, values: ArrayLike) -> np.ndarray:
        """[n, columns] finite floats."""
        try:
            array = np.asarray(values, dtype=float)
        except (TypeError, ValueError) as error:
            raise self._error(f"{field} must be numbers, in rows of one length ({error}).") from error
        if array.size == 0:
            raise self._error(f"the log is empty: {field} has no values. Give at least one step.")
        if array.ndim not in (1, 2):
            raise self._error(f"{field} has shape {array.shape}. Give one flat row for each step.")
        array = array.reshape(len(array), -1)
        self._require(np.isfinite(array), field, array, "Remove rows with NaN, infinite or missing values.")
        return array

    def _column(self, field: str, values: ArrayLike, advice: str = "") -> np.ndarray:
        array = self._numbers(field, values)
        if array.shape != (len(self), 1):
            raise self._error(
                f"{field} has shape {np.shape(values)} but obs has {len(self):,} rows. "
                f"Give one value for each step. {advice}".strip()
            )
        return array[:, 0]

    def _actions(self, values: ArrayLike) -> np.ndarray:
        advice = f"Actions must be discrete, not continuous: number them 0, 1, 2 ... (at most {MAX_ACTIONS})."
        action = self._column("action", values, advice)
        self._require(
            (action == action.round()) & (action >= 0) & (action < MAX_ACTIONS), "action", action, advice
        )
        return action.astype(np.intp)

    def _flags(self, field: str, values: ArrayLike) -> np.ndarray:
        flags = self._column(field, values)
        self._require((flags == 0) | (flags == 1), field, flags, "Give true or false, or 1 or 0.")
        return flags.astype(bool)

    def _require(self, sound: np.ndarray, field: str, values: np.ndarray, advice: str) -> None:
        if not sound.all():
            place = tuple(np.argwhere(~sound)[0])
            value = "NaN" if np.isnan(values[place]) else f"{values[place]:g}"
            raise self._error(f"{field} is {value} in step {place[0] + 1:,} of {len(values):,}. {advice}")

    def _error(self, problem: str) -> InputError:
        return InputError(f"{self.name or 'Transitions'}: {problem}")
