"""The interface of a learning algorithm: a Learner holds settings and starts Agents, which learn."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from sourcepick.core.episodes import Score, mean_score
from sourcepick.core.errors import InputError
from sourcepick.core.policy import Action, Observation, Policy

if TYPE_CHECKING:
    import gymnasium
    import numpy as np

Weights = Mapping[str, "np.ndarray"]
"""A policy as it is stored and transferred: named arrays of numbers or text, never objects."""

MakeEnv = Callable[[], "gymnasium.Env"]

UNLIMITED = 2**62


class Budget(NamedTuple):
    """How long to train: until either limit is reached."""

    episodes: int = UNLIMITED
    steps: int = UNLIMITED


class Effort(NamedTuple):
    """What was really played."""

    episodes: int
    steps: int


class Agent(Policy):
    """A policy that is being trained on one task."""

    def __init__(self, make_env: MakeEnv) -> None:
        if not callable(make_env):
            raise InputError(
                "A learner makes its own environments, so give it a function such as "
                f'lambda: gymnasium.make("CartPole-v1"), not a {type(make_env).__name__}.'
            )
        self.make_env = make_env

    @abstractmethod
    def train(self, budget: Budget) -> Effort:
        """Go on learning from where the last call stopped. Raises DivergedError if learning blows up."""

    @abstractmethod
    def act(self, observation: Observation) -> Action:
        """The greedy action for one observation. Acting neither learns nor disturbs later training."""

    @abstractmethod
    def weights(self) -> Weights:
        """A copy of all that ``Learner.start`` needs to take up this policy on another task."""

    def evaluate(self, episodes: int, seed: int) -> Score:
        """Play the frozen, greedy policy. Episode i is seeded with ``seed + i``."""
        return mean_score(self, [self._evaluation_env], episodes, seed)

    @cached_property
    def _evaluation_env(self) -> gymnasium.Env:
        # Training may be in the middle of an episode, so evaluation has an environment of its own.
        return self.make_env()


class Learner(ABC):
    """A learning algorithm with its settings, which are the keyword arguments of its constructor."""

    version: str = "1"
    """Raise it when results would change; a study then measures afresh."""

    @abstractmethod
    def start(self, make_env: MakeEnv, seed: int, weights: Weights | None = None) -> Agent:
        """An agent that starts from ``weights``, or from scratch. All its randomness comes from ``seed``."""

    def frozen(self, make_env: MakeEnv, weights: Weights) -> Policy:
        """A policy that only acts. Override it if that is quicker than starting an agent."""
        return self.start(make_env, 0, weights)

    def settings(self) -> dict[str, Any]:
        """Every setting that affects results, defaults included, as JSON values.

        A study adds these to the settings that the user wrote, so a learner that has no others can skip it.
        """
        return {}

    def revision(self, make_env: MakeEnv) -> str:
        """Like ``version``, for a change that alters results only on some tasks: "" on all the others."""
        return ""

    def check(self, env: gymnasium.Env) -> None:  # noqa: B027
        """Raise InputError if the environment's spaces do not suit this learner."""

    def read(self, path: Path) -> Weights:
        """The weights of a policy that the user trained with this learner's own library."""
        raise InputError(f"This learner cannot read {path}. Save the policy as an .npz file of its weights.")

    def export(self, weights: Weights, path: Path) -> bool:
        """Write the policy in the format of this learner's own library. False if it has none."""
        return False
