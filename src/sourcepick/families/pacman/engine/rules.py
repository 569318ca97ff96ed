"""The rules of the game, as the two callbacks of a compiled game. docs/pacman.md states them."""

from typing import Any

import numpy as np
from numba import types

from sourcepick.core.compiled import (
    RESET,
    RUNNING,
    STEP,
    TERMINATED,
    callback,
    inline,
    kernel,
    pointer_to,
    scramble,
    uniform,
)
from sourcepick.families.pacman.engine.features import observe
from sourcepick.families.pacman.engine.records import (
    GAME,
    MARKS,
    NEVER,
    NO_PLACE,
    POWER_PILL,
    RANDOM,
    STANDARD,
    TABLES,
)
from sourcepick.families.pacman.engine.tracking import distance, track_food, track_her
from sourcepick.families.pacman.engine.vectors import full, store

MAX_STEPS = 2000
LAIR_TIME, LAIR_STAGGER = 40, 20
EDIBLE_TIME = 200
FIRST_GHOST_REWARD = 200
REACH = 2
PURSUIT = 0.8

game_at, tables_at = pointer_to(GAME), pointer_to(TABLES)


@inline
def _put(tables: Any, ghost: Any, place: int) -> None:
    ghost.place, ghost.node = place, tables.places[place].node


@inline
def _send_to_lair(tables: Any, ghost: Any, time: int) -> None:
    ghost.edible, ghost.lair = 0, time
    _put(tables, ghost, tables.exit)


@inline
def _move_her(game: Any, tables: Any, move: int) -> bool:
    """She moves, unless into a wall, and eats what is there. True if it was a power pill."""
    place = tables.nodes[game.her].after[move]
    if place != NO_PLACE:
        game.her = tables.places[place].node
    track_her(game, tables)
    food = game.food[game.her]
    if food:
        game.score += food
        game.food[game.her] = 0
        game.food_left -= 1
        track_food(game, tables, game.her)
    return food == POWER_PILL


@inline
def _choose(game: Any, tables: Any, ghost: Any) -> int:
    """The place that a ghost steps to."""
    here = tables.places[ghost.place]
    if here.options == 1:
        return here.onward[0]
    if game.ghost_type == RANDOM or uniform(game) >= PURSUIT:
        return here.onward[int(uniform(game) * here.options)]
    sign = -1 if ghost.edible and game.ghost_type == STANDARD else 1
    best, least = here.onward[0], 1 << 20
    for option in range(here.options):
        cost = sign * distance(game, tables, here.onward[option])
        if cost < least:
            best, least = here.onward[option], cost
    return best


@inline
def _move_ghost(game: Any, tables: Any, ghost: Any, frightened: bool) -> None:
    if frightened:
        ghost.edible = EDIBLE_TIME
    if frightened and ghost.place != tables.exit:
        _put(tables, ghost, tables.places[ghost.place].back)
    elif not ghost.edible or np.uint32(ghost.edible) % np.uint32(game.slowdown):
        _put(tables, ghost, _choose(game, tables, ghost))


@inline
def _collide(game: Any, tables: Any, ghost: Any) -> bool:
    """She eats a ghost that is within reach, if it is edible. True if it is hostile, and gets her."""
    if not ghost.edible:
        return True
    game.score += game.ghost_reward
    game.ghost_reward *= 2
    _send_to_lair(tables, ghost, LAIR_TIME)
    return False


@inline
def _advance(game: Any, tables: Any, move: int) -> bool:
    """One step of the game. True if it was the last. No ghost heeds another, so each takes its whole turn at once."""
    frightened = _move_her(game, tables, move)
    if frightened:
        game.ghost_reward = FIRST_GHOST_REWARD
    caught = False
    for number in range(game.ghost_count):
        ghost = game.ghosts[number]
        if not ghost.lair:
            _move_ghost(game, tables, ghost, frightened)
        ghost.distance = distance(game, tables, ghost.place)
        if ghost.distance <= REACH and not (ghost.lair or caught):
            caught = _collide(game, tables, ghost)
        if ghost.edible | ghost.lair:
            ghost.edible, ghost.lair = max(ghost.edible - 1, 0), max(ghost.lair - 1, 0)
    game.time += 1
    return caught or game.food_left == 0 or game.time >= MAX_STEPS


@kernel((types.intp,))
def take_stock(state: int) -> None:
    """Work out all that follows from where she, the ghosts and the food are."""
    game = game_at(state)
    tables = tables_at(game.tables)
    for segment in range(tables.segment_count + 1):
        store(game.offsets[segment], full(MARKS, NEVER), 0)
    game.food_left = 0
    for node in range(tables.node_count):
        if tables.food[node]:
            game.food_left += game.food[node] > 0
            track_food(game, tables, node)
    track_her(game, tables)
    for number in range(game.ghost_count):
        game.ghosts[number].distance = distance(game, tables, game.ghosts[number].place)
    observe(game, tables)


@callback(RESET)
def reset(state: int, seed: int) -> None:
    game = game_at(state)
    tables = tables_at(game.tables)
    game.random = scramble(seed)
    game.time = game.score = 0
    game.her, game.ghost_reward = tables.start, FIRST_GHOST_REWARD
    for node in range(tables.node_count):
        game.food[node] = tables.food[node]
    for number in range(game.ghost_count):
        _send_to_lair(tables, game.ghosts[number], LAIR_TIME + LAIR_STAGGER * number)
    take_stock(state)


@callback(STEP)
def step(state: int, move: int) -> tuple[float, int]:
    game = game_at(state)
    tables = tables_at(game.tables)
    score = game.score
    over = _advance(game, tables, move)
    observe(game, tables)
    return float(game.score - score), TERMINATED if over else RUNNING
