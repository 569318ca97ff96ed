"""Anything that acts."""

from __future__ import annotations

import inspect
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

import numpy as np

from sourcepick.core.errors import InputError

if TYPE_CHECKING:
    from gymnasium import Space

Observation: TypeAlias = Any
"""A member of the environment's observation space: an array, a number, or a dictionary or tuple of those."""
Action: TypeAlias = Any
"""A member of the environment's action space."""

SIDE_BY_SIDE = 16
"""How many observations a batched policy is given at once: a small network is as quick on a batch as on one."""


class PolicyError(InputError):
    """A policy does not fit the environment, raised an exception, or chose something that is no action."""


class Policy(ABC):
    """Maps observations to actions. Only ``act`` is required."""

    batched: bool = False
    """Whether it has no memory, so that ``act_batch`` may serve several episodes at once."""
    side_by_side: int = SIDE_BY_SIDE
    """How many episodes, each in an environment of its own, it pays to play at once if it is batched."""

    @abstractmethod
    def act(self, observation: Observation) -> Action:
        """The action for one observation."""

    def act_batch(self, observations: Sequence[Observation]) -> Sequence[Action]:
        """One action for each observation."""
        return [self.act(observation) for observation in observations]

    def reset(self) -> None:  # noqa: B027
        """Forget the last episode."""

    def for_spaces(self, observation_space: Space, action_space: Space) -> Policy:
        """The policy as it plays in these spaces. One that knows its own raises InputError if they differ."""
        return self


class Acts(Protocol):
    def act(self, observation: Observation, /) -> Action: ...


class Predicts(Protocol):
    def predict(self, observation: Observation, /) -> Action: ...


PolicyLike = Policy | Acts | Predicts | Callable[[Observation], Action]
"""A function of one observation, or an object with ``act`` or ``predict``, and ``reset`` if it has a memory."""


def as_policy(given: PolicyLike) -> Policy:
    """A Stable-Baselines3 model acts greedily, through its VecNormalize. A torch module is given tensors."""
    if isinstance(given, Policy):
        return given
    if hasattr(given, "act"):
        return Adapted(given, given.act)
    if hasattr(given, "predict"):
        return _Predicting(given)
    if (torch := sys.modules.get("torch")) and isinstance(given, torch.nn.Module):
        return _Module(given)
    return Adapted(given, given)


class Adapted(Policy):
    """Someone else's object, which is ``given``."""

    def __init__(self, given: Any, act: Any) -> None:
        if isinstance(given, type):
            raise InputError(f"{given.__name__} is a class. Give an instance of it as the policy.")
        if not callable(act):
            raise InputError(
                f"A {type(given).__name__} is not a policy. Give a function of one observation, "
                "or an object with act or predict. sourcepick.load_policy reads one from a file."
            )
        self.given, self._act = given, act

    def act(self, observation: Observation) -> Action:
        return self._act(observation)

    def reset(self) -> None:
        owner = getattr(self.given, "__self__", self.given)  # `pid.act` shares the memory of `pid`
        if callable(reset := getattr(owner, "reset", None)):
            reset()


class _Predicting(Adapted):
    """``predict`` as Stable-Baselines3 has it, as scikit-learn has it, or as a plain function."""

    def __init__(self, given: Any) -> None:
        super().__init__(given, given.predict)
        takes: set[str] = set()
        with suppress(ValueError):  # compiled code has no signature
            takes = set(inspect.signature(given.predict).parameters)
        self._options = {"deterministic": True} if "deterministic" in takes else {}
        self._recurrent = {"state", "episode_start"} <= takes
        self._normalizer = getattr(given, "get_vec_normalize_env", lambda: None)()
        self._state, self._starting = None, True

    def act(self, observation: Observation) -> Action:
        if hasattr(self.given, "n_features_in_"):
            return self._act(np.reshape(observation, (1, -1)))[0]
        if self._normalizer:
            observation = self._normalizer.normalize_obs(observation)
        if not self._recurrent:
            answer = self._act(observation, **self._options)
            return answer[0] if self._options and isinstance(answer, tuple) else answer
        starts, self._starting = np.array([self._starting]), False
        action, self._state = self._act(observation, state=self._state, episode_start=starts, **self._options)
        return action

    def reset(self) -> None:
        super().reset()
        self._state, self._starting = None, True


class _Module(Adapted):
    """A torch module from a batch of observations to a batch of actions, or of scores for discrete ones."""

    def __init__(self, given: Any, choices: int | None = None) -> None:
        super().__init__(given, given)
        self._choices, self._like = choices, next(given.parameters(), sys.modules["torch"].zeros(1))

    def for_spaces(self, observation_space: Space, action_space: Space) -> Policy:
        return _Module(self.given, choices(action_space))

    def act(self, observation: Observation) -> Action:
        if self.given.training:
            self.given.eval()  # dropout and batch statistics are for training
        with sys.modules["torch"].no_grad():
            answer = self._act(self._tensors(observation))
        answer = answer[0] if isinstance(answer, tuple) else answer
        return chosen(answer.cpu().numpy().reshape(1, -1), self._choices)[0]

    def _tensors(self, observation: Observation) -> Any:
        if isinstance(observation, dict):
            return {key: self._tensors(part) for key, part in observation.items()}
        return self._like.new_tensor(np.asarray(observation)[None])


def choices(action_space: Space) -> int | None:
    """How many actions a Discrete space has."""
    return int(action_space.n) if action_space.shape == () and hasattr(action_space, "n") else None


def chosen(outputs: np.ndarray, choices: int | None) -> np.ndarray:
    """A network's outputs [n, k] as actions. If it gives a score for each of ``choices``, the best is taken."""
    if outputs.shape[1:] != (choices,) or np.isnan(outputs).any():
        return outputs
    return outputs.argmax(axis=1)
