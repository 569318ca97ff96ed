"""All that it takes to rebuild a policy around its parameters, as JSON."""

import json
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium import spaces
from stable_baselines3.common.preprocessing import is_image_space

from sourcepick.core.errors import InputError
from sourcepick.core.learner import Weights

_KEY = "blueprint"


class SpacesOnly(gymnasium.Env):
    """Stands in for an environment where a model is built but never played."""

    def __init__(self, observation_space: gymnasium.Space, action_space: gymnasium.Space) -> None:
        self.observation_space, self.action_space = observation_space, action_space


@dataclass(frozen=True)
class Blueprint:
    algorithm: str
    policy: str
    policy_kwargs: dict[str, Any]
    use_sde: bool
    normalization: dict[str, Any] | None
    """The arguments of VecNormalize, if the policy has one."""
    observation_space: dict[str, Any]
    action_space: dict[str, Any]

    @classmethod
    def design(cls, algorithm: type, settings: dict[str, Any], env: gymnasium.Env) -> Self:
        """A new policy for the environment."""
        seen = env.observation_space
        if isinstance(seen, spaces.Dict):
            keys = [key for key, part in seen.items() if _is_vector(part)]
            policy, normalization = "MultiInputPolicy", {"norm_obs": bool(keys), "norm_obs_keys": keys}
        else:
            policy = "CnnPolicy" if is_image_space(seen) else "MlpPolicy"
            normalization = {"norm_obs": _is_vector(seen)}
        return cls(
            algorithm.__name__,
            settings["policy"] or policy,
            settings["policy_kwargs"],
            settings.get("use_sde", False),
            normalization if settings["normalize"] else None,
            describe(seen),
            describe(env.action_space),
        )

    @classmethod
    def from_weights(cls, weights: Weights, algorithm: type) -> Self:
        if _KEY not in weights:
            raise InputError(f"These weights are not those of a {algorithm.__name__} policy.")
        blueprint = cls(**json.loads(str(weights[_KEY])))
        if blueprint.algorithm != algorithm.__name__:
            raise InputError(f"This is a {blueprint.algorithm} policy; the learner is {algorithm.__name__}.")
        return blueprint

    def as_weights(self) -> dict[str, np.ndarray]:
        return {_KEY: np.array(json.dumps(asdict(self)))}

    def fitted_to(self, env: gymnasium.Env) -> Self:
        """The same policy on another task, whose spaces may have other bounds."""
        return replace(
            self, observation_space=describe(env.observation_space), action_space=describe(env.action_space)
        )

    def stand_in(self) -> SpacesOnly:
        return SpacesOnly(_space(self.observation_space), _space(self.action_space))


def describe(space: Any) -> dict[str, Any]:
    """The space's class and constructor arguments. It may be real, or an inert copy out of a pickle."""
    match kind := type(space).__name__:
        case "Box":
            # One number serves for a bound that is the same everywhere, as an image's are.
            low, high = (b.flat[0] if (b == b.flat[0]).all() else b for b in (space.low, space.high))
            arguments = {"low": low, "high": high, "shape": space.low.shape, "dtype": space.low.dtype.name}
        case "Discrete":
            if getattr(space, "start", 0) != 0:
                raise InputError(
                    f"Stable-Baselines3 needs Discrete spaces that start at 0, not {space.start}."
                )
            arguments = {"n": space.n}
        case "MultiBinary":
            arguments = {"n": space.n}
        case "MultiDiscrete":
            arguments = {"nvec": space.nvec}
        case "Dict":
            return {"kind": kind, "parts": {key: describe(part) for key, part in space.spaces.items()}}
        case _:
            raise InputError(
                f"Stable-Baselines3 cannot take a {kind} space. "
                "For observations, wrap the environment in gymnasium.wrappers.FlattenObservation."
            )
    return {"kind": kind} | {name: np.asarray(value).tolist() for name, value in arguments.items()}


def _space(description: dict[str, Any]) -> gymnasium.Space:
    match description:
        case {"kind": "Box", "low": low, "high": high, "shape": shape, "dtype": dtype}:
            return spaces.Box(np.full(shape, low, dtype), np.full(shape, high, dtype), dtype=dtype)
        case {"kind": "Dict", "parts": parts}:
            return spaces.Dict([(key, _space(part)) for key, part in parts.items()])
        case {"kind": "MultiDiscrete", "nvec": nvec}:
            return spaces.MultiDiscrete(nvec)
        case {"kind": "MultiBinary", "n": n}:
            return spaces.MultiBinary(n)
    return spaces.Discrete(description["n"])


def _is_vector(space: gymnasium.Space) -> bool:
    return isinstance(space, spaces.Box) and not is_image_space(space)
