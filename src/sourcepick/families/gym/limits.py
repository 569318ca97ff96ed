"""Taking an environment from the user, and making sure that its episodes end."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import gymnasium
from gymnasium.wrappers import TimeLimit

from sourcepick.core.errors import InputError
from sourcepick.core.learner import MakeEnv

LONGEST_EPISODE = 100_000


class Watchdog(gymnasium.Wrapper):
    """Refuses an endless episode. Cutting it short instead would silently change the task."""

    steps = 0

    def reset(self, **kwargs: Any) -> Any:  # type: ignore[override]
        self.steps = 0
        return self.env.reset(**kwargs)  # Gymnasium's checker insists on this name

    def step(self, action: Any) -> Any:
        self.steps += 1
        if self.steps > LONGEST_EPISODE:
            raise InputError(
                f"An episode did not end in {LONGEST_EPISODE:,} steps. Give the environment a time limit: "
                "max_episode_steps under [family.fixed], or gymnasium.wrappers.TimeLimit."
            )
        return self.env.step(action)


@contextmanager
def environment(given: gymnasium.Env | MakeEnv | str) -> Iterator[gymnasium.Env]:
    """An environment, the one that a function makes, or the one of an id. One that is made here is closed."""
    if isinstance(given, str):
        try:
            made = gymnasium.make(given, disable_env_checker=True)
        except (gymnasium.error.Error, ImportError) as error:
            raise InputError(f"Cannot make the environment {given!r}: {error}") from error
    elif callable(given) and not isinstance(given, gymnasium.Env):
        made = given()
    else:
        yield _gymnasiums(given)
        return
    with closing(_gymnasiums(made)):
        yield made


def bounded(env: gymnasium.Env) -> gymnasium.Env:
    """The environment itself if it has a time limit, and otherwise under a Watchdog."""
    return env if _time_limits(env) else Watchdog(env)


def limited(env: gymnasium.Env, steps: int) -> gymnasium.Env:
    """The environment with this time limit in place of any that it has, which might be shorter."""
    limits = _time_limits(env)
    for limit in limits:
        limit._max_episode_steps = steps
    return env if limits else TimeLimit(env, steps)


def _time_limits(env: gymnasium.Env) -> list[TimeLimit]:
    inner = _time_limits(env.env) if isinstance(env, gymnasium.Wrapper) else []
    return [env, *inner] if isinstance(_gymnasiums(env), TimeLimit) else inner  # type: ignore[list-item]


def _gymnasiums(env: object) -> gymnasium.Env:
    if isinstance(env, gymnasium.Env):
        return env
    kind = type(env)
    if any(base.__module__.partition(".")[0] == "gym" for base in kind.__mro__):
        raise InputError(
            "This environment is of the old package gym, not of Gymnasium. Install shimmy, and wrap it: "
            "shimmy.GymV26CompatibilityV0(env=env), or GymV21CompatibilityV0 before gym 0.26."
        )
    if hasattr(env, "num_envs"):
        raise InputError(f"A {kind.__name__} is a vectorised environment. Give a single gymnasium.Env.")
    raise InputError(f"An environment must be a gymnasium.Env, but this is a {kind.__name__}.")
