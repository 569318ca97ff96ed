"""The interface of a generative model: a task that can be sampled at any state and action."""

from abc import ABC, abstractmethod

import numpy as np

from sourcepick.core.transitions import Transitions


class Simulator(ABC):
    @abstractmethod
    def sample(self, obs: np.ndarray, action: np.ndarray, rng: np.random.Generator) -> Transitions:
        """One independent step from each of ``obs`` [n, d], taking ``action`` [n]."""

    @abstractmethod
    def explore(self, rows: int, rng: np.random.Generator) -> Transitions:
        """``rows`` steps of episodes with uniformly random actions: the sampling distribution μ."""
