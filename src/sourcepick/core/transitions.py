"""Logged experience: one row for each step."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sourcepick.core.errors import InputError

FIELDS = ("obs", "action", "reward", "next_obs", "terminated", "truncated")
MAX_ACTIONS = 256


class Transitions:
    """``obs`` and ``next_obs`` are [n, d]. ``action`` is whole numbers or words [n], or floats [n, k].

    ``terminated`` [n] marks a step after which there is no more reward. ``truncated`` [n] marks a step at which
    the episode was only cut short, as by a time limit, so that ``next_obs`` still has a value.
    Arrays of vectorised environments, [steps, environments, ...], are taken too.

    ``actions`` is the number of discrete actions, and ``bounds`` the lowest and highest continuous one, if known.
    ``columns`` names the dimensions, so that logs which order them differently still line up. ``categories``
    gives the words that a column's values 0, 1, 2 ... stand for. ``name`` is what messages call the log.
    """

    action: np.ndarray
    """If discrete, [n] numbers from 0. If continuous, [n, k] floats."""
    actions: int
    """How many discrete actions there are; 0 if they are continuous."""
    action_labels: tuple[Any, ...]
    """What the log calls actions 0, 1, 2 ..., if it calls them anything else."""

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
        bounds: tuple[ArrayLike, ArrayLike] | None = None,
        name: str = "",
        columns: Sequence[str] = (),
        categories: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        self.name, self.columns, self.action_labels = name, tuple(columns), ()
        self.categories = {column: tuple(words) for column, words in (categories or {}).items()}
        obs, action, reward, next_obs, terminated, truncated = _in_rows(
            reward, [obs, action, reward, next_obs, terminated, truncated]
        )
        self.obs = self._numbers("obs", obs)
        self.next_obs = self._numbers("next_obs", next_obs)
        if self.obs.shape != self.next_obs.shape:
            raise self._error(
                f"obs has shape {self.obs.shape} but next_obs has shape {self.next_obs.shape}. "
                "Give both one row for each step, and the same columns."
            )
        self.reward = self._column("reward", reward)
        self.terminated = self._flags("terminated", terminated)
        self.truncated = self._flags("truncated", truncated)
        self._set_actions(action, actions, continuous=bounds is not None)
        self.bounds = bounds and np.array(
            [np.broadcast_to(np.ravel(b), self.action.shape[1:]) for b in bounds], float
        )
        """[2, k] the lowest and the highest continuous action, or None."""

    @property
    def continuous(self) -> bool:
        return self.action.ndim == 2

    def __len__(self) -> int:
        return len(self.obs)

    def __repr__(self) -> str:
        actions = f"{self.action.shape[1]} continuous" if self.continuous else self.actions
        return f"Transitions({len(self):,} rows, {self.obs.shape[1]} dimensions, {actions} actions)"

    def __getitem__(self, rows: slice | np.ndarray) -> Transitions:
        return self.replace(**{field: getattr(self, field)[rows] for field in FIELDS})

    def replace(self, **fields: Any) -> Transitions:
        """A copy with some fields replaced. They are taken as they are, unchecked."""
        changed = copy.copy(self)
        vars(changed).update(fields)
        return changed

    def with_continuous_actions(self) -> Transitions:
        """The same log, with its whole-numbered actions taken as amounts."""
        if self.continuous:
            return self
        amounts = np.array(self.action_labels or range(self.actions))
        if amounts.dtype.kind == "U":
            raise self._error(f"its actions are words, such as {str(amounts.flat[0])!r}, and not amounts.")
        return self.replace(
            action=amounts[self.action].reshape(len(self), -1).astype(float), actions=0, action_labels=()
        )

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
        if array.ndim == 0:
            raise self._error(f"{field} is a single number. Give one row for each step.")
        array = array.reshape(len(array), -1)
        self._require(np.isfinite(array), field, array, "Remove rows with NaN, infinite or missing values.")
        return array

    def _column(self, field: str, values: ArrayLike) -> np.ndarray:
        array = self._numbers(field, values)
        self._require_shape(field, values, array.shape == (len(self), 1))
        return array[:, 0]

    def _set_actions(self, given: ArrayLike, count: int | None, continuous: bool) -> None:
        words = np.asarray(given, dtype=object) if _is_text(given) else None
        values = (
            self._numbers("action", given) if words is None else words.astype(str).reshape(len(words), -1)
        )
        self._require_shape("action", given, len(values) == len(self))
        whole = words is None and not continuous and bool((values == values.round()).all())
        numbered = whole and values.shape[1] == 1 and 0 <= values.min() <= values.max() < MAX_ACTIONS
        if count and not (numbered and values.max() < count):
            raise self._error(f"The task has {count} actions. Number them from 0, and at most {MAX_ACTIONS}.")
        if numbered:
            self.action = values[:, 0].astype(np.intp)
            self.actions = count or int(self.action.max()) + 1
        elif words is not None or (whole and (np.ndim(given) == 1 or np.asarray(given).dtype.kind in "iub")):
            self._label_actions(values.astype(np.int64) if whole else values)
        else:
            self.action, self.actions = values, 0

    def _label_actions(self, values: np.ndarray) -> None:
        labels, codes = np.unique(values, axis=0, return_inverse=True)
        if len(labels) <= MAX_ACTIONS:
            self.action, self.actions = codes.ravel(), len(labels)
            self.action_labels = tuple(row[0] if len(row) == 1 else tuple(row) for row in labels.tolist())
        elif values.dtype.kind == "i":  # so many whole numbers are an amount
            self.action, self.actions = values.astype(float), 0
        else:
            raise self._error(f"action has {len(labels):,} different words. The limit is {MAX_ACTIONS}.")

    def _require_shape(self, field: str, values: ArrayLike, sound: bool) -> None:
        if not sound:
            raise self._error(
                f"{field} has shape {np.shape(values)} but obs has {len(self):,} rows. Give one value for each step."
            )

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


def by_environment(array: ArrayLike, time_axis: int = 0) -> np.ndarray:
    """[steps, environments, ...] as [rows, ...]: one environment's steps after another's. Or ``time_axis`` is 1."""
    array = np.moveaxis(np.asarray(array), time_axis, 1)
    return array.reshape(-1, *array.shape[2:])


def _in_rows(reward: ArrayLike, fields: list[Any]) -> list[Any]:
    """The fields ``by_environment``, if the rewards and all the others are [steps, environments, ...]."""
    with suppress(ValueError):  # ragged input is for the checks to name
        leading = np.shape(reward)
        if len(leading) == 2 and leading[1] > 1 and all(np.shape(field)[:2] == leading for field in fields):
            return [by_environment(field) for field in fields]
    return fields


def _is_text(values: ArrayLike) -> bool:
    with suppress(TypeError, ValueError):
        np.asarray(values, dtype=float)
        return False
    return all(isinstance(value, str) for value in np.asarray(values, dtype=object).ravel())
