"""Making sure that every episode ends."""

from typing import Any

import gymnasium
from gymnasium.wrappers import TimeLimit

from sourcepick.core.errors import InputError

LONGEST_EPISODE = 100_000


class Watchdog(gymnasium.Wrapper):
    """Refuses an endless episode. Cutting it short instead would silently change the task."""

    steps = 0

    def reset(self, **options: Any) -> Any:  # type: ignore[override]
        self.steps = 0
        return self.env.reset(**options)

    def step(self, action: Any) -> Any:
        self.steps += 1
        if self.steps > LONGEST_EPISODE:
            raise InputError(
                f"An episode did not end in {LONGEST_EPISODE:,} steps. Give the environment a time limit: "
                "max_episode_steps under [family.fixed], or gymnasium.wrappers.TimeLimit."
            )
        return self.env.step(action)


def bounded(env: Any) -> gymnasium.Env:
    """The environment itself if it has a time limit, and otherwise under a Watchdog."""
    if not isinstance(env, gymnasium.Env):
        raise InputError(f"The family must make a gymnasium.Env, but gave {type(env).__name__}.")
    layer = env
    while isinstance(layer, gymnasium.Wrapper):
        if isinstance(layer, TimeLimit):
            return env
        layer = layer.env
    return Watchdog(env)
