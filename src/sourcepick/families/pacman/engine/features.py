"""The seven features of a move, and a bias. docs/pacman.md defines them.

Walks go by whole segments. ``start`` is always the step at which a walk stands at the start of a segment:
zero or less for its first, part of which may lie behind her. ``steps`` is a vector with a lane for each mark.
"""

from typing import Any

import numpy as np

from sourcepick.core.compiled import inline
from sourcepick.families.pacman.engine.records import (
    ESCAPE_SEGMENTS,
    FEATURES,
    HORIZON,
    HUNT_SEGMENTS,
    LURE_SEGMENTS,
    MARKS,
    MAX_GHOSTS,
    NEVER,
    NO_PLACE,
)
from sourcepick.families.pacman.engine.tracking import POWER_BITS, track_ghosts
from sourcepick.families.pacman.engine.vectors import (
    full,
    least,
    load,
    lowest_bit,
    minimum,
    rarely,
    sum_of_squares,
    where,
)

FULL_VALUE = HORIZON**2 * MAX_GHOSTS
_OVER_HORIZON = np.arange(HORIZON + 1) / HORIZON  # looking up is quicker than dividing


@inline
def observe(game: Any, tables: Any) -> None:
    """Fill in ``game.legal`` and ``game.features``. An illegal move's features are all zero."""
    track_ghosts(game, tables)
    here = tables.nodes[game.her]
    for move in range(4):
        game.legal[move] = here.after[move] != NO_PLACE
        for index in range(FEATURES):
            game.features[move, index] = 0.0
    if game.edible:
        _best_walk(game, tables, here, True)
    lure = _best_walk(game, tables, here, False) if game.hostile else 0
    for option in range(here.degree):
        row = game.features[here.moves[option]]
        power_depth = _escape(game, tables, here.firsts[option], row, lure > 0)
        if lure:
            row[6] = lure / (FULL_VALUE * (power_depth + 1))
        row[7] = 1.0


@inline
def _safety(threat: Any, step: Any) -> Any:
    return threat - step - 2


@inline
def _steps(game: Any, segment: int, start: int) -> Any:
    """When a walk comes upon each mark of a segment. One that it misses or can't see is beyond the horizon."""
    steps = load(game.offsets[segment], MARKS, 0) + min(start, HORIZON)
    return where(steps > 0, steps, NEVER)


@inline
def _unsafe(game: Any, steps: Any) -> int:
    """The marks that have no safety at these steps."""
    return _safety(load(game.threat, MARKS, 0), steps) <= 0


@inline
def _escape(game: Any, tables: Any, first: Any, row: np.ndarray, lured: bool) -> np.int64:
    """Follow a move's escape walks, depth by depth, and write features 1 to 5 into its row.

    Returns the least depth at which they reach a power pill, which matters only if a ghost is ``lured``.
    The four depths are written out, so that each is compiled with branches of its own.
    """
    legs, behind = tables.legs[first.segment], first.offset - 1
    cap, reached, pill, power = _legs(game, legs, behind, 1, NEVER)
    if not cap:
        return _least_depth(np.int64(power))
    row[0] = _OVER_HORIZON[np.uint64(cap)]
    pills, powers = np.int64(pill > behind), np.int64(power)  # a bit for each depth that has one
    safest, reached, pill, power = _legs(game, legs, behind, reached, NEVER)
    row[1] = _OVER_HORIZON[np.uint64(min(cap, safest))]
    pills, powers = pills | (pill > 0) << 1, powers | power << 1
    safest, reached, pill, power = _legs(game, legs, behind, reached, NEVER)
    row[2] = _OVER_HORIZON[np.uint64(min(cap, safest))]
    pills, powers = pills | (pill > 0) << 2, powers | power << 2
    if pills and (powers or not lured):  # the last depth has most legs, and now only its safety counts
        safest = _legs(game, legs, behind, reached, cap)[0]
    else:
        safest, _, pill, power = _legs(game, legs, behind, reached, NEVER)
        pills, powers = pills | (pill > 0) << 3, powers | power << 3
    row[3] = _OVER_HORIZON[np.uint64(min(cap, safest))]
    row[4] = (ESCAPE_SEGMENTS - _least_depth(pills)) / ESCAPE_SEGMENTS
    return _least_depth(powers)


