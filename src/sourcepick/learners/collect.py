"""Logging transitions from a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from sourcepick.core.errors import InputError
from sourcepick.core.transitions import Transitions


def collect(
    env: gymnasium.Env | str, rows: int, policy: Any = None, *, epsilon: float = 0.0, seed: int = 0
) -> Transitions:
    """``rows`` steps of play. Actions are uniformly random, or ``policy``'s except for a share ``epsilon``.

    ``policy`` is a function of one observation, or has such a method ``act``. The last row counts as truncated
    if its episode had not ended.
    """
    env = gymnasium.make(env) if isinstance(env, str) else env
    if not (isinstance(env.action_space, spaces.Discrete) and env.action_space.start == 0):
        raise InputError(
            f"Actions must be discrete and numbered from 0, but {env} has {env.action_space}. "
            "For continuous ones, use gymnasium.wrappers.DiscretizeAction."
        )
    if isinstance(env.observation_space, spaces.Dict):
        raise InputError(f"{env} observes a dictionary. Wrap it in gymnasium.wrappers.FlattenObservation.")
    if rows < 1:
        raise InputError(f"rows must be at least 1, but is {rows}.")
    act, actions, rng = getattr(policy, "act", policy), int(env.action_space.n), np.random.default_rng(seed)
    chance = zip(rng.random(rows) < epsilon, rng.integers(actions, size=rows).tolist(), strict=True)
    steps: list[list[Any]] = []
    obs, _ = env.reset(seed=int(rng.integers(2**62)))
    for explores, random in chance:
        action = random if act is None or explores else act(obs)
        before = np.array(obs).ravel()  # a copy, for an environment may overwrite what it returned
        obs, reward, terminated, truncated, _ = env.step(action)
        steps.append([before, action, reward, np.array(obs).ravel(), terminated, truncated])
        if terminated or truncated:
            obs, _ = env.reset()
    steps[-1][-1] |= not steps[-1][-2]
    return Transitions(*zip(*steps, strict=True), actions=actions)
