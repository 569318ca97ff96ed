"""Bases for Box observations."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box

from sourcepick.core.errors import InputError
from sourcepick.core.learner import Weights
from sourcepick.learners.sarsa import encoders
from sourcepick.learners.sarsa.algorithm import Offer
from sourcepick.learners.sarsa.basis import Sparse
from sourcepick.learners.sarsa.settings import GridSettings

MAX_DIMENSIONS = 128
UNBOUNDED = 1e6
"""Spaces often say "no bound" with a huge number."""


class Grids(Sparse):
    """Tiles or radial bases. A policy carries its bounds, so its features mean the same on every task."""

    def __init__(self, env: gymnasium.Env, space: Box, settings: GridSettings) -> None:
        count = int(np.prod(space.shape))
        if count > MAX_DIMENSIONS:
            raise InputError(
                f"Sarsa takes observations of at most {MAX_DIMENSIONS} numbers, but the observation space is "
                f"{space}. Choose a learner such as ppo or dqn."
            )
        span = min(count, settings.span or (4 if count <= 4 else 3))
        if settings.features == "tiles":
            grids = settings.grids or (16 if span == count else max(32, 2 * count))
            self._side = (settings.cells or 6) + 1  # a shifted grid needs one more
            self._encoder, active = encoders.tiles, grids
        else:
            grids = settings.grids or (1 if span == count else count)
            self._side = max(settings.cells or (16 if span <= 2 else 9), encoders.WINDOW)
            self._encoder, active = encoders.radial, grids * encoders.WINDOW**span
        super().__init__(env, (grids, *[self._side] * span), active)
        self._kind = settings.features
        self._dims = _spread(count, span, grids)
        self._bounds = _bounds(space, settings)
        self._point = np.zeros(count)
        self._observation = self._point.reshape(space.shape)
        offer = self.new_offer()
        self.encode(np.nan_to_num(self._bounds, posinf=0, neginf=0).mean(axis=0).reshape(space.shape), offer)
        self.step_scale = 1 / float(np.sum(offer[0][0] ** 2))  # at the centre of the space

    def encode(self, observation: Any, offer: Offer) -> None:
        self._observation[...] = observation
        if not self._encoder(self._point, self._bounds, self._dims, self._side, offer[0], offer[1]):
            raise InputError(f"The observation {observation} holds a value that is not a finite number.")

    def pack(self, weights: np.ndarray) -> Weights:
        return {**super().pack(weights), "features": np.array(self._kind), "bounds": self._bounds.copy()}

    def unpack(self, stored: Weights) -> np.ndarray:
        if (
            str(stored.get("features")) != self._kind
            or np.shape(stored.get("bounds", ())) != self._bounds.shape
        ):
            raise InputError("This policy was trained with other features or observations than these.")
        self._bounds = np.array(stored["bounds"], np.float64, order="C")
        if not (self._bounds[0] < self._bounds[1]).all():
            raise InputError(
                "This policy's array 'bounds' must hold a row of lows and a row of greater highs."
            )
        return super().unpack(stored)


def _spread(count: int, span: int, grids: int) -> np.ndarray:
    """[grids, span]: each grid's dimensions, dealt from shuffled decks so that all are used about equally."""
    if span == count:
        return np.tile(np.arange(count, dtype=np.int64), (grids, 1))
    shuffler, hands = (
        np.random.RandomState(0),
        -(-count // span),
    )  # this generator's stream is frozen for good
    decks = [np.resize(shuffler.permutation(count), (hands, span)) for _ in range(-(-grids // hands))]
    return np.concatenate(decks, dtype=np.int64)[:grids]


def _bounds(space: Box, settings: GridSettings) -> np.ndarray:
    """[2, dimensions]: low and high, both infinite where a dimension is unbounded."""
    bounds = np.array([space.low.ravel(), space.high.ravel()], np.float64)
    bounds[:, (np.abs(bounds) >= UNBOUNDED).any(axis=0) | (bounds[0] == bounds[1])] = [[-np.inf], [np.inf]]
    if settings.bounds is not None:
        if len(settings.bounds) != bounds.shape[1]:
            raise InputError(
                f"Sarsa's bounds need a [low, high] for each of the observation's {bounds.shape[1]} numbers, "
                f"not {len(settings.bounds)}."
            )
        bounds[:] = np.transpose(settings.bounds)
    return bounds
