"""All that it takes to rebuild a policy around its parameters, as JSON."""

import json
import math
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium import spaces

from sourcepick.core.errors import InputError
from sourcepick.core.learner import Weights
from sourcepick.core.spaces import SpacesOnly, how_to_flatten, layout, misfit

ON_POLICY = "PPO", "A2C"
_KEY = "blueprint"
"""Its name among stored weights."""
_SMALLEST_IMAGE = 36
"""The least height and width that the library's convolutional network takes."""


@dataclass(frozen=True)
class Architecture:
    algorithm: str
    policy: str
    policy_kwargs: dict[str, Any]
    use_sde: bool
    normalization: dict[str, Any] | None
    """The arguments of VecNormalize, if the policy has one."""
    observation_space: dict[str, Any]
    action_space: dict[str, Any]

    @classmethod
    def design(cls, algorithm: str, settings: dict[str, Any], env: gymnasium.Env) -> Self:
        """A new policy for the environment."""
        seen = as_observed(env.observation_space)
        if isinstance(seen, spaces.Dict):
            keys = [key for key, part in seen.items() if _is_vector(part)]
            policy, normalization = "MultiInputPolicy", {"norm_obs": bool(keys), "norm_obs_keys": keys}
        else:
            policy = "CnnPolicy" if is_image(seen) and not _is_small_image(seen) else "MlpPolicy"
            normalization = {"norm_obs": _is_vector(seen)}
        if settings["policy"] == "CnnPolicy" and _is_small_image(seen):
            raise InputError(
                f'CnnPolicy needs images of {_SMALLEST_IMAGE} pixels a side. Set policy = "MlpPolicy".'
            )
        return cls(
            algorithm,
            settings["policy"] or policy,
            settings["policy_kwargs"],
            settings.get("use_sde", False),
            normalization if settings["normalize"] else None,
            *describe_spaces(seen, env.action_space),
        )

    @classmethod
    def from_weights(cls, weights: Weights) -> Self:
        try:
            architecture = cls(**json.loads(str(weights[_KEY])))
            declared = architecture._least_parameters()
        except (KeyError, TypeError, ValueError, RecursionError):
            raise InputError("These weights are not those of a Stable-Baselines3 policy.") from None
        if declared > (held := sum(array.size for array in weights.values())):
            raise InputError(
                f"The policy declares over {declared:,} parameters, but holds {held:,}. It is damaged."
            )
        return architecture

    def as_weights(self) -> dict[str, np.ndarray]:
        return {_KEY: np.array(json.dumps(asdict(self)))}

    def fitted_to(self, observation_space: gymnasium.Space, action_space: gymnasium.Space) -> Self:
        """The same policy on another task, whose spaces may have other bounds."""
        seen = as_observed(observation_space)
        own = self.stand_in
        if layout(_channels_first(own.observation_space)) != layout(_channels_first(seen)):
            raise misfit("observations", layout(own.observation_space), observation_space)
        if layout(own.action_space) != layout(action_space):
            raise misfit("actions", layout(own.action_space), action_space)
        observations, actions = describe_spaces(seen, action_space)
        fitted = replace(self, observation_space=observations, action_space=actions)
        return self if fitted == self else fitted  # which has built its spaces already

    @cached_property
    def stand_in(self) -> SpacesOnly:
        return SpacesOnly(_space(self.observation_space), _space(self.action_space))

    def _least_parameters(self) -> int:
        """So that a small file cannot have a huge network built."""
        widths = _size(self.observation_space), _size(self.action_space)
        return max(*widths, _hidden_weights(self.policy_kwargs.get("net_arch") or []))


def describe_spaces(observation_space: Any, action_space: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """Each space's class and constructor arguments. They may be real, or Records out of a pickle."""
    try:
        return _describe(observation_space), _describe(action_space)
    except NotImplementedError as kind:
        raise InputError(
            f"Stable-Baselines3 cannot take a {kind} space. {how_to_flatten(observation_space)}"
        ) from None


def _describe(space: Any, nested: bool = False) -> dict[str, Any]:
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
        case "Dict" if not nested:
            return {"kind": kind, "parts": {key: _describe(part, True) for key, part in space.spaces.items()}}
        case _:
            raise NotImplementedError(f"nested {kind}" if kind == "Dict" else kind)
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


def _size(description: dict[str, Any]) -> int:
    if "parts" in description:
        return sum(map(_size, description["parts"].values()))
    return math.prod(np.ravel(description.get("shape", description.get("n", 1))).tolist())


def _hidden_weights(net_arch: list[Any] | dict[str, Any]) -> int:
    if isinstance(net_arch, dict):
        return max(map(_hidden_weights, net_arch.values()), default=0)
    widths = [1, *(each for each in net_arch if not isinstance(each, dict))]
    branches = sum(_hidden_weights(each) for each in net_arch if isinstance(each, dict))
    return branches + sum(int(before) * int(after) for before, after in pairwise(widths))


def is_image(space: gymnasium.Space) -> bool:
    """As Stable-Baselines3 decides it."""
    if not (isinstance(space, spaces.Box) and len(space.shape) == 3 and space.dtype == np.uint8):
        return False
    return bool((space.low == 0).all() and (space.high == 255).all())


def as_observed(space: gymnasium.Space) -> gymnasium.Space:
    """The library convolves every image in a dictionary, so one that is too small is shown to it as plain numbers."""
    if not isinstance(space, spaces.Dict):
        return space
    return spaces.Dict(
        [(k, spaces.Box(0, 255, part.shape) if _is_small_image(part) else part) for k, part in space.items()]
    )


def _channels_first(space: gymnasium.Space) -> gymnasium.Space:
    """A saved model has its images in this order, whatever its environment's."""
    if isinstance(space, spaces.Dict):
        return spaces.Dict([(key, _channels_first(part)) for key, part in space.items()])
    if is_image(space) and np.argmin(shape := space.shape or ()) != 0:
        return spaces.Box(0, 255, (shape[2], *shape[:2]), np.uint8)
    return space


def _is_small_image(space: gymnasium.Space) -> bool:
    return is_image(space) and sorted(space.shape or ())[1] < _SMALLEST_IMAGE


def _is_vector(space: gymnasium.Space) -> bool:
    return isinstance(space, spaces.Box) and not is_image(space)
