import os

import numpy as np
import pytest
from scipy.sparse.csgraph import dijkstra

from sourcepick import InputError
from sourcepick.families.pacman import maze_files
from sourcepick.families.pacman.attributes import maze_attributes
from sourcepick.families.pacman.maze_files import load_maze, parse_maze

EIGHT = """\
#######
#o.G.o#
#.#.#.#
#..P..#
#######
"""


def node_list(maze, lair_first=False):
    count, shift = len(maze.neighbours), int(lair_first)
    indices = np.full((count, 2), -1)
    for column, nodes in enumerate((maze.pills, maze.power_pills)):
        indices[nodes, column] = range(len(nodes))
    neighbours = maze.neighbours + shift * (maze.neighbours >= 0)
    rows = np.column_stack([np.arange(count) + shift, maze.positions, neighbours, indices]).tolist()
    lair = 0 if lair_first else count
    rows.insert(lair, [lair, *maze.lair, *[-1] * 6])
    counts = [count + 1, len(maze.pills), len(maze.power_pills), len(maze.junctions)]
    header = ["eight", maze.start + shift, lair, maze.exit + shift, *counts]
    return "".join("\t".join(map(str, row)) + "\n" for row in [header, *rows])


def assert_same(maze, other):
    for name, value in vars(other).items():
        if name not in ("graph", "routes"):
            np.testing.assert_array_equal(getattr(maze, name), value, name)


def test_the_attributes_of_a_figure_of_eight_are_those_counted_by_hand():
    # Two junctions, joined by corridors of 8, 24 and 24 steps. The farthest node lies across the outer ring,
    # 24 away, but from k steps along the middle corridor it is 16 away, however it is reached.
    assert maze_attributes(parse_maze(EIGHT)) == pytest.approx(
        {
            "num_nodes": 55,
            "num_pills": 9,
            "distance_to_ghost": 8,
            "distance_power": 16,
            "distance_lair": 8,
            "junctions_between_junctions": 0,
            "eccentricity": np.mean([16] * 7 + [min(24, 16 + min(k, 24 - k)) for k in range(24)] * 2),
            "eccentricity_junction": 8,
            "graph_diameter": 24,
            "num_nodes_d2": 53,
            "num_nodes_d3": 2,
            "num_nodes_d4": 0,
        }
    )


@pytest.mark.parametrize("name", [3, "odd.txt"])
def test_eccentricity_is_that_of_a_search_from_every_node(family, name):
    maze = load_maze(name, family.folder)
    assert maze_attributes(maze)["eccentricity"] == dijkstra(maze.graph).max(axis=1).mean()


def test_a_neighbour_that_two_moves_lead_to_is_one_step_away(family):
    assert dijkstra(load_maze("tight.txt", family.folder).graph)[[0, 2], [1, 3]].tolist() == [1, 1]


def test_among_shortest_paths_the_one_with_fewest_junctions_counts():
    ladder = "#########\n#P.....G#\n#.#.#.#.#\n#.......#\n#########"
    # Four junctions in a square: neighbours have none between them, and the two diagonals one each.
    assert maze_attributes(parse_maze(ladder))["junctions_between_junctions"] == pytest.approx(2 / 6)


@pytest.mark.parametrize("number", [1, 2, 3, 4])
def test_a_built_in_maze_is_a_full_board_with_a_tunnel(number):
    maze = load_maze(number)
    assert 220 <= len(maze.pills) <= 240
    assert len(maze.power_pills) == 4
    assert np.ptp(maze.positions // 4, axis=0).tolist() == [27, 28]


@pytest.mark.parametrize("lair_first", [False, True])
def test_a_node_list_gives_the_same_maze_as_its_drawing(lair_first):
    maze = load_maze(2)
    assert_same(parse_maze(node_list(maze, lair_first)), maze)


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + EIGHT.replace("\n", "\r\n"),
        "; my maze\n\n" + EIGHT.upper() + "\n\n",
        "".join(f"    {line}  \n" for line in EIGHT.lower().splitlines()),
        node_list(parse_maze(EIGHT)).replace("\t", ",") + ",,,,,,,,\n",
        node_list(parse_maze(EIGHT)).replace("\t", "  "),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, saved):
    (tmp_path / "maze.txt").write_bytes(saved.encode())
    assert_same(load_maze("maze.txt", tmp_path), parse_maze(EIGHT))


LIST = node_list(parse_maze(EIGHT))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n; nothing\n", "empty"),
        (EIGHT.replace("#..P", "#.xP"), "line 4, column 3: 'x' is none of"),
        (
            "; title\n" + EIGHT.replace("#.#.#.#", "#.#.#.###"),
            "line 2 has 7 tiles, but the widest line has 9",
        ),
        (EIGHT.replace("#.#.#.#", "###.#.#"), "line 2, column 2: this is a dead end"),
        (EIGHT.replace("P", "."), "exactly one tile with P, her start; there are 0"),
        (EIGHT.replace("#..P", "#G.P"), "line 4, column 2: mark exactly one tile with G"),
        (EIGHT + "#..####\n#..####\n#######", "line 6, column 2: she cannot get here"),
        (EIGHT.replace("#.#.#.#", "#.###.#"), "no junction"),
        (EIGHT.replace(".", "-").replace("o", " "), "no pills"),
        (
            "#" * 18 + "\n#PG" + "o" * 14 + "#\n#" + "." * 16 + "#\n" + "#" * 18,
            "14 power pills, and the limit is 12",
        ),
        ("PG" + "." * 18 + ("\n" + "." * 20) * 19, "400 junctions, and the limit is 240"),
        ("PG" + "." * 298 + ("\n" + "." * 300) * 299, "90,000 open tiles, and the limit is 2,000"),
        (LIST.replace("\n3\t", "\nthree\t"), "line 5 should hold index"),
        (LIST.replace("\n3\t", "\n2\t"), "numbered 0 to 55, each once"),
        (LIST.rsplit("\n", 2)[0], "line 1 announces 56 nodes, but 55 follow"),
        (LIST.replace("0\t4\t4\t-1", "0\t4\t4\t99", 1), "line 2: a neighbour must be"),
        (LIST.replace("0\t4\t4\t-1", "0\t4\t4\t9", 1), "line 2: the way up does not lead"),
    ],
    ids=range(17),
)
def test_a_bad_maze_is_refused_with_its_place_and_cause(text, message):
    with pytest.raises(InputError, match=message):
        parse_maze(text)


def test_a_missing_or_binary_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"Cannot read the maze file .*gone\.txt"):
        load_maze("gone.txt", tmp_path)
    (tmp_path / "wide.txt").write_text(EIGHT, encoding="utf-16")
    with pytest.raises(InputError, match="Save it as UTF-8"):
        load_maze("wide.txt", tmp_path)


@pytest.mark.parametrize("settled", [False, True])
def test_an_edited_file_is_read_again(tmp_path, monkeypatch, settled):
    monkeypatch.setattr(maze_files, "SETTLED_SECONDS", -1e9 if settled else 1e9)
    for text, pills in ((EIGHT, 9), (EIGHT.replace("#..P", "#--P"), 7)):
        (tmp_path / "maze.txt").write_text(text)
        os.utime(tmp_path / "maze.txt", (0, pills if settled else 0))
        assert len(load_maze("maze.txt", tmp_path).pills) == pills
