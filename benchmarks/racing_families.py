"""Families on which races are replayed: every policy's return on every task and seed, played once and cached.

A race draws its seeds from the stored ones with replacement, so the stored means are the true ones.
"""

from pathlib import Path

import numpy as np
from racing_classic import cartpole, mountain_car, pendulum, swing_up
from racing_control import arm, landing, point_mass, reactor, servo
from racing_games import lake, pacman
from racing_operations import dispatching, drilling, inventory, maintenance, pricing
from racing_played import TASKS, Played
from racing_set_aside import SET_ASIDE

__all__ = ["DEVELOPED_ON", "SET_ASIDE", "TASKS", "Played", "load"]

DEVELOPED_ON = {
    "inventory": inventory,
    "Pac-Man": pacman,
    "point mass": point_mass,
    "CartPole": cartpole,
    "Pendulum": pendulum,
    "lake": lake,
    "maintenance": maintenance,
    "landing": landing,
    "servo": servo,
    "pricing": pricing,
    "arm": arm,
    "reactor": reactor,
    "MountainCar": mountain_car,
    "swing-up": swing_up,
    "dispatching": dispatching,
    "drilling": drilling,
}


def load(name: str, cache: Path) -> Played:
    path = cache / f"{name}.npz"
    if not path.exists():
        cache.mkdir(parents=True, exist_ok=True)
        np.savez(path, **(DEVELOPED_ON | SET_ASIDE)[name](np.random.default_rng(0))._asdict())
    return Played(**np.load(path))
