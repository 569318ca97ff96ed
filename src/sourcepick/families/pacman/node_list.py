"""Mazes as lists of nodes, the format of the Ms. Pac-Man versus Ghosts competition."""

import re

import numpy as np

from sourcepick.families.pacman.maze import MAX_NODES, Maze, MazeError, check_size


def read_node_list(lines: list[tuple[int, str]], places: list[str]) -> Maze:
    """The maze of these numbered lines. Appends to ``places`` where in the file each node is.

    The lair's node is dropped, and later nodes move up by one.
    """
    start, lair, exit, count, *counts = _numbers(*lines[0], 7, "a name, three nodes and four counts")
    check_size(count - 1, MAX_NODES, "nodes")
    meaning = "index, x, y, four neighbours, pill index and power-pill index"
    rows = sorted((_numbers(number, line, 9, meaning), number) for number, line in lines[1:])
    if len(rows) != count:
        raise MazeError(f"line {lines[0][0]} announces {count} nodes, but {len(rows)} follow")
    for index, (row, number) in enumerate(rows):
        if row[0] != index:
            raise MazeError(f"line {number}: nodes must be numbered 0 to {count - 1}, each once")
        if not all(-1 <= other < count and other != lair for other in row[3:7]):
            raise MazeError(f"line {number}: a neighbour must be -1 or a node of the list, and not the lair")
    if not all(0 <= node < count for node in (start, lair, exit)) or lair in (start, exit):
        raise MazeError(
            f"line {lines[0][0]}: her start, the lair and its exit must be nodes, the lair its own"
        )
    places += [f"line {number}" for row, number in rows if row[0] != lair]

    table = np.array([row for row, _ in rows if row[0] != lair])
    neighbours = table[:, 3:7] - (table[:, 3:7] > lair)
    pills, power_pills = (np.argsort(index)[np.sum(index < 0) :] for index in table[:, 7:].T)
    if [len(pills), len(power_pills)] != counts[:2]:
        found = f"{len(pills)} and {len(power_pills)}"
        raise MazeError(
            f"line {lines[0][0]} announces {counts[0]} pills and {counts[1]} power pills, not {found}"
        )
    _, x, y, *_ = rows[lair][0]
    return Maze(
        table[:, 1:3], neighbours, pills, power_pills, start - (start > lair), exit - (exit > lair), (x, y)
    )


def _numbers(number: int, line: str, count: int, meaning: str) -> list[int]:
    """The last ``count`` fields of a line, which is all of them but for the name in the first line."""
    fields = re.findall(r'[^\s,;|"]+', line)[-count:]
    if len(fields) < count or not all(re.fullmatch(r"[-+]?\d{1,9}(\.0*)?", field) for field in fields):
        raise MazeError(f"line {number} should hold {meaning}, as whole numbers")
    return [int(float(field)) for field in fields]
