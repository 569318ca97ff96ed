"""The records that the compiled game works on: a maze's fixed tables, and one game's changing state.

A *segment* leads from a junction (excluded) to the next (included), so a corridor is two segments.
A *place* is a node on a segment, which is the same as a node with a heading.
A *mark* is a ghost or a power pill. A *landmark* is something whose safety matters: the marks, then the junctions.
A *stretch* is the node of a power pill or a junction, or all the nodes between two such.
A *gate* is a place on such a node, or the lair's exit. Distances are kept only between those, and so fit the cache.
Indices are unsigned, which spares numba its test for negative ones; steps are signed.
"""

from typing import Any

import numpy as np

MAX_NODES = 8000
MAX_JUNCTIONS = 240
MAX_POWER_PILLS = 12
GHOST_TYPES = ("standard", "random", "chaser")
STANDARD, RANDOM, CHASER = range(3)
MAX_GHOSTS = 4
MAX_SLOWDOWN = 4
PILL, POWER_PILL = 10, 50
"""Their rewards."""

FEATURES = 8
HORIZON = 200
"""The features see nothing that is this many steps away."""
NEVER = 30_000
"""More steps than any segment has, and far enough from the limit of int16 to add HORIZON."""
ESCAPE_SEGMENTS, HUNT_SEGMENTS, LURE_SEGMENTS = 4, 5, 3

NO_PLACE = 0xFFFF
LANES = 64
"""Landmarks come in blocks of this many, each of which is one vector."""
MARKS = MAX_GHOSTS + MAX_POWER_PILLS

_BLOCKS = -(-(MARKS + MAX_JUNCTIONS) // LANES)
_LANDMARKS = _BLOCKS * LANES
_SEGMENTS = 4 * MAX_JUNCTIONS + 1  # one more, of no length, pads short walks
_STRETCHES = _SEGMENTS // 2 + MAX_JUNCTIONS + 2 * MAX_POWER_PILLS
_GATES = _SEGMENTS + 2 * MAX_POWER_PILLS
_PLACES = 2 * MAX_NODES + 2 * MAX_JUNCTIONS + 1

_INDEX, _STEPS, _BITS = np.uint16, np.int16, np.uint16


def _record(**fields: Any) -> np.dtype:
    """A field is a type, or a type and a shape."""
    return np.dtype(list(fields.items()), align=True)


def _tree_size(segments: int) -> int:
    return sum(3**depth for depth in range(segments))


_SPOT = _record(segment=_INDEX, offset=_STEPS)

WHERE = _record(
    stretch=_INDEX,
    ends=(np.uint8, 2),  # the landmarks at its ends; a landmark is both its own
    to_ends=(_STEPS, 2),
)

NODE = _record(
    where=WHERE,
    after=(_INDEX, 4),  # the place that each move leads to, or NO_PLACE
    degree=_INDEX,
    moves=(np.uint8, 4),  # the legal ones, in the same order of segments all along a stretch
    firsts=(_SPOT, 4),  # where each of those leads
    places=(_INDEX, 4),  # those on this node, one for each neighbour
    landmark=_INDEX,  # of its power pill
)

PLACE = _record(
    where=WHERE,
    node=_INDEX,
    segment=_INDEX,
    offset=_STEPS,  # from the segment's start; its places are numbered in a row
    back=_INDEX,  # where turning round and taking one step leads
    options=np.uint8,
    to_gate=np.uint8,  # at most HORIZON
    gate=_INDEX,  # this place, or the next that is one
    onward=(_INDEX, 4),  # where a step without reversing can lead, in the order of the moves
    against=_SPOT,  # the way back into this node from the first of those
)

LEG = _record(  # one segment in the tree of escape walks; they are sorted by end
    segment=_INDEX,
    start=_STEPS,  # from the start of the tree's first segment
    end=_STEPS,
    junction=np.uint8,
    children=np.int64,  # a bit for each
)

WALK = _record(
    option=np.uint8,  # which of the legal moves it begins with
    segments=(_INDEX, HUNT_SEGMENTS),
)

SPAN = _record(first=_INDEX, lure_end=_INDEX, hunt_end=_INDEX)  # of walks, shortest first

TABLES = _record(
    distance=(_STEPS, (_BLOCKS, _LANDMARKS, LANES)),  # from one landmark to each
    arrival=(_STEPS, (_BLOCKS, _GATES, LANES)),  # from a gate, without reversing; at most HORIZON
    places=(PLACE, _PLACES),
    nodes=(NODE, MAX_NODES),
    length=(_STEPS, _SEGMENTS),
    gap=(np.uint8, (_SEGMENTS, _SEGMENTS)),  # from one segment's end to another's first place, likewise
    legs=(LEG, (_SEGMENTS, _tree_size(ESCAPE_SEGMENTS))),  # by first segment
    walks=(WALK, (_STRETCHES, 4 * _tree_size(HUNT_SEGMENTS))),  # out of a stretch, sorted by last segment
    spans=(SPAN, (_STRETCHES, _SEGMENTS)),  # those with this last segment
    food=(np.uint8, MAX_NODES),
    node_count=np.int64,
    segment_count=np.int64,
    blocks=np.uint64,
    start=_INDEX,
    exit=_INDEX,  # the place without a heading on the lair's exit
)

GHOST = _record(
    place=_INDEX,
    node=_INDEX,
    edible=np.int32,  # steps left
    lair=np.int32,
    distance=_STEPS,  # from her
)

GAME = _record(
    features=(np.float64, (4, FEATURES)),
    # Read as vectors, which come first so as to lie within cache lines
    away=(_STEPS, _LANDMARKS),  # how far each landmark is from her
    threat=(_STEPS, _LANDMARKS),  # the steps in which a hostile ghost could be there
    offsets=(_STEPS, (_SEGMENTS, MARKS)),  # where a walk along a segment comes upon each mark, or NEVER
    legal=(np.uint8, 4),
    # The task
    tables=np.intp,
    ghost_type=np.int64,
    slowdown=np.int32,
    ghost_count=np.int64,
    # The state of play
    random=np.uint64,
    time=np.int64,
    score=np.int64,
    ghost_reward=np.int64,
    food_left=np.int64,
    her=_INDEX,
    ghosts=(GHOST, MAX_GHOSTS),
    food=(np.uint8, MAX_NODES),  # the reward that waits on each node
    # The same, as walks look it up
    hostile=np.int64,  # a bit for each ghost
    edible=np.int64,
    last_pill=(_STEPS, _SEGMENTS),  # the offset of a segment's last uneaten pill, or 0
    marks=(_BITS, _SEGMENTS),  # a bit for each that a walk along a segment comes upon
    haunted=(_INDEX, 4 * MAX_GHOSTS),  # the segments that ghosts mark
    haunted_count=np.uint64,
)
