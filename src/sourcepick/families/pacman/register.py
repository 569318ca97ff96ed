"""Importing this lets ``gymnasium.make`` find the game as ``sourcepick/PacMan-v0``."""

import gymnasium

gymnasium.register("sourcepick/PacMan-v0", "sourcepick.families.pacman.family:make_env")
