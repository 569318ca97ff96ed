"""Bases: how an observation becomes the features of each action, and how their weights are stored."""

from abc import ABC, abstractmethod
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

from sourcepick.core.compiled import compiled_game
from sourcepick.core.errors import InputError
from sourcepick.core.learner import Weights
from sourcepick.learners.sarsa.algorithm import Offer

MAX_WEIGHTS = 50_000_000


class Basis(ABC):
    size: int
    """The number of weights."""
    actions: int
    first_action = 0
    step_scale = 1.0
    """What alpha is multiplied by, so that it means the same however many features are active."""

    @abstractmethod
    def new_offer(self) -> Offer: ...

    @abstractmethod
    def encode(self, observation: Any, offer: Offer) -> None:
        """Write an observation's features into an offer."""

    @abstractmethod
    def pack(self, weights: np.ndarray) -> Weights: ...

    @abstractmethod
    def unpack(self, stored: Weights) -> np.ndarray: ...

    def _read_actions(self, env: gymnasium.Env) -> None:
        if not isinstance(space := env.action_space, Discrete):
            raise InputError(
                f"Sarsa needs Discrete actions, but the action space is {space}. "
                "Wrap the environment to offer a few fixed actions, or choose a learner such as ppo or sac."
            )
        self.actions, self.first_action = int(space.n), int(space.start)


class Given(Basis):
    """The environment's own features: an observation has a row for each action, all zeros if it is illegal."""

    def __init__(self, env: gymnasium.Env) -> None:
        if game := compiled_game(env):
            self.actions, self.size = game.features.shape
            return
        self._read_actions(env)
        space = env.observation_space
        if not (isinstance(space, Box) and len(space.shape) == 2 and space.shape[0] == self.actions):
            raise InputError(
                f"Given features need a row of them for each of the {self.actions} actions, "
                f'but the observation space is {space}. Set features = "tiles".'
            )
        self.size = space.shape[1]

    def new_offer(self) -> Offer:
        no_indices = np.zeros((self.actions, 0), np.uint32)
        return np.zeros((self.actions, self.size)), no_indices, np.zeros(self.actions, np.uint8)

    def encode(self, observation: Any, offer: Offer) -> None:
        values, _, legal = offer
        values[:] = observation
        legal[:] = values.any(axis=1)

    def pack(self, weights: np.ndarray) -> Weights:
        return {"weights": weights.copy()}

    def unpack(self, stored: Weights) -> np.ndarray:
        if "weights" not in stored or np.shape(stored["weights"]) != (self.size,):
            raise InputError(f"This task needs a policy whose array 'weights' has {self.size} values.")
        return np.array(stored["weights"], np.float64)


class Sparse(Basis):
    """One weight for each cell and action, of which few are active. Only those that were reached are stored."""

    def __init__(self, env: gymnasium.Env, shape: tuple[int, ...], active: int) -> None:
        self._read_actions(env)
        self._shape, self._active = (*shape, self.actions), active
        if np.prod(self._shape, dtype=float) > MAX_WEIGHTS:
            raise InputError(
                f"Sarsa would need {' × '.join(map(str, self._shape))} weights, and its limit is "
                f"{MAX_WEIGHTS:,}. Use fewer states, grids or cells, or a smaller span."
            )
        self.size = int(np.prod(self._shape))

    def new_offer(self) -> Offer:
        shape = (self.actions, self._active)
        return np.ones(shape), np.zeros(shape, np.uint32), np.ones(self.actions, np.uint8)

    def pack(self, weights: np.ndarray) -> Weights:
        indices = np.flatnonzero(weights != 0).astype(np.uint32)
        return {"shape": np.array(self._shape), "indices": indices, "weights": weights[indices]}

    def unpack(self, stored: Weights) -> np.ndarray:
        if "shape" not in stored or tuple(stored["shape"]) != self._shape:
            raise InputError(
                "This policy was trained with other features, observations or actions than these."
            )
        weights = np.zeros(self.size)
        try:
            weights[stored["indices"]] = stored["weights"]
        except (KeyError, IndexError, ValueError) as error:
            raise InputError(
                f"This policy's arrays 'indices' and 'weights' do not fit together: {error}"
            ) from None
        return weights


class Table(Sparse):
    """Discrete observations: each is its own cell."""

    def __init__(self, env: gymnasium.Env, space: Discrete) -> None:
        super().__init__(env, (int(space.n),), 1)
        self._states = range(int(space.start), int(space.start + space.n))
        self._row = np.arange(self.actions)

    def encode(self, observation: Any, offer: Offer) -> None:
        if int(observation) not in self._states:
            raise InputError(f"The observation {observation} lies outside the observation space.")
        offer[1][:, 0] = self._row + (int(observation) - self._states.start) * self.actions
