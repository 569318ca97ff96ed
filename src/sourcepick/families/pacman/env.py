"""The game as a Gymnasium environment."""

from functools import cached_property
from typing import Any

import gymnasium
import numpy as np

from sourcepick.core.compiled import RUNNING, CompiledGame, call_reset, call_step
from sourcepick.core.runtime.memory import aligned_zeros
from sourcepick.families.pacman.engine import rules
from sourcepick.families.pacman.engine.records import FEATURES, GAME, GHOST_TYPES
from sourcepick.families.pacman.engine.tables import build_tables
from sourcepick.families.pacman.maze import MOVES, Maze


class PacManEnv(gymnasium.Env):
    """Actions are up, right, down and left; a move into a wall leaves her where she is.

    An observation has a row for each move: its seven features and a 1, or all zeros if the move is illegal.
    The reward is the change in score. The limit of 2,000 steps is a rule of the game, so it terminates.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 50, "action_features": True}  # noqa: RUF012

    def __init__(
        self, maze: Maze, ghost_type: str, slowdown: int, ghosts: int, render_mode: str | None = None
    ) -> None:
        self.maze, self.render_mode, self._heading = maze, render_mode, 1
        self._attach(aligned_zeros(1, GAME))
        self.game["ghost_type"] = GHOST_TYPES.index(ghost_type)
        self.game["slowdown"], self.game["ghost_count"] = slowdown, ghosts

    def _attach(self, games: np.ndarray) -> None:
        self._games, self.tables = games, build_tables(self.maze)
        self.game = games[0]
        """The ``records.GAME`` record."""
        self.game["tables"] = self.tables.ctypes.data
        self.callbacks = CompiledGame(
            rules.reset.address,
            rules.step.address,
            games.ctypes.data,
            self.game["features"],
            self.game["legal"],
        )

    @property
    def compiled(self) -> CompiledGame | None:
        """The game for a compiled learner, unless a subclass may have changed what a step does."""
        return self.callbacks if type(self) is PacManEnv else None

    def __getstate__(self) -> dict[str, Any]:
        # Addresses mean nothing in a copy or in another process.
        derived = ("tables", "game", "callbacks")
        return {name: value for name, value in vars(self).items() if name not in derived}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._attach(self._games)

    # A study makes environments by the million and never looks at their spaces, which are slow to make.
    @cached_property
    def action_space(self) -> gymnasium.Space:  # type: ignore[override]
        return gymnasium.spaces.Discrete(len(MOVES))

    @cached_property
    def observation_space(self) -> gymnasium.Space:  # type: ignore[override]
        return gymnasium.spaces.Box(0.0, 1.0, (len(MOVES), FEATURES), np.float64)

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        seed = int(self.np_random.integers(2**62)) if seed is None else seed % 2**63
        call_reset(self.callbacks.reset, self.callbacks.state, seed)
        self._heading = 1
        return self.callbacks.features.copy(), self._info()

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict]:
        if not 0 <= action < len(MOVES):
            raise ValueError(f"An action is 0, 1, 2 or 3 ({', '.join(MOVES)}), not {action!r}.")
        if not self.callbacks.legal.any():
            raise gymnasium.error.ResetNeeded("Call reset() before step().")
        self._heading = int(action)
        reward, outcome = call_step(self.callbacks.step, self.callbacks.state, self._heading)
        return self.callbacks.features.copy(), reward, outcome != RUNNING, False, self._info()

    def render(self) -> Any:
        from sourcepick.families.pacman.picture import draw

        return draw(self.maze, self.game, self._heading) if self.render_mode else None

    def _info(self) -> dict[str, Any]:
        return {"action_mask": self.callbacks.legal.astype(np.int8), "score": int(self.game["score"])}
