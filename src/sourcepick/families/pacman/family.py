"""The family of Ms. Pac-Man tasks. Nothing here loads numba until a task is played."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sourcepick.core.errors import InputError, unknown
from sourcepick.core.family import Family
from sourcepick.core.task import Attributes, Parameters
from sourcepick.families.pacman.attributes import maze_attributes
from sourcepick.families.pacman.engine.records import GHOST_TYPES, MAX_GHOSTS, MAX_SLOWDOWN
from sourcepick.families.pacman.maze import Maze
from sourcepick.families.pacman.maze_files import BUILT_IN, load_maze

if TYPE_CHECKING:
    from sourcepick.families.pacman.env import PacManEnv

DEFAULTS = {"maze": 1, "ghost_type": "standard", "slowdown": 2, "ghosts": 4}


class PacMan(Family):
    """Tasks differ in ``maze`` (1 to 4, or a file), ``ghost_type``, ``slowdown`` and ``ghosts``."""

    def complete(self, parameters: Parameters) -> Parameters:
        task = _checked(parameters)
        self._maze(task)
        return task

    def make(self, parameters: Parameters, render_mode: str | None = None) -> PacManEnv:
        from sourcepick.families.pacman.env import PacManEnv

        task = _checked(parameters)
        return PacManEnv(self._maze(task), task["ghost_type"], task["slowdown"], task["ghosts"], render_mode)

    def attributes(self, parameters: Parameters) -> Attributes:
        task = _checked(parameters)
        return {
            "ghosts": task["ghosts"],
            "slowdown": task["slowdown"],
            **{f"ghost_type_{name}": int(name == task["ghost_type"]) for name in GHOST_TYPES},
            **maze_attributes(self._maze(task)),
        }

    def files(self, parameters: Parameters) -> Sequence[Path]:
        maze = _checked(parameters)["maze"]
        return [self.folder / maze] if isinstance(maze, str) else []

    def revision(self, parameters: Parameters) -> str:
        maze = self._maze(_checked(parameters))
        return (
            "one step" if maze.graph.nnz < maze.degrees.sum() else ""
        )  # to a neighbour that two moves lead to

    def learner_defaults(self, learner: str) -> dict[str, Any]:
        return {"features": "given"} if learner == "sarsa" else {}

    def _maze(self, task: Parameters) -> Maze:
        return load_maze(task["maze"], self.folder)


def make_env(render_mode: str | None = None, **parameters: Any) -> PacManEnv:
    """One task's environment; a parameter that is left out takes its default."""
    return PacMan().make(parameters, render_mode)


def _checked(parameters: Parameters) -> dict[str, Any]:
    task: dict[str, Any] = {**DEFAULTS, **parameters}
    if len(task) > len(DEFAULTS):
        raise unknown("Pac-Man parameter", next(name for name in task if name not in DEFAULTS), DEFAULTS)
    if (ghost_type := str(task["ghost_type"]).strip().lower()) not in GHOST_TYPES:
        raise unknown("ghost_type", task["ghost_type"], GHOST_TYPES)
    if isinstance(maze := task["maze"], str | Path) and _number(maze) is None:
        maze = str(maze)
    else:
        maze = _from_one_to(len(BUILT_IN), "maze", maze, ", or the path of a maze file")
    return {
        "maze": maze,
        "ghost_type": ghost_type,
        "slowdown": _from_one_to(MAX_SLOWDOWN, "slowdown", task["slowdown"]),
        "ghosts": _from_one_to(MAX_GHOSTS, "ghosts", task["ghosts"]),
    }


def _number(value: Any) -> float | None:
    try:
        return float(str(value))
    except ValueError:
        return None


def _from_one_to(limit: int, name: str, value: Any, otherwise: str = "") -> int:
    number = _number(value)
    if number is None or number not in range(1, limit + 1):
        raise InputError(f"{name} must be a whole number from 1 to {limit}{otherwise}, not {value!r}.")
    return int(number)
