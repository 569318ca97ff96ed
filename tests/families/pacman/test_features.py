"""The fast features against a plain, node-by-node reading of docs/pacman.md."""

from collections import deque
from functools import cache
from itertools import islice

import numpy as np
import pytest

from sourcepick.families.pacman.maze import MOVES
from sourcepick.families.pacman.position import Ghost, Position, set_position


@cache
class Graph:
    def __init__(self, maze):
        self.neighbours = maze.neighbours.tolist()
        self.moves, self.search, self.walks = cache(self.moves), cache(self.search), cache(self.walks)

    def moves(self, node, heading):
        return [m for m in range(4) if self.neighbours[node][m] >= 0 and (m + 2) % 4 != heading]

    def search(self, node, heading):
        """The least steps to each node without reversing, which a shortest path never does."""
        queue, seen, steps = deque([(node, heading, 0)]), set(), {}
        while queue:
            node, heading, step = queue.popleft()
            steps.setdefault(node, step)
            for move in self.moves(node, heading):
                if (state := (self.neighbours[node][move], move)) not in seen:
                    seen.add(state)
                    queue.append((*state, step + 1))
        return steps

    def walks(self, node, move, segments, depth=0):
        """Every walk of this many segments, as a list of (node, step into it, depth)."""
        walk = [(self.neighbours[node][move], move, depth)]
        while len(onward := self.moves(*walk[-1][:2])) == 1:
            walk.append((self.neighbours[walk[-1][0]][onward[0]], onward[0], depth))
        if depth + 1 == segments:
            return [walk]
        return [walk + rest for turn in onward for rest in self.walks(walk[-1][0], turn, segments, depth + 1)]


class Reading:
    def __init__(self, maze, position):
        graph, self.position = Graph(maze), position
        self.moves, self.walks = graph.moves, graph.walks
        out = [ghost for ghost in position.ghosts if not ghost.lair]
        self.hostile = [(g.node, g.heading and MOVES.index(g.heading)) for g in out if not g.edible]
        self.edible = [ghost.node for ghost in out if ghost.edible]
        self.occupied = {ghost.node for ghost in out} | position.power_pills
        self.distance = graph.search(position.her, None)
        self.arrivals = [graph.search(*ghost) for ghost in self.hostile]

    def safety(self, node, step):
        ghosts = zip(self.hostile, self.arrivals, strict=True)
        times = [arrival[node] for (at, _), arrival in ghosts if self.distance[at] > self.distance[node]]
        return min([200, *times]) - step - 2

    def met(self, node, move):
        return {i for i, (at, heading) in enumerate(self.hostile) if at == node and heading != move}

    def escape(self, move):
        safest, pill, power = [0] * 4, 4, 4
        for walk in self.walks(self.position.her, move, 4):
            passed = set()
            for step, (node, heading, depth) in enumerate(walk, 1):
                junction, power_pill = len(self.moves(node, None)) > 2, node in self.position.power_pills
                if self.met(node, heading) or ((junction or power_pill) and self.safety(node, step) <= 0):
                    break
                passed.add(node)
                if power_pill:
                    power = min(power, depth)
                if junction:
                    safest[depth] = max(safest[depth], self.safety(node, step))
                    if passed & self.position.pills and not passed & self.position.power_pills:
                        pill = min(pill, depth)
                    passed = set()
        return safest, pill, power

    def value(self, walk, hunting):
        first = {}
        for step, (node, heading, _) in enumerate(walk[:199], 1):
            if node not in self.occupied:
                continue
            found = (
                {i for i, at in enumerate(self.edible) if at == node} if hunting else self.met(node, heading)
            )
            unsafe = found and self.safety(node, step) <= 0
            if hunting and (node in self.position.power_pills or self.met(node, heading) or unsafe):
                break
            first = dict.fromkeys(found, step) | first
        return sum(((200 - step) / 200) ** 2 / 4 for step in first.values())

    def features(self):
        rows, her = np.zeros((4, 8)), self.position.her
        legal = self.moves(her, None)
        lure = max(self.value(walk, False) for move in legal for walk in self.walks(her, move, 3))
        for move in legal:
            safest, pill, power = self.escape(move)
            hunt = max(self.value(walk, True) for walk in self.walks(her, move, 5))
            capped = [min(safety, safest[0]) / 200 for safety in safest]
            rows[move] = [*capped, (4 - pill) / 4, hunt, lure / (power + 1), 1]
        return rows


@pytest.mark.parametrize(
    ("maze", "ghost_type", "slowdown", "ghosts"),
    [
        (1, "standard", 2, 4),
        (2, "chaser", 3, 4),
        (3, "standard", 4, 3),
        (4, "chaser", 1, 2),
        ("odd.txt", "random", 2, 4),
        ("odd.txt", "standard", 1, 3),
        ("dense.txt", "chaser", 2, 4),
        ("wide.txt", "standard", 2, 4),
    ],
)
def test_states_from_real_play_get_the_features_that_the_rules_state(
    family, play, maze, ghost_type, slowdown, ghosts
):
    env = family.make({"maze": maze, "ghost_type": ghost_type, "slowdown": slowdown, "ghosts": ghosts})
    steps = list(islice((step for seed in range(100) for step in play(env, seed)), 3000))
    seen = []
    for _, _, observation, _, _, position in steps[:: 11 if maze == "odd.txt" else 41]:
        np.testing.assert_allclose(observation, Reading(env.maze, position).features(), atol=1e-12)
        seen.append(observation)
    assert all(len(np.unique(column)) > 2 for column in np.concatenate(seen).T[:7])


@pytest.mark.parametrize(("name", "positions"), [("odd.txt", 250), ("tight.txt", 60)])
def test_a_crowd_of_edible_and_hostile_ghosts_gets_the_features_that_the_rules_state(family, name, positions):
    env, rng = family.make({"maze": name}), np.random.default_rng(0)
    maze = env.maze
    entries = [(node, MOVES[(way + 2) % 4]) for node, way in np.argwhere(maze.neighbours >= 0).tolist()]
    entries += [(maze.exit, None)] * 20
    for _ in range(positions):
        ghosts = [Ghost(*entries[i], rng.choice([0, 50]), 0) for i in rng.integers(len(entries), size=4)]
        food = ({n for n in nodes.tolist() if rng.random() < 0.3} for nodes in (maze.pills, maze.power_pills))
        position = Position(int(rng.integers(len(maze.neighbours))), ghosts, *food)
        np.testing.assert_allclose(
            set_position(env, position), Reading(maze, position).features(), atol=1e-12
        )
