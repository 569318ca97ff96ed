"""What the three algorithms share."""

from dataclasses import asdict, field
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

import gymnasium
import stable_baselines3
import torch
from pydantic import ConfigDict, Field, JsonValue, PositiveFloat, PositiveInt
from pydantic.dataclasses import dataclass
from stable_baselines3.common.base_class import BaseAlgorithm

from sourcepick.core.errors import InputError
from sourcepick.core.learner import Agent, Learner, MakeEnv, Weights
from sourcepick.core.versions import releases
from sourcepick.learners.sb3.agent import Isolation, ModelAgent
from sourcepick.learners.sb3.blueprint import Blueprint, SpacesOnly
from sourcepick.learners.sb3.models import build, restore
from sourcepick.learners.sb3.saved import read_saved, write_saved

STRICT = ConfigDict(extra="forbid", allow_inf_nan=False)
Share = Annotated[float, Field(ge=0, le=1)]


@dataclass(frozen=True, config=STRICT)
class StableBaselines(Learner):
    algorithm: ClassVar[type[BaseAlgorithm]]
    actions: ClassVar[tuple[type[gymnasium.Space], ...]]
    version = f"1, {releases(stable_baselines3, torch)}"

    policy: Literal["MlpPolicy", "CnnPolicy", "MultiInputPolicy"] | None = None
    """By default, the one that suits the observations."""
    policy_kwargs: dict[str, JsonValue] = field(default_factory=dict)
    """``activation_fn`` is the name of a class in ``torch.nn``."""
    normalize: bool = False
    """Whether to normalise observations and rewards with VecNormalize."""
    n_envs: PositiveInt = 1
    learning_rate: PositiveFloat = 3e-4
    gamma: Share = 0.99

    def settings(self) -> dict[str, Any]:
        return asdict(self)

    def arguments(self, warm: bool) -> dict[str, Any]:
        """The settings that go to the algorithm's constructor as they are."""
        apart = "policy", "policy_kwargs", "use_sde", "normalize", "n_envs"
        return {name: value for name, value in asdict(self).items() if name not in apart}

    def check(self, env: gymnasium.Env) -> None:
        name = self.algorithm.__name__.lower()
        if not isinstance(env.action_space, self.actions):
            raise InputError(
                f"{name} needs {' or '.join(kind.__name__ for kind in self.actions)} actions, but the action "
                f"space is {env.action_space}. dqn takes discrete actions, sac continuous ones, and ppo both."
            )
        try:
            self.start(lambda: SpacesOnly(env.observation_space, env.action_space), seed=0)
        except (AssertionError, MemoryError, RuntimeError, TypeError, ValueError) as error:
            raise InputError(f"{name} cannot learn this environment with these settings: {error}") from error

    def start(self, make_env: MakeEnv, seed: int, weights: Weights | None = None) -> Agent:
        isolation = Isolation(seed)
        with isolation:
            envs = [make_env() for _ in range(self.n_envs)]
            if weights is None:
                blueprint = Blueprint.design(self.algorithm, self.settings(), envs[0])
            else:
                blueprint = Blueprint.from_weights(weights, self.algorithm).fitted_to(envs[0])
            # A new model, not `load`, which would bring back the source's seed and optimiser.
            model = build(blueprint, envs, self.arguments(warm=weights is not None), isolation.seed)
            if weights is not None:
                restore(model, weights)
        return ModelAgent(make_env, model, blueprint, isolation, warm=weights is not None)

    def read(self, path: Path) -> Weights:
        weights = read_saved(path, self.algorithm, normalized=self.normalize)
        try:
            self._revive(weights)
        except (TypeError, InputError) as error:
            raise InputError(f"Cannot rebuild the network of {path}: {error}") from error
        return weights

    def export(self, weights: Weights, path: Path) -> bool:
        write_saved(self._revive(weights), path)
        return True

    def _revive(self, weights: Weights) -> BaseAlgorithm:
        """A model with these weights, and with no environment and no seed."""
        blueprint = Blueprint.from_weights(weights, self.algorithm)
        with Isolation(0):
            envs = [blueprint.stand_in() for _ in range(self.n_envs)]
            model = build(blueprint, envs, self.arguments(warm=True), seed=None)
        restore(model, weights)
        return model
