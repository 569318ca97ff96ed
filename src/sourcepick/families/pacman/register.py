"""Registers the game: ``gymnasium.make("sourcepick.families.pacman.register:PacMan-v0")``."""

import gymnasium

gymnasium.register("PacMan-v0", "sourcepick.families.pacman.family:make_env")
