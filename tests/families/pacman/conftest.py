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
