"""The episode loop, which serves evaluating, collecting, checking, racing and filming."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from functools import cached_property
from itertools import chain, islice, repeat
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from sourcepick.core.errors import InputError
from sourcepick.core.observations import copied
from sourcepick.core.policy import Action, Observation, Policy

if TYPE_CHECKING:
    import gymnasium

_new = tuple.__new__
"""Makes a named tuple twice as quickly as its class does."""


class Step(NamedTuple):
    episode: int
    """The episode's place among the seeds."""
    observation: Observation
    action: Action
    reward: float
    next_observation: Observation
    terminated: bool
    truncated: bool


class Episodes(NamedTuple):
    returns: np.ndarray
    """[episodes] undiscounted."""
    steps: np.ndarray
    """[episodes]"""


class Score(NamedTuple):
    """The mean undiscounted return of an evaluation, and the steps that it took."""

    mean_return: float
    steps: int


def steps(policy: Policy, envs: Sequence[gymnasium.Env], seeds: Iterable[int | None]) -> Iterator[Step]:
    """Every step of one episode for each seed. A batched policy plays in all of ``envs`` side by side.

    Observations are copies, since an environment may overwrite the one that it returned.
    """
    envs, waiting = envs if policy.batched else envs[:1], enumerate(seeds)
    while started := list(zip(envs, waiting, strict=False)):
        policy.reset()
        playing = [(env, episode, copied(env.reset(seed=seed)[0])) for env, (episode, seed) in started]
        while playing:
            seen, alone = [observation for _, _, observation in playing], len(playing) == 1
            actions = [policy.act(seen[0])] if alone else policy.act_batch(seen)
            turns, playing = zip(playing, actions, strict=True), []
            for (env, episode, observation), action in turns:
                while True:  # one step, unless no other episode waits for its turn
                    after, reward, terminated, truncated, _ = env.step(action)
                    after, reward = copied(after), as_reward(reward)
                    yield _new(Step, (episode, observation, action, reward, after, terminated, truncated))
                    if terminated or truncated:
                        break
                    if not alone:
                        playing.append((env, episode, after))
                        break
                    observation, action = after, policy.act(after)


def play_episodes(policy: Policy, envs: Sequence[gymnasium.Env], seeds: Sequence[int]) -> Episodes:
    returns, lengths = [0.0] * len(seeds), [0] * len(seeds)
    for step in steps(policy, envs, seeds):
        returns[step.episode] += step.reward
        lengths[step.episode] += 1
    return Episodes(np.array(returns), np.array(lengths))


def mean_score(policy: Policy, envs: Sequence[gymnasium.Env], episodes: int, seed: int) -> Score:
    """Episode i is seeded with ``seed + i``."""
    total, count = 0.0, 0
    for step in steps(policy, envs, range(seed, seed + episodes)):
        total += step.reward  # in the order of play, which stored results follow to the last bit
        count += 1
    return Score(total / episodes, count)


def random_steps(env: gymnasium.Env, count: int, seed: int = 0, change: float = 1.0) -> Iterator[Step]:
    """Seeded, random play. At each step, a new action is drawn with the chance ``change``."""
    return islice(steps(_Random(env, seed, change), [env], chain([seed], repeat(None))), count)


class _Random(Policy):
    def __init__(self, env: gymnasium.Env, seed: int, change: float) -> None:
        self._env, self._seed, self._change = env, seed, change
        self._rng, self._action = np.random.default_rng(seed), None

    @cached_property
    def _space(self) -> gymnasium.Space:
        # A copy, taken after the first reset: that does not seed the action space, and may replace it.
        space = deepcopy(self._env.action_space)
        space.seed(self._seed)
        return space

    def act(self, observation: Observation) -> Action:
        if self._action is None or self._rng.random() < self._change:
            self._action = self._space.sample()
        return self._action


def as_reward(reward: Any) -> float:
    try:
        return float(reward)
    except (TypeError, ValueError):
        if np.shape(reward) == (1,):
            return float(reward[0])
        raise InputError(
            f"A reward must be a single number, but the environment gave {reward!r}. To weigh several "
            "objectives, wrap it in gymnasium.wrappers.TransformReward(env, lambda reward: reward @ weights)."
        ) from None
