"""One Sarsa policy on one task."""

from functools import cached_property, partial
from typing import Any

import gymnasium
import numpy as np

from sourcepick.core.compiled import RUNNING, TERMINATED, TRUNCATED
from sourcepick.core.errors import DivergedError
from sourcepick.core.learner import UNLIMITED, Agent, Budget, Effort, MakeEnv, Score, Weights
from sourcepick.learners.sarsa import algorithm
from sourcepick.learners.sarsa.bases import BASES, Basis
from sourcepick.learners.sarsa.settings import Settings

HUGE = 1e20
"""No return is this large, so a weight that is has blown up."""


class SarsaAgent(Agent):
    def __init__(self, make_env: MakeEnv, settings: Settings, seed: int, stored: Weights | None) -> None:
        super().__init__(make_env)
        env = make_env()
        self._basis: Basis = BASES[settings.features](env, settings, stored)
        self._weights = self._basis.unpack(stored)
        self._traces = np.zeros(len(self._weights)), np.zeros(len(self._weights), np.uint32)
        replacing, alpha = settings.traces == "replacing", settings.alpha * self._basis.step_scale
        decay, streams = settings.gamma * settings.lambda_, algorithm.streams(seed % 2**63)
        mind = (
            True,
            replacing,
            alpha,
            settings.gamma,
            decay,
            settings.epsilon,
            *streams,
            algorithm.NO_ACTION,
            0,
            0,
        )
        self._memory = (np.array([mind], algorithm.MIND), self._weights, *self._traces)
        self._train = _player(env, self._basis)

    def train(self, budget: Budget) -> Effort:
        episodes, steps, _ = self._train(self._memory, budget.episodes, budget.steps)
        if not np.abs(self._weights).max() < HUGE:
            raise DivergedError("Sarsa's weights blew up. Lower alpha, or check that all rewards are finite.")
        return Effort(episodes, steps)

    def evaluate(self, episodes: int, seed: int) -> Score:
        mind = np.zeros(1, algorithm.MIND)
        mind["seed"], mind["action"] = seed % 2**63, algorithm.NO_ACTION
        _, steps, total = self._evaluate((mind, self._weights, *self._traces), episodes, UNLIMITED)
        return Score(total / episodes, steps)

    def act(self, observation: Any) -> int:
        self._basis.encode(observation, self._offer)
        return self._basis.first_action + algorithm.greedy(self._offer, self._weights)[0]

    def weights(self) -> Weights:
        return self._basis.pack(self._weights)

    @cached_property
    def _evaluate(self) -> Any:
        return _player(self._evaluation_env, self._basis)

    @cached_property
    def _offer(self) -> algorithm.Offer:
        return self._basis.new_offer()


def _player(env: gymnasium.Env, basis: Basis) -> Any:
    """``algorithm.play`` on this environment, waiting for a memory and its two limits."""
    if offer := basis.compiled_offer(env):
        # The environment rides along because it owns the state.
        return partial(_play_compiled, env, offer)
    offer = basis.new_offer()
    encode, first_action = basis.encode, basis.first_action

    def reset(env: gymnasium.Env, seed: int) -> None:
        encode(env.reset(seed=int(seed))[0], offer)

    def step(env: gymnasium.Env, action: int) -> tuple[float, int]:
        observation, reward, terminated, truncated, _ = env.step(first_action + action)
        encode(observation, offer)
        return float(reward), TERMINATED if terminated else TRUNCATED if truncated else RUNNING

    return partial(algorithm.play, reset, step, env, offer)


def _play_compiled(env: Any, offer: algorithm.Offer, *memory_and_limits: Any) -> tuple[int, int, float]:
    game = env.compiled
    return algorithm.play_compiled(game.reset, game.step, game.state, offer, *memory_and_limits)
