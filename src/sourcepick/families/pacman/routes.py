"""A maze seen as segments and places, the terms of ``layout``."""

from collections.abc import Iterator

from sourcepick.families.pacman.maze import Maze, opposite


class Routes:
    """The last place is the lair's exit, with no heading."""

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
