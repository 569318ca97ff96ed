"""Building a model, and moving what it has learned in and out as plain arrays."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any

import gymnasium
import numpy as np
import stable_baselines3 as sb3
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv, VecNormalize

from sourcepick.core.errors import InputError, unknown
from sourcepick.core.learner import Weights
from sourcepick.learners.sb3.blueprint import Blueprint

_ALGORITHMS: dict[str, Any] = {"PPO": sb3.PPO, "SAC": sb3.SAC, "DQN": sb3.DQN}
_ACTIVATIONS = torch.nn.modules.activation.__all__
_MOMENTS = "mean", "var", "count"


def build(
    blueprint: Blueprint, envs: Sequence[gymnasium.Env], arguments: Mapping[str, Any], seed: int | None
) -> BaseAlgorithm:
    """An untrained model."""
    env: VecEnv = DummyVecEnv([lambda each=each: each for each in envs])  # type: ignore[misc]
    if blueprint.normalization is not None:
        env = VecNormalize(env, gamma=arguments["gamma"], **blueprint.normalization)
    network = deepcopy(blueprint.policy_kwargs)
    if activation := network.get("activation_fn"):
        if activation not in _ACTIVATIONS:
            raise unknown("activation_fn", activation, _ACTIVATIONS)
        network["activation_fn"] = getattr(torch.nn, activation)
    noise = {"use_sde": True} if blueprint.use_sde else {}
    model = _ALGORITHMS[blueprint.algorithm](
        blueprint.policy, env, policy_kwargs=network, seed=seed, device="cpu", **noise, **arguments
    )
    model.set_logger(Logger(None, []))  # The default one leaves a folder behind for every run.
    return model


def learned(
    policy: Mapping[str, torch.Tensor], log_ent_coef: torch.Tensor | None, normalizer: Any | None
) -> dict[str, np.ndarray]:
    """Copies of a policy's parameters, SAC's entropy coefficient, and a VecNormalize's statistics."""
    arrays = {f"policy.{name}": tensor.numpy().copy() for name, tensor in policy.items()}
    if log_ent_coef is not None:
        arrays["log_ent_coef"] = log_ent_coef.detach().numpy().copy()
    for name, statistics in _statistics(normalizer).items():
        arrays |= {f"{name}.{moment}": np.array(getattr(statistics, moment)) for moment in _MOMENTS}
    return arrays


def restore(model: BaseAlgorithm, weights: Weights) -> None:
    """Put what ``learned`` took out into a new model, whose optimiser stays fresh."""
    parameters = {
        k.removeprefix("policy."): torch.tensor(v) for k, v in weights.items() if k.startswith("policy.")
    }
    try:
        model.policy.load_state_dict(parameters)
    except RuntimeError as error:
        raise InputError(
            f"The policy does not fit the spaces {model.observation_space} and {model.action_space}. "
            f"Was it trained on another environment? {error}"
        ) from error
    if (log_ent_coef := getattr(model, "log_ent_coef", None)) is not None and "log_ent_coef" in weights:
        log_ent_coef.data = torch.tensor(weights["log_ent_coef"])
    for name, statistics in _statistics(model.get_vec_normalize_env()).items():
        for moment in _MOMENTS:
            setattr(statistics, moment, np.array(weights[f"{name}.{moment}"])[()])


def _statistics(normalizer: Any | None) -> dict[str, Any]:
    if normalizer is None:
        return {}
    observations = normalizer.obs_rms if normalizer.norm_obs else {}
    if not isinstance(observations, dict):
        observations = {"all": observations}
    return {"returns": normalizer.ret_rms} | {f"observations.{k}": v for k, v in observations.items()}
