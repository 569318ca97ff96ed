"""Playing many episodes in an environment's own vectorised form, where that gives the very same episodes."""

import logging
from dataclasses import replace
from typing import Any

import gymnasium
import numpy as np
from gymnasium import wrappers

from sourcepick.core.episodes import Score
from sourcepick.core.policy import Policy

log = logging.getLogger(__name__)

FEWEST_EPISODES = 8
"""A vectorised step of CartPole costs as much as six plain ones."""
_STANDARD = wrappers.TimeLimit, wrappers.OrderEnforcing, wrappers.PassiveEnvChecker


def has_vector_form(env: gymnasium.Env) -> bool:
    """Whether it was registered with one, and has no wrapper that the vectorised form would lack."""
    if isinstance(env, gymnasium.Wrapper):
        return type(env) in _STANDARD and has_vector_form(env.env)
    return bool(env.spec and env.spec.vector_entry_point)


def vector_score(policy: Policy, env: gymnasium.Env, episodes: int, seed: int) -> Score | None:
    """What ``mean_score`` gives, with all episodes at once. None if the vectorised form plays otherwise.

    That is tried by playing the first episode in ``env`` too, which shows whether the task's parameters reach it.
    """
    if not (policy.batched and episodes >= FEWEST_EPISODES and has_vector_form(env)):
        return None
    try:
        vector, seen = _started(env, episodes, seed)
    except Exception as error:  # the user's code, given arguments that it need not take
        log.debug("The vectorised form of %s is not used: %r", env, error)
        return None
    env.reset(seed=seed)
    actions = np.zeros(vector.action_space.shape or (), vector.action_space.dtype)
    playing, returns, steps = np.arange(episodes), np.zeros(episodes), 0
    while len(playing):
        actions[playing] = policy.act_batch(list(seen[playing]))
        seen, reward, terminated, truncated, _ = vector.step(actions)
        if playing[0] == 0:
            after, *outcome, _ = env.step(actions[0])
            theirs = [seen[0].tolist(), float(reward[0]), bool(terminated[0]), bool(truncated[0])]
            if [np.asarray(after).tolist(), *outcome] != theirs:  # far quicker as lists
                vector.close()
                return None
        returns[playing] += reward[playing]
        steps += len(playing)
        playing = playing[~(terminated | truncated)[playing]]
    vector.close()
    return Score(float(returns.mean()), steps)


def _started(env: gymnasium.Env, episodes: int, seed: int) -> tuple[gymnasium.vector.VectorEnv, np.ndarray]:
    """The vectorised form with the task's parameters, at the start of each episode, and its observations."""
    core: Any = env.unwrapped
    limit = env.get_wrapper_attr("_max_episode_steps") if env.has_wrapper_attr("_max_episode_steps") else None
    vector: Any = gymnasium.make_vec(
        replace(core.spec, max_episode_steps=limit), episodes, "vector_entry_point"
    )
    for name, value in vars(core).items():
        if isinstance(value, int | float | str) and isinstance(vars(vector).get(name), int | float | str):
            setattr(vector, name, value)
    starts = [
        (np.array(env.reset(seed=seed + i)[0]), np.array(getattr(core, "state", None)))
        for i in range(episodes)
    ]
    wanted, states = (np.array(each) for each in zip(*starts, strict=True))
    if not np.array_equal(vector.reset(seed=seed)[0], wanted):
        # Gymnasium's own forms draw all their starts from one generator, and keep them as columns of `state`.
        vector.state[...] = states.T
    return vector, wanted
