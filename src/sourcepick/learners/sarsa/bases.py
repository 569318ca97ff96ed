"""Bases: how an observation becomes each action's features, and how their weights are stored."""

from typing import Any

import numpy as np

from sourcepick.core.errors import InputError
from sourcepick.core.learner import Weights
from sourcepick.learners.sarsa.algorithm import Offer
from sourcepick.learners.sarsa.settings import Settings


class Basis:
    """The environment's own features: an observation has a row for each action, all zeros if it is illegal."""

    step_scale = 1.0
    first_action = 0

    def __init__(self, env: Any, settings: Settings, stored: Weights | None) -> None:
        self.shape = env.compiled.features.shape if hasattr(env, "compiled") else env.observation_space.shape

    def new_offer(self) -> Offer:
        return np.zeros(self.shape), np.zeros((self.shape[0], 0), np.uint32), np.ones(self.shape[0], np.uint8)

    def compiled_offer(self, env: Any) -> Offer | None:
        if not hasattr(env, "compiled"):
            return None
        return env.compiled.features, np.zeros((self.shape[0], 0), np.uint32), env.compiled.legal

    def encode(self, observation: Any, offer: Offer) -> None:
        values, _, legal = offer
        values[:] = observation
        legal[:] = values.any(axis=1)

    def pack(self, weights: np.ndarray) -> Weights:
        return {"weights": weights.copy()}

    def unpack(self, stored: Weights | None) -> np.ndarray:
        if stored is None:
            return np.zeros(self.shape[1])
        if np.shape(stored.get("weights")) != self.shape[1:]:
            raise InputError(f"This task needs a policy whose array 'weights' has {self.shape[1]} values.")
        return np.array(stored["weights"], np.float64)


BASES = {"given": Basis}
