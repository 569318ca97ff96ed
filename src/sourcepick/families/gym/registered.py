"""Families named by a Gymnasium id."""

from collections.abc import Callable
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec, load_env_creator

from sourcepick.core.errors import InputError
from sourcepick.core.runtime.plugins import load_object
from sourcepick.core.task import Parameters, is_number
from sourcepick.families.gym.factory import Factory
from sourcepick.families.gym.physics import constants, settable, vary, with_switches
from sourcepick.families.gym.rollouts import playing
from sourcepick.families.load import BUILT_IN
from sourcepick.families.parameters import TIME_LIMIT, is_plain


class Registered(Factory):
    """A parameter is an argument of the constructor, or else an attribute of the environment."""

    def __init__(self, name: str, folder: Path = Path()) -> None:
        self.spec = _find_spec(name, folder)
        super().__init__(_constructor(self.spec), folder)
        self.required = [name for name in self.required if name not in self.spec.kwargs]
        self.defaults = {k: v for k, v in (self.defaults | self.spec.kwargs).items() if is_plain(v)}
        self._settable: list[str] | None = None

    def _build(self, arguments: dict[str, Any]) -> gymnasium.Env:
        passed = {name: value for name, value in arguments.items() if self._is_argument(name)}
        env = gymnasium.make(self.spec, disable_env_checker=True, **passed)
        return vary(env, **{name: value for name, value in arguments.items() if name not in passed})

    def _is_argument(self, name: str) -> bool:
        return self.takes_any or name in self.arguments or name == TIME_LIMIT

    def _names(self, parameters: Parameters) -> list[str]:
        if self._settable is None:
            required = {name: parameters[name] for name in self.required}
            with playing(self, required) as env:
                self._settable = settable(env)
                self.defaults |= {k: float(v) if is_number(v) else v for k, v in constants(env).items()}
            if self.spec.max_episode_steps:
                self.defaults[TIME_LIMIT] = self.spec.max_episode_steps
        return list(dict.fromkeys([*self._settable, *super()._names(parameters)]))

    def complete(self, parameters: Parameters) -> Parameters:
        completed = super().complete(with_switches(self.spec.name, parameters))
        for name, value in completed.items():
            if is_number(self.defaults.get(name)) and not is_number(value):
                raise InputError(f"{name} must be a number, but is {value!r}.")
        return completed


def _find_spec(name: str, folder: Path) -> EnvSpec:
    module, _, env_id = name.rpartition(":")
    if module:
        load_object(f"{module}:__name__", folder)  # Importing it registers its environments.
    if env_id not in gymnasium.registry:
        close = get_close_matches(env_id, [*BUILT_IN, *reversed(gymnasium.registry)], n=1)
        remedy = (
            f"Did you mean {close[0]!r}?"
            if close
            else "Give a Gymnasium id such as CartPole-v1. Name your own code as module:factory, or as "
            "module:Env-v0 if the module registers that id."
        )
        raise InputError(f"Unknown family {env_id!r}. {remedy}")
    return gymnasium.registry[env_id]


def _constructor(spec: EnvSpec) -> Callable[..., Any]:
    try:
        return spec.entry_point if callable(spec.entry_point) else load_env_creator(str(spec.entry_point))
    except (ImportError, gymnasium.error.Error) as error:
        raise InputError(f"Cannot load {spec.id}: {error}") from error
