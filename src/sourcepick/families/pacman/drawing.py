"""Mazes drawn as text, one character to a tile."""

from itertools import pairwise
from textwrap import dedent

import numpy as np

from sourcepick.families.pacman.maze import MAX_NODES, STEPS, TILE, Maze, MazeError, check_size, opposite

_WALL, _LAIR, _PILL, _POWER_PILL, _START, _EXIT = "#=.opg"
_MARKS = "#=.opg- "
_LEGEND = "# wall, . pill, o power pill, - or space empty, P her start, G the lair's exit, = the lair"

Tiles = dict[tuple[int, int], int]
"""The node of the open tile in each column and row."""


def read_drawing(lines: list[tuple[int, str]], places: list[str]) -> Maze:
    """The maze of these numbered lines. Appends to ``places`` where in the file each node is."""
    rows = dedent("\n".join(line.lower() for _, line in lines)).split("\n")
    first_column = 1 + len(lines[0][1]) - len(rows[0])
    width, height = max(len(row.rstrip()) for row in rows), len(rows)
    tiles: Tiles = {}
    for y, ((number, _), row) in enumerate(zip(lines, rows, strict=True)):
        for x, mark in enumerate(row[:width]):
            place = f"line {number}, column {first_column + x}"
            if mark not in _MARKS:
                raise MazeError(f"{place}: {mark!r} is none of: {_LEGEND}. Start a comment with ;")
            if mark not in (_WALL, _LAIR):
                tiles[x, y] = len(tiles)
                places.append(place)
        if len(row) < width:
            raise MazeError(f"line {number} has {len(row)} tiles, but the widest line has {width}")
    check_size(len(tiles), MAX_NODES // TILE, "open tiles")
    positions, neighbours = _join(tiles, width, height, places)

    def marked(mark: str) -> np.ndarray:
        return np.array([tile for (x, y), tile in tiles.items() if rows[y][x] == mark], int)

    def only(mark: str, meaning: str) -> int:
        if len(found := marked(mark)) != 1:
            cause = f"mark exactly one tile with {mark.upper()}, {meaning}; there are {len(found)}"
            raise MazeError(cause, found[1] if len(found) else None)
        return int(found[0])

    start, exit = only(_START, "her start"), only(_EXIT, "the lair's exit")
    lair = [(x * TILE, y * TILE) for y, row in enumerate(rows) for x, mark in enumerate(row) if mark == _LAIR]
    centre = tuple(np.mean(lair or [positions[exit]], axis=0).astype(int))
    return Maze(positions, neighbours, marked(_PILL), marked(_POWER_PILL), start, exit, centre)


def _join(tiles: Tiles, width: int, height: int, places: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Positions and neighbours, with TILE - 1 more nodes between neighbouring tiles. Edges wrap around."""
    positions = [(x * TILE, y * TILE) for x, y in tiles]
    neighbours = [[-1] * 4 for _ in tiles]
    for (x, y), tile in tiles.items():
        for move in (1, 2):
            dx, dy = STEPS[move]
            if (other := tiles.get(((x + dx) % width, (y + dy) % height))) is not None:
                chain = [tile, *range(len(positions), len(positions) + TILE - 1), other]
                positions += [(x * TILE + k * dx, y * TILE + k * dy) for k in range(1, TILE)]
                neighbours += [[-1] * 4 for _ in range(1, TILE)]
                places += [places[tile]] * (TILE - 1)
                for node, following in pairwise(chain):
                    neighbours[node][move], neighbours[following][opposite(move)] = following, node
    return np.array(positions), np.array(neighbours)
