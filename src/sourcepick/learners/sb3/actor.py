"""A frozen policy's greedy action in NumPy, which on a small network is many times quicker than ``predict``."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from sourcepick.core.errors import InputError
from sourcepick.core.learner import Weights
from sourcepick.core.policy import Action, Observation, Policy
from sourcepick.learners.sb3.architecture import ON_POLICY, Architecture, is_image

_ZERO, _ONE, _HALF = (np.array(value, np.float32) for value in (0, 1, 0.5))
_ACTIVATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "Tanh": np.tanh,
    "ReLU": partial(np.maximum, _ZERO),
    "LeakyReLU": lambda x: np.maximum(x, 0.01 * x),
    "ELU": lambda x: np.maximum(x, np.expm1(np.minimum(x, _ZERO))),
    "SiLU": lambda x: _HALF * x * (_ONE + np.tanh(_HALF * x)),
}
_ACTING_MODULES = {
    "PPO": ("mlp_extractor.shared_net", "mlp_extractor.policy_net", "action_net"),
    "A2C": ("mlp_extractor.shared_net", "mlp_extractor.policy_net", "action_net"),
    "DQN": ("q_net.q_net",),
    "SAC": ("actor.latent_pi", "actor.mu"),
    "TD3": ("actor.mu",),
    "DDPG": ("actor.mu",),
}
"""The modules whose linear layers lead from features to actions."""


def is_plain(architecture: Architecture) -> bool:
    """Whether an Actor can play it: a stack of linear layers, with no images."""
    seen = architecture.stand_in.observation_space
    images = any(map(is_image, seen.values() if isinstance(seen, spaces.Dict) else [seen]))
    return architecture.policy != "CnnPolicy" and not images and activation_of(architecture) in _ACTIVATIONS


def activation_of(architecture: Architecture) -> str:
    return architecture.policy_kwargs.get(
        "activation_fn", "Tanh" if architecture.algorithm in ON_POLICY else "ReLU"
    )


class Actor(Policy):
    """x = clip((observation − mean) / √(var + ε)); x = σ(W x + b) for each hidden layer; then a last W x + b.

    Every step takes one observation [d] or a batch [n, d].
    """

    batched = True

    def __init__(self, architecture: Architecture, weights: Weights) -> None:
        env, network = architecture.stand_in, architecture.policy_kwargs
        self._seen, self._actions = env.observation_space, env.action_space
        self._is_vector = isinstance(self._seen, spaces.Box) and len(self._seen.shape) == 1
        self._scaling = _scaling(self._seen, architecture.normalization, weights)
        self._activation = activation_of(architecture)
        self._layers = _layers(architecture.algorithm, weights, self._seen, self._actions)
        self._squashed = architecture.algorithm not in ON_POLICY or network.get("squash_output", False)
        # With state-dependent exploration, SAC clips its mean before squashing it.
        self._limit = (
            network.get("clip_mean", 2.0) if architecture.algorithm == "SAC" and architecture.use_sde else 0
        )
        self._bounds: tuple[np.ndarray, ...] = ()
        """The lowest and the highest action [k], if actions are continuous."""
        if isinstance(self._actions, spaces.Box):
            self._bounds = self._actions.low.ravel(), self._actions.high.ravel()
        self._is_grid = len(self._actions.shape or ()) > 1

    def act(self, observation: Observation) -> Action:
        features = observation if self._is_vector else self._flatten(observation)
        return self._shaped(self._decide(self._forward(self._normalize(features))), ())

    def act_batch(self, observations: Sequence[Observation]) -> Sequence[Action]:
        rows = observations if self._is_vector else [self._flatten(each) for each in observations]
        return self._shaped(self._decide(self._forward(self._normalize(np.array(rows)))), (len(rows),))

    def _flatten(self, observation: Observation) -> Any:
        """As the library does: parts in the space's order, and discrete ones one-hot."""
        return spaces.flatten(self._seen, observation)

    def _normalize(self, features: Any) -> np.ndarray:
        if self._scaling:
            mean, deviation, low, high = self._scaling
            features = np.minimum(np.maximum((features - mean) / deviation, low), high)
        return np.asarray(features, np.float32)

    def _forward(self, x: np.ndarray) -> np.ndarray:
        (weight, bias), *later = self._layers
        x, activate = x.dot(weight) + bias, _ACTIVATIONS[self._activation]
        for weight, bias in later:
            x = activate(x).dot(weight) + bias
        return x

    def _decide(self, outputs: np.ndarray) -> np.ndarray:
        if not self._bounds:
            return self._choose(outputs)
        low, high = self._bounds
        if not self._squashed:
            return np.minimum(np.maximum(outputs, low), high)
        squashed = np.tanh(outputs.clip(-self._limit, self._limit) if self._limit > 0 else outputs)
        return low + _HALF * (squashed + _ONE) * (high - low)

    def _choose(self, scores: np.ndarray) -> np.ndarray:
        if isinstance(self._actions, spaces.Discrete):
            return scores.argmax(-1)
        if isinstance(self._actions, spaces.MultiDiscrete):
            groups = np.split(scores, np.cumsum(self._actions.nvec)[:-1], axis=-1)
            return np.stack([group.argmax(-1) for group in groups], axis=-1)
        return (scores > 0).astype(np.float32)

    def _shaped(self, actions: np.ndarray, batch: tuple[int, ...]) -> Action:
        return actions.reshape(*batch, *self._actions.shape or ()) if self._is_grid else actions


def _layers(
    algorithm: str, weights: Weights, seen: gymnasium.Space, actions: gymnasium.Space
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each layer's weights [inputs, outputs] and biases [outputs]."""
    layers, width = [], spaces.flatdim(seen)
    for module in _ACTING_MODULES[algorithm]:
        found = map(re.compile(rf"(policy\.{module}(?:\.(\d+))?)\.weight").fullmatch, weights)
        for match in sorted(filter(None, found), key=lambda match: int(match[2] or 0)):
            weight, bias = weights[match[0]], weights.get(f"{match[1]}.bias")
            if bias is None or weight.shape != (bias.size, width):
                raise InputError(f"The policy is damaged: {match[0]} does not take {width} numbers.")
            layers.append((np.asarray(weight, np.float32).T, np.asarray(bias, np.float32)))
            width = bias.size
    if not layers or width != spaces.flatdim(actions):
        raise InputError(f"The policy is damaged: its layers do not lead to actions of {actions}.")
    return layers


def _scaling(
    seen: gymnasium.Space, normalization: dict[str, Any] | None, weights: Weights
) -> tuple[np.ndarray, ...]:
    """The mean, deviation, and lower and upper limit [d] of the flattened observation; () if it isn't normalised."""
    if not (normalization and normalization["norm_obs"]):
        return ()
    limit, epsilon = normalization.get("clip_obs", 10.0), normalization.get("epsilon", 1e-8)
    means, deviations, limits = [], [], []
    for key, part in seen.items() if isinstance(seen, spaces.Dict) else [("all", seen)]:
        size, scaled = spaces.flatdim(part), f"observations.{key}.mean" in weights
        if scaled and weights[f"observations.{key}.mean"].size != size:
            raise InputError("Its VecNormalize statistics are those of other observations than its own.")
        means.append(np.ravel(weights[f"observations.{key}.mean"]) if scaled else np.zeros(size))
        deviations.append(
            np.sqrt(np.ravel(weights[f"observations.{key}.var"]) + epsilon) if scaled else np.ones(size)
        )
        limits.append(np.full(size, limit if scaled else np.inf))
    return np.concatenate(means), np.concatenate(deviations), -np.concatenate(limits), np.concatenate(limits)
