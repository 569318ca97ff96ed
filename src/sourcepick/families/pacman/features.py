"""The seven features of a move, and a bias. docs/pacman.md defines them.

Walks go by whole segments. ``start`` is always the step at which a walk stands at the start of a segment:
zero or less for its first, part of which may lie behind her.
"""

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from sourcepick.core.compiled import inline
from sourcepick.families.pacman.layout import ESCAPE_SEGMENTS, FEATURES, HORIZON, MAX_GHOSTS, NO_PLACE
from sourcepick.families.pacman.survey import POWER_BITS, track_ghosts, track_threats

NEVER = 1 << 20
FULL_VALUE = HORIZON**2 * MAX_GHOSTS


@inline
def observe(game: Any, tables: Any) -> None:
    """Fill in ``game.legal`` and ``game.features``. An illegal move's features are all zero."""
    track_ghosts(game, tables)
    track_threats(game, tables)
    after = tables.nodes[game.her].after
    lure = 0
    for move in range(4):
        game.legal[move] = after[move] != NO_PLACE
        if game.legal[move] and game.hostile:
            lure = max(lure, _best_walk(game, tables, tables.places[after[move]], False))
    for move in range(4):
        row = game.features[move]
        if not game.legal[move]:
            for index in range(FEATURES):
                row[index] = 0.0
            continue
        first = tables.places[after[move]]
        pill_depth, power_depth = _escape(game, tables, first)
        for depth in range(ESCAPE_SEGMENTS):
            row[depth] = min(game.safest[0], game.safest[depth]) / HORIZON
        row[4] = (ESCAPE_SEGMENTS - pill_depth) / ESCAPE_SEGMENTS
        row[5] = _best_walk(game, tables, first, True) / FULL_VALUE if game.edible else 0.0
        row[6] = lure / (FULL_VALUE * (power_depth + 1))
        row[7] = 1.0


@inline
def _safety(game: Any, landmark: int, step: int) -> int:
    return game.threat[landmark] - step - 2


@inline
def _first(game: Any, segment: int, start: int, marks: int, unsafe_marks: int) -> int:
    """The step at which a walk first comes upon one of ``marks``, or one of ``unsafe_marks`` with no safety."""
    first, found = NEVER, game.marks[segment] & (marks | unsafe_marks)
    while found:
        landmark = trailing_zeros(found)
        found &= found - 1
        step = start + game.offsets[segment, landmark]
        if step > 0 and (marks >> landmark & 1 or _safety(game, landmark, step) <= 0):
            first = min(first, step)
    return first


@inline
def _escape(game: Any, tables: Any, first: Any) -> tuple[int, int]:
    """Follow a move's escape walks, leaving the greatest safety at each depth in ``game.safest``.

    Returns the least depth of a pill and of a power pill that she can safely get.
    """
    for depth in range(ESCAPE_SEGMENTS):
        game.safest[depth] = 0
    pill_depth = power_depth = ESCAPE_SEGMENTS
    legs, behind, hostile = tables.legs[first.segment], first.offset - 1, np.int64(game.hostile)
    index, end = np.uint64(0), legs[0].skip
    while index < end:
        leg = legs[index]
        following, index = index + np.uint64(1), np.uint64(leg.skip)
        start, has_power = leg.start - behind, False
        if game.marks[leg.segment] & (hostile | POWER_BITS):
            stop = _first(game, leg.segment, start, hostile, POWER_BITS)
            has_power = _first(game, leg.segment, start, POWER_BITS, 0) < stop
            if has_power:
                power_depth = min(power_depth, leg.depth)
            if stop != NEVER:
                continue
        safety = _safety(game, leg.junction, leg.end - behind)
        if safety <= 0:
            continue
        game.safest[leg.depth] = max(game.safest[leg.depth], safety)
        if game.last_pill[leg.segment] > max(0, -start) and not has_power:
            pill_depth = min(pill_depth, leg.depth)
        index = following
    return pill_depth, power_depth


@inline
def _best_walk(game: Any, tables: Any, first: Any, hunting: bool) -> int:
    """The greatest value of a walk that hunts edible ghosts, or else of one that meets hostile ghosts.

    The best walk may as well end with the last ghost that it counts, so only those are tried.
    """
    best, wanted = 0, np.int64(game.edible if hunting else game.hostile)
    for haunt in range(game.haunted_count):
        last = game.haunted[haunt]
        if game.marks[last] & wanted:
            span = tables.spans[first.segment, last]
            for index in range(span.first, span.hunt_end if hunting else span.lure_end):
                walk = tables.walks[first.segment, index]
                best = max(best, _value(game, tables, walk, 1 - first.offset, wanted, hunting))
    return best


@inline
def _value(game: Any, tables: Any, walk: Any, start: int, wanted: int, hunting: bool) -> int:
    """The sum of (HORIZON - step)² over the wanted ghosts that a walk counts. Only a hunt can be stopped."""
    value = 0
    for depth in range(walk.size):
        segment = walk.segments[depth]
        stop = (
            _first(game, segment, start, game.hostile | POWER_BITS, np.int64(game.edible))
            if hunting
            else NEVER
        )
        found = game.marks[segment] & wanted
        while found:
            ghost = trailing_zeros(found)
            found &= found - 1
            step = start + game.offsets[segment, ghost]
            if 0 < step < min(stop, HORIZON):
                value += (HORIZON - step) ** 2
                wanted &= ~(1 << ghost)
        if stop != NEVER:
            break
        start += tables.length[segment]
    return value
