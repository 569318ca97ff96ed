import numpy as np
import pytest

from sourcepick.families.pacman.family import PacMan
from sourcepick.families.pacman.position import get_position

COMPETENT = np.array([110, 75, 35, 60, 55, 900, 520, 1500.0])

# A corridor that loops back to its own junction, a tunnel from top to bottom, power pills on a junction and
# three to a corridor, and the lair's exit on a junction.
ODD = """
#####.#######
#o.o#.#.....#
#.#.#.#.###.#
#o..oG..P...#
#####.#.#.#.#
-.....#...#.-
#####.#######
"""

# What only a node list can have: junctions side by side (0, 1 and 2), and two moves to one neighbour (from 0 to 1,
# and from 2 to 3). A ring of nine more nodes, with the power pills, leads from 1 to 2.
TIGHT = "\n".join(
    [
        "tight 3 13 8 14 1 2 3",
        "0 0 0 2 1 -1 1 -1 -1",
        "1 0 0 -1 0 4 0 -1 -1",
        "2 0 0 12 3 0 3 -1 -1",
        "3 0 0 -1 2 -1 2 0 -1",
        *(
            f"{n} 0 0 {1 if n == 4 else n - 1} -1 {2 if n == 12 else n + 1} -1 -1 {n - 6 if n in (6, 7) else -1}"
            for n in range(4, 13)
        ),
        "13 0 0 -1 -1 -1 -1 -1 -1",
    ]
)


def lattice(columns, rows, wall):
    """Crossing corridors, with square walls of this many tiles between them."""
    width, height = columns * (wall + 1) + 1, rows * (wall + 1) + 1
    tiles = [["#" if x % (wall + 1) and y % (wall + 1) else "." for x in range(width)] for y in range(height)]
    tiles[0][1], tiles[wall + 1][1] = "P", "G"
    tiles[0][3] = tiles[1][0] = tiles[-1][-2] = tiles[wall + 1][wall + 1] = "o"
    return "\n".join(["#" * (width + 2), *("#" + "".join(row) + "#" for row in tiles), "#" * (width + 2)])


@pytest.fixture(scope="session")
def family(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mazes")
    (folder / "odd.txt").write_text(ODD)
    (folder / "tight.txt").write_text(TIGHT)
    (folder / "dense.txt").write_text(lattice(9, 8, 1))  # more junctions than one block of landmarks holds
    (folder / "wide.txt").write_text(lattice(4, 2, 15))  # distances that do not fit in a byte
    return PacMan(folder)


@pytest.fixture(scope="session")
def play():
    """Yields (position, move, observation, reward, over, next position) for a good but erratic player."""

    def steps(env, seed):
        rng = np.random.default_rng(seed)
        observation, _ = env.reset(seed=seed)
        after, over = get_position(env), False
        while not over:
            legal = np.flatnonzero(observation[:, -1])
            greedy = legal[np.argmax(observation[legal] @ COMPETENT)]
            before, move = after, rng.choice(legal) if rng.random() < 0.1 else greedy
            observation, reward, over, _, _ = env.step(move)
            after = get_position(env)
            yield before, move, observation, reward, over, after

    return steps
