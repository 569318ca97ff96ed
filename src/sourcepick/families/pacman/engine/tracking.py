"""What the walks look up: how far things are, which segments they lie on, and how soon ghosts can come."""

from typing import Any

import numpy as np

from sourcepick.core.compiled import inline
from sourcepick.families.pacman.engine.records import HORIZON, LANES, MAX_GHOSTS, NEVER, PILL
from sourcepick.families.pacman.engine.vectors import full, load, lowest_bit, minimum, rarely, store, where

GHOST_BITS = (1 << MAX_GHOSTS) - 1
POWER_BITS = ~GHOST_BITS


@inline
def track_her(game: Any, tables: Any) -> None:
    """The shortest path from her to each landmark, which leaves by one end of her stretch."""
    here = tables.nodes[game.her].where
    for block in range(tables.blocks):
        by_one = load(tables.distance[block, here.ends[0]], LANES, 0) + here.to_ends[0]
        by_other = load(tables.distance[block, here.ends[1]], LANES, 0) + here.to_ends[1]
        store(game.away, minimum(by_one, by_other), block)


@inline
def distance(game: Any, tables: Any, place: int) -> int:
    """The shortest path from her to a place's node: through one end of its stretch, or inside it."""
    here, there = tables.nodes[game.her].where, tables.places[place].where
    shortest = min(game.away[there.ends[0]] + there.to_ends[0], game.away[there.ends[1]] + there.to_ends[1])
    if rarely(here.stretch == there.stretch):
        return min(shortest, abs(here.to_ends[0] - there.to_ends[0]))
    return shortest


@inline
def track_food(game: Any, tables: Any, node: int) -> None:
    """Bring the segments through a node up to date after its food has appeared or gone."""
    spot, food = tables.nodes[node], game.food[node]
    for way in range(spot.degree):
        index = np.int64(spot.places[way])
        segment, offset = tables.places[index].segment, np.int64(tables.places[index].offset)
        if spot.landmark:
            bit = 1 << spot.landmark
            game.marks[segment] = game.marks[segment] | bit if food else game.marks[segment] & ~bit
            game.offsets[segment, spot.landmark] = offset if food else NEVER
        elif offset >= game.last_pill[segment]:
            while offset > 0 and game.food[tables.places[index].node] != PILL:
                index, offset = index - 1, offset - 1
            game.last_pill[segment] = offset


@inline
def track_ghosts(game: Any, tables: Any) -> None:
    """Which ghosts are hostile and which edible, how soon they can come, and where walks come upon them."""
    out = edible = 0
    for number in range(MAX_GHOSTS):  # a fixed count is quicker
        out |= (game.ghosts[number].lair == 0) << number
        edible |= (game.ghosts[number].edible != 0) << number
    out &= (1 << game.ghost_count) - 1
    game.hostile, game.edible = out & ~edible, out & edible
    _track_threats(game, tables)
    _track_marks(game, tables)


@inline
def _track_marks(game: Any, tables: Any) -> None:
    """Mark the segments on which a walk finds an edible ghost or meets a hostile one."""
    count = game.haunted_count
    while count:
        count -= np.uint64(1)
        segment = game.haunted[count]
        game.marks[segment] &= POWER_BITS
        store(game.offsets[segment], full(MAX_GHOSTS, NEVER), 0)
    out = game.hostile | game.edible
    while out:
        number = lowest_bit(out)
        out &= out - 1
        ghost = game.ghosts[number]
        place = tables.places[ghost.place]
        count = _haunt(game, count, number, place.against)
        if rarely(place.options > 1):
            for option in range(1, place.options):
                count = _haunt(game, count, number, tables.places[tables.places[place.onward[option]].back])
        if ghost.edible and ghost.place != tables.exit:
            count = _haunt(game, count, number, place)
    game.haunted_count = count


@inline
def _haunt(game: Any, count: np.uint64, number: int, spot: Any) -> np.uint64:
    """Mark one segment, given the count of those that are haunted so far. Returns the new count."""
    segment, marks = spot.segment, game.marks[spot.segment]
    game.haunted[count] = segment
    game.marks[segment], game.offsets[segment, number] = marks | 1 << number, spot.offset
    return count + np.uint64(marks & GHOST_BITS == 0)


@inline
def _track_threats(game: Any, tables: Any) -> None:
    """For each landmark, the least number of steps in which a hostile ghost that counts could be there."""
    for block in range(tables.blocks):
        away, threat, hostile = load(game.away, LANES, block), full(LANES, HORIZON), game.hostile
        while hostile:
            ghost = game.ghosts[lowest_bit(hostile)]
            hostile &= hostile - 1
            place = tables.places[ghost.place]
            arrival = load(tables.arrival[block, place.gate], LANES, 0) + place.to_gate
            threat = where(_counts(ghost, away), minimum(threat, arrival), threat)
        store(game.threat, threat, block)
    edible = game.edible
    while edible:
        number = lowest_bit(edible)
        edible &= edible - 1
        game.threat[number] = _threat_to(game, tables, game.ghosts[number])


@inline
def _counts(ghost: Any, away: Any) -> Any:
    """A ghost is a threat only to nodes that are nearer to her than it is."""
    return away < ghost.distance


@inline
def _threat_to(game: Any, tables: Any, prey: Any) -> int:
    threat, hostile = HORIZON, game.hostile
    while hostile:
        ghost = game.ghosts[lowest_bit(hostile)]
        hostile &= hostile - 1
        if _counts(ghost, prey.distance):
            threat = min(threat, _arrival(tables, ghost.place, prey.node))
    return threat


@inline
def _arrival(tables: Any, origin: int, node: int) -> int:
    """The least number of steps, at least one, from a place to any node, without reversing."""
    soonest = HORIZON
    for option in range(tables.places[origin].options):
        first = tables.places[tables.places[origin].onward[option]]
        for way in range(tables.nodes[node].degree):
            last = tables.places[tables.nodes[node].places[way]]
            steps = last.offset - first.offset
            if steps < 0 or last.segment != first.segment:
                steps += tables.length[first.segment] + tables.gap[first.segment, last.segment] - 1
            soonest = min(soonest, 1 + steps)
    return soonest
