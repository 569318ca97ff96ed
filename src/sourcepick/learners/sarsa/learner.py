"""The Sarsa learner. Nothing here loads numba until an agent starts."""

from typing import Any

from sourcepick.core.learner import Agent, Learner, MakeEnv, Weights
from sourcepick.learners.sarsa.settings import parse_settings


class Sarsa(Learner):
    """Linear Sarsa(λ). docs/sarsa.md lists the settings; from Python, write ``lambda_`` for ``lambda``."""

    def __init__(self, **settings: Any) -> None:
        self._settings = parse_settings(settings)

    def start(self, make_env: MakeEnv, seed: int, weights: Weights | None = None) -> Agent:
        from sourcepick.learners.sarsa.agent import SarsaAgent

        return SarsaAgent(make_env, self._settings, seed, weights)

    def settings(self) -> dict[str, Any]:
        return self._settings.model_dump(by_alias=True)
