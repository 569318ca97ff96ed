"""Each step of real games against the rules in docs/pacman.md."""

from collections import Counter
from itertools import islice

import numpy as np
import pytest
from scipy.sparse.csgraph import shortest_path

from sourcepick.families.pacman.maze import MOVES
from sourcepick.families.pacman.position import Ghost, Position, get_position, set_position


def options(maze, ghost):
    """Where a ghost can step without reversing."""
    back = ghost.heading and (MOVES.index(ghost.heading) + 2) % 4
    ways = enumerate(maze.neighbours[ghost.node])
    return [ghost._replace(node=n, heading=MOVES[move]) for move, n in ways if n >= 0 and move != back]


def moved(maze, ghost, frightened, slowdown):
    if frightened:
        ghost = ghost._replace(edible=200)
        if ghost.heading:
            back = (MOVES.index(ghost.heading) + 2) % 4
            return [ghost._replace(node=maze.neighbours[ghost.node, back], heading=MOVES[back])]
    return [ghost] if ghost.edible and ghost.edible % slowdown == 0 else options(maze, ghost)


def counted_down(ghost):
    return ghost._replace(edible=max(ghost.edible - 1, 0), lair=max(ghost.lair - 1, 0))


@pytest.mark.parametrize(("maze", "slowdown"), [(1, 1), (2, 2), (3, 3), (4, 4), ("odd.txt", 2)])
def test_every_step_follows_the_rules(family, play, maze, slowdown):
    env = family.make({"maze": maze, "ghost_type": "chaser", "slowdown": slowdown})
    maze, distance, meals = env.maze, shortest_path(env.maze.graph), 0
    for seed in range(3 if len(distance) > 1000 else 40):
        ghost_reward = 200
        for time, (before, move, _, reward, over, after) in enumerate(play(env, seed), 1):
            her = maze.neighbours[before.her, move]
            assert (after.her, after.pills, after.power_pills) == (
                her,
                before.pills - {her},
                before.power_pills - {her},
            )
            frightened, caught = her in before.power_pills, False
            ghost_reward = 200 if frightened else ghost_reward
            expected = 10 * (her in before.pills) + 50 * frightened
            for old, new in zip(before.ghosts, after.ghosts, strict=True):
                possible = [old] if old.lair else moved(maze, old, frightened, slowdown)
                if new.lair and not old.lair:
                    assert not caught and any(g.edible and distance[her, g.node] <= 2 for g in possible)
                    assert new == Ghost(maze.exit, None, 0, 39)
                    expected, ghost_reward, meals = expected + ghost_reward, 2 * ghost_reward, meals + 1
                    continue
                assert new in map(counted_down, possible)
                if not old.lair and distance[her, new.node] <= 2 and not caught:
                    assert not possible[0].edible
                    caught = True
            assert reward == expected
            assert over == (caught or time == 2000 or not (after.pills or after.power_pills))
    assert meals


def test_ghosts_start_in_the_lair_for_40_60_80_and_100_steps(family):
    env = family.make({})
    env.reset(seed=0)
    assert get_position(env).ghosts == [Ghost(env.maze.exit, None, 0, time) for time in (40, 60, 80, 100)]


@pytest.mark.parametrize(
    ("ghost_type", "edible", "best", "share"),
    [
        ("standard", 0, min, 0.8),
        ("standard", 7, max, 0.8),
        ("chaser", 0, min, 0.8),
        ("chaser", 7, min, 0.8),
        ("random", 0, min, 0.0),
    ],
)
def test_a_ghost_chooses_as_its_type_says(family, ghost_type, edible, best, share):
    env = family.make({"maze": "wide.txt", "ghost_type": ghost_type, "ghosts": 1})
    maze = env.maze
    ghost = Ghost(int(np.flatnonzero(maze.degrees == 4)[-1]), "down", edible, 0)
    her = maze.neighbours[maze.start, 1]
    distance, choices = shortest_path(maze.graph, indices=her), [g.node for g in options(maze, ghost)]
    assert min(distance[choices]) > 200
    env.reset(seed=0)
    chosen = Counter()
    for _ in range(1500):
        set_position(env, Position(maze.start, [ghost], set(), set(maze.power_pills)))
        env.step(1)
        chosen[get_position(env).ghosts[0].node] += 1 / 1500
    favourite = best(choices, key=distance.__getitem__)
    expected = {node: (1 - share) / 3 + share * (node == favourite) for node in choices}
    assert chosen == pytest.approx(expected, abs=0.04)


def test_the_game_ends_without_a_bonus_when_the_last_pill_is_eaten(family, play):
    env = family.make({})
    *_, (before, move, *_) = islice((step for step in play(env, 0) if step[3] == 10), 1)
    set_position(env, before._replace(pills={env.maze.neighbours[before.her, move]}, power_pills=set()))
    assert env.step(move)[1:4] == (10, True, False)
