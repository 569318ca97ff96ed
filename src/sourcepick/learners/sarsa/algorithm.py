"""Linear Sarsa(λ), written once: Python calls ``play`` as it is, and a compiled game gets it compiled.

    Q(s, a) = Q₀ + w · x(s, a)     δ = r + γ Q(s', a') − Q(s, a)     w += α δ e     e = γ λ e + x(s', a')

An *offer* is the features of each action: ``(values, indices, legal)``, where ``values[a, k]`` is the feature
of weight ``indices[a, k]``. Dense features have no columns in ``indices``, and one value for each weight.
A *memory* is ``(mind, weights, traces, live)``: one MIND record, w, e, and which sparse traces are not zero.
Plain tuples, because numba takes them from Python many times faster than named ones.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba import types

from sourcepick.core.compiled import RUNNING, TERMINATED, inline, kernel, reset_at, step_at, uniform
from sourcepick.learners.sarsa.mind import MIND, NO_ACTION

STARTED = -1
"""The outcome of a reset."""
FADED = 1e-3
"""A sparse trace below this is dropped."""
HUGE = 1e20
"""No return is this large, so an update that is has blown up."""

Offer = tuple[np.ndarray, np.ndarray, np.ndarray]
Memory = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]

_OFFER = types.Tuple((types.float64[:, ::1], types.uint32[:, ::1], types.uint8[::1]))
_MEMORY = types.Tuple(
    (numba.from_dtype(MIND)[::1], types.float64[::1], types.float64[::1], types.uint32[::1])
)


@inline
def _value(offer: Offer, weights: np.ndarray, action: int) -> float:
    values, indices, _ = offer
    total = 0.0
    if indices.shape[1]:
        for k in range(values.shape[1]):
            total += weights[indices[action, k]] * values[action, k]
    else:
        for k in range(values.shape[1]):
            total += weights[k] * values[action, k]
    return total


@kernel((_OFFER, types.float64[::1], types.int64))
def greedy(offer: Offer, weights: np.ndarray, favourite: int) -> tuple[int, float]:
    """The legal action of greatest w · x, and that value. Ties go to ``favourite``, or else to the first."""
    legal = offer[2]
    best, greatest = NO_ACTION, 0.0
    for action in range(len(legal)):
        if legal[action]:
            value = _value(offer, weights, action)
            if best == NO_ACTION or value > greatest or (action == favourite and value == greatest):
                best, greatest = action, value
    return max(best, 0), greatest


@inline
def _any_legal(legal: np.ndarray, mind: Any) -> int:
    count = 0
    for action in range(len(legal)):
        count += legal[action]
    chosen = int(uniform(mind) * count)
    for action in range(len(legal)):
        chosen -= legal[action]
        if chosen < 0:
            return action
    return 0


@inline
def _update(offer: Offer, memory: Memory, change: float, decay: float) -> None:
    """w += change × e, and then e ×= decay."""
    minds, weights, traces, live = memory
    if not offer[1].shape[1]:
        for index in range(len(weights)):
            weights[index] += change * traces[index]
            traces[index] *= decay
        return
    kept = 0
    for k in range(minds[0].live_count):
        index = live[k]
        weights[index] += change * traces[index]
        traces[index] *= decay
        if abs(traces[index]) < FADED:
            traces[index] = 0.0
        else:
            live[kept] = index
            kept += 1
    minds[0].live_count = kept


@inline
def _trace(offer: Offer, memory: Memory, action: int) -> None:
    """Add an action's features to the traces. A feature is never negative if the traces are replacing."""
    (values, indices, _), (minds, _, traces, live) = offer, memory
    mind, sparse = minds[0], indices.shape[1] > 0
    for k in range(values.shape[1]):
        index, value = np.uint64(indices[action, k] if sparse else np.uint32(k)), values[action, k]
        if sparse and traces[index] == 0 and value != 0:
            live[mind.live_count] = index
            mind.live_count += 1
        traces[index] = max(traces[index], value) if mind.replacing else traces[index] + value


@inline
def _error(mind: Any, reward: float, value: float, outcome: int) -> float:
    """δ. A time limit cuts an episode short of its future, so only a terminal state is worth nothing."""
    if np.isnan(mind.initial_value):
        # Where rewards are positive, values that start from zero favour whichever action was tried first.
        mind.initial_value = max(reward, 0.0) / max(1 - mind.gamma, 1e-3)
    future = 0.0 if outcome == TERMINATED else mind.gamma * (mind.initial_value + value)
    return reward + future - (mind.initial_value + mind.value)


@kernel((_OFFER, _MEMORY, types.float64, types.int64))
def respond(offer: Offer, memory: Memory, reward: float, outcome: int) -> int:
    """Choose an action in the state on offer and learn from the step to it. NO_ACTION ends an episode."""
    mind, weights = memory[0][0], memory[1]
    going_on = outcome in (STARTED, RUNNING)
    if mind.learning and uniform(mind) < mind.epsilon:
        action = _any_legal(offer[2], mind)
        value = _value(offer, weights, action)
    else:
        action, value = greedy(offer, weights, _any_legal(offer[2], mind) if mind.random_ties else NO_ACTION)
    if mind.learning:
        if outcome != STARTED:
            error = _error(mind, reward, value, outcome)
            mind.diverged |= not abs(mind.alpha * error) < HUGE
            _update(offer, memory, mind.alpha * error, mind.decay if going_on else 0.0)
        if going_on:
            _trace(offer, memory, action)
    mind.action, mind.value = action if going_on else NO_ACTION, value
    return mind.action


def play(
    reset: Callable, step: Callable, state: Any, offer: Offer, memory: Memory, episodes: int, steps: int
) -> tuple[int, int, float]:
    """Play on until either limit is reached. Returns the episodes finished, the steps and the total reward."""
    mind = memory[0][0]
    finished, taken, total, action = 0, 0, 0.0, mind["action"]
    while finished < episodes and taken < steps:
        if action == NO_ACTION:
            reset(state, mind["seed"])
            mind["seed"] += 1
            action = respond(offer, memory, 0.0, STARTED)
        reward, outcome = step(state, action)
        action = respond(offer, memory, reward, outcome)
        taken += 1
        total += reward
        finished += action == NO_ACTION
    return finished, taken, total


_play = inline(play)


@kernel((types.intp, types.intp, types.intp, _OFFER, _MEMORY, types.int64, types.int64))
def play_compiled(
    reset: int, step: int, state: int, offer: Offer, memory: Memory, episodes: int, steps: int
) -> tuple[int, int, float]:
    """``play``, given the addresses of a compiled game's callbacks and state."""
    return _play(reset_at(reset), step_at(step), state, offer, memory, episodes, steps)
