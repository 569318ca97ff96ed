"""A maze: a graph of nodes with pills on it, and what makes one playable."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from sourcepick.families.pacman.engine.records import MAX_JUNCTIONS, MAX_NODES, MAX_POWER_PILLS

MOVES = ("up", "right", "down", "left")
STEPS = ((0, -1), (1, 0), (0, 1), (-1, 0))
TILE = 4
"""Nodes across a tile."""


def opposite(move: int) -> int:
    return (move + 2) % 4


@dataclass(frozen=True, eq=False)
class Maze:
    """The lair is not part of the graph: ghosts enter the maze at ``exit``."""

    positions: np.ndarray
    """[nodes, 2]: x to the right and y downwards, in nodes."""
    neighbours: np.ndarray
    """[nodes, 4]: the node that each move leads to, or -1."""
    pills: np.ndarray
    power_pills: np.ndarray
    start: int
    exit: int
    lair: tuple[int, int]
    """Where waiting ghosts are drawn."""

    @cached_property
    def degrees(self) -> np.ndarray:
        return (self.neighbours >= 0).sum(axis=1)

    @cached_property
    def junctions(self) -> np.ndarray:
        return np.flatnonzero(self.degrees > 2)

    @cached_property
    def graph(self) -> csr_array:
        """The adjacency matrix."""
        nodes, moves = np.nonzero(self.neighbours >= 0)
        edges = (nodes.astype(np.int32), self.neighbours[nodes, moves].astype(np.int32))
        ways = csr_array((np.ones(len(nodes)), edges), shape=(len(self.neighbours),) * 2)
        return ways.sign()  # two moves may lead to the same neighbour

    @cached_property
    def routes(self) -> "Routes":
        return Routes(self)


class Routes:
    """Segments and places, as in ``engine.records``. The last place is the lair's exit, with no heading."""

    def __init__(self, maze: Maze) -> None:
        self.neighbours = maze.neighbours.tolist()
        self.places: list[tuple[int, int | None]] = []
        """Node and heading."""
        self.segments: list[range] = []
        """Their places."""
        for junction in maze.junctions.tolist():
            for place in self.steps(junction, None):
                first = len(self.places)
                self.places.append(place)
                while len(onward := self.steps(*self.places[-1])) == 1:
                    self.places += onward
                self.segments.append(range(first, len(self.places)))
        self.places.append((maze.exit, None))
        self.number = {place: index for index, place in enumerate(self.places)}
        self.onward = [[self.number[step] for step in self.steps(*place)] for place in self.places]
        self.segment_of = [index for index, places in enumerate(self.segments) for _ in places]

    def steps(self, node: int, heading: int | None) -> list[tuple[int, int | None]]:
        """The places one step on, without reversing."""
        ways = enumerate(self.neighbours[node])
        return [(other, move) for move, other in ways if other >= 0 and opposite(move) != heading]

    def back(self, place: int) -> int:
        node, heading = self.places[place]
        assert heading is not None
        return self.number[self.neighbours[node][opposite(heading)], opposite(heading)]

    def end(self, segment: int) -> int:
        return self.places[self.segments[segment][-1]][0]

    def following(self, segment: int) -> list[int]:
        return [self.segment_of[place] for place in self.onward[self.segments[segment][-1]]]

    def walks(self, walk: tuple[int, ...], limit: int) -> Iterator[tuple[int, ...]]:
        """This walk and all that continue it to at most ``limit`` segments, in depth-first order."""
        yield walk
        if len(walk) < limit:
            for segment in self.following(walk[-1]):
                yield from self.walks((*walk, segment), limit)


class MazeError(Exception):
    """Why a maze cannot be played. The reader turns ``node`` into a place in the user's file."""

    def __init__(self, cause: str, node: int | None = None) -> None:
        super().__init__(cause)
        self.node = node


def check(maze: Maze) -> None:
    """Raise MazeError unless the maze can be played."""
    for node, neighbours in enumerate(maze.neighbours.tolist()):
        for move, other in enumerate(neighbours):
            if other >= 0 and (other == node or maze.neighbours[other, opposite(move)] != node):
                raise MazeError(f"the way {MOVES[move]} does not lead to another node that leads back", node)
    if (dead_ends := np.flatnonzero(maze.degrees < 2)).size:
        raise MazeError("this is a dead end; join it to another corridor or wall it up", dead_ends[0])
    _, parts = connected_components(maze.graph)
    if (cut_off := np.flatnonzero(parts != parts[maze.start])).size:
        raise MazeError("she cannot get here from her start; join it to the rest or wall it up", cut_off[0])
    if not len(maze.junctions):
        raise MazeError("it has no junction; add a corridor")
    if not len(maze.pills) + len(maze.power_pills):
        raise MazeError("it has no pills; add some")
    check_size(len(maze.neighbours), MAX_NODES, "nodes")
    check_size(len(maze.junctions), MAX_JUNCTIONS, "junctions")
    check_size(len(maze.power_pills), MAX_POWER_PILLS, "power pills")


def check_size(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise MazeError(f"it has {count:,} {things}, and the limit is {limit:,}")
