"""Reading a maze, by its number or path: drawn as text, or as the list of nodes that the Java game uses."""

import re
import time
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from textwrap import dedent

import numpy as np

from sourcepick.core.errors import InputError
from sourcepick.families.pacman.engine.records import MAX_NODES
from sourcepick.families.pacman.maze import STEPS, TILE, Maze, MazeError, check, check_size, opposite

BUILT_IN = (1, 2, 3, 4)
MAX_BYTES = 2_000_000
SETTLED_SECONDS = 3
"""Some file systems keep times only to 2 s, so a file younger than this could change and keep its stamp."""

_WALL, _LAIR, _PILL, _POWER_PILL, _START, _EXIT = "#=.opg"
_MARKS = "#=.opg- "
_LEGEND = "# wall, . pill, o power pill, - or space empty, P her start, G the lair's exit, = the lair"

Tiles = dict[tuple[int, int], int]
"""The node of the open tile in each column and row."""


def load_maze(maze: int | str | Path, folder: Path = Path()) -> Maze:
    """A built-in maze by its number, or the maze in a file. An unchanged file is read once."""
    if isinstance(maze, int):
        return _built_in(maze)
    path = folder / maze
    try:
        status = path.stat()
        if status.st_size > MAX_BYTES:
            raise InputError(f"The maze file {path} is larger than the limit of {MAX_BYTES:,} bytes.")
        settled = time.time() - max(status.st_mtime, status.st_ctime) > SETTLED_SECONDS
        stamp = (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        return _read(path, stamp if settled else object())
    except OSError as error:
        raise InputError(f"Cannot read the maze file {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise InputError(f"The maze file {path} is not UTF-8 text. Save it as UTF-8.") from error


def is_prose(path: Path) -> bool:
    """Whether a quarter of a file is letters, comments aside. A maze of either format has hardly any."""
    with path.open(encoding="utf-8", errors="replace") as file:
        marks = re.sub(r"(?m)^[ \t]*;.*|\s", "", file.read(MAX_BYTES))
    return 4 * sum(map(str.isalpha, marks)) >= len(marks)


@lru_cache
def _read(path: Path, stamp: object) -> Maze:
    """Every run of a study makes environments, and reading their maze each time would slow the short ones."""
    return parse_maze(path.read_text(encoding="utf-8-sig"), str(path))


@lru_cache
def _built_in(number: int) -> Maze:
    return load_maze(Path(__file__).with_name("mazes") / f"{number}.txt")


@lru_cache
def parse_maze(text: str, name: str = "the maze") -> Maze:
    """The maze of a drawing or a node list. Blank lines, and lines that start with ``;``, are skipped."""
    lines = [
        (n, line) for n, line in enumerate(text.splitlines(), 1) if line.strip(" \t,")[:1] not in ("", ";")
    ]
    places: list[str] = []
    try:
        if not lines:
            raise MazeError("it is empty")
        parse = _parse_node_list if re.search(r"\d\W+\d", lines[-1][1]) else _parse_drawing
        maze = parse(lines, places)
        check(maze)
    except MazeError as error:
        place = "" if error.node is None else f"{places[error.node]}: "
        raise InputError(f"Cannot play {name}: {place}{error}.") from None
    return maze


def _parse_drawing(lines: list[tuple[int, str]], places: list[str]) -> Maze:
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


def _parse_node_list(lines: list[tuple[int, str]], places: list[str]) -> Maze:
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