@inline
def _least_depth(depths: Any) -> np.int64:
    return np.int64(lowest_bit(depths | 1 << ESCAPE_SEGMENTS))


@inline
def _legs(game: Any, legs: Any, behind: int, reached: int, enough: int) -> tuple[int, int, int, bool]:
    """Follow the legs of one depth, given as bits; or only until one has ``enough`` safety, or none can have more.

    Returns their best safety, the legs that go on from them, the offset of a pill on a safe one (or 0), and
    whether any reaches a power pill.
    """
    safest, onward, last_pill, power, hostile = 0, 0, 0, False, game.hostile
    while reached:
        leg = legs[lowest_bit(reached)]
        reached &= reached - 1
        if enough != NEVER and safest >= min(enough, _safety(HORIZON, leg.end - behind)):
            break
        safety, pill = _safety(game.threat[leg.junction], leg.end - behind), game.last_pill[leg.segment]
        if rarely(game.marks[leg.segment] & (hostile | POWER_BITS)):
            if leg.start and not game.marks[leg.segment] & POWER_BITS:  # a ghost, and it is not behind her
                continue
            steps = _steps(game, leg.segment, leg.start - behind)
            ahead = steps < HORIZON
            stops = ahead & (hostile | POWER_BITS & _unsafe(game, steps))
            if stops:
                if ahead & POWER_BITS & ~stops:
                    power |= (steps < least(where(stops, steps, NEVER))) & POWER_BITS != 0
                continue
            if ahead & POWER_BITS:
                power, pill = True, 0
        safest = max(safest, safety)
        if safety > 0:
            onward |= leg.children
            last_pill |= pill
    return safest, onward, last_pill, power


@inline
def _best_walk(game: Any, tables: Any, here: Any, hunting: bool) -> int:
    """The greatest value of a walk that meets hostile ghosts, or if ``hunting``, of one that finds edible ones.

    A hunt also writes feature 6 of each move. The best walk may as well end with the last ghost that it counts,
    so only those are tried.
    """
    best, wanted = 0, game.edible if hunting else game.hostile
    spans, walks = tables.spans[here.where.stretch], tables.walks[here.where.stretch]
    haunt = game.haunted_count
    while haunt:
        haunt -= np.uint64(1)
        last = game.haunted[haunt]
        index, end = np.uint64(spans[last].first), spans[last].hunt_end if hunting else spans[last].lure_end
        while index < end and game.marks[last] & wanted:
            walk = walks[index]
            value = _value(game, tables, walk, 1 - here.firsts[walk.option].offset, wanted, hunting)
            best = max(best, value)
            if hunting:
                row = game.features[here.moves[walk.option]]
                row[5] = max(row[5], value / FULL_VALUE)
            index += np.uint64(1)
    return best


@inline
def _value(game: Any, tables: Any, walk: Any, start: int, wanted: int, hunting: bool) -> int:
    """The sum of (HORIZON - step)² over the wanted ghosts that a walk counts. Only a hunt can be stopped."""
    first = stops = full(MARKS, HORIZON)
    for depth in range(HUNT_SEGMENTS if hunting else LURE_SEGMENTS):
        steps = _steps(game, walk.segments[depth], start)
        first = minimum(first, steps)
        stops = minimum(stops, where(~wanted | _unsafe(game, steps), steps, NEVER))
        start += tables.length[walk.segments[depth]]
    counted = wanted & (first < least(stops)) if hunting else wanted
    return sum_of_squares(where(counted, first - HORIZON, 0), MAX_GHOSTS)
