"""Families for races: games on a grid."""

from itertools import product

import numpy as np
from racing_played import OBSERVATIONS, TASKS, Played, replayable

import sourcepick as sp
from sourcepick.core.episodes import steps


def pacman(rng: np.random.Generator) -> Played:
    """Sarsa's best checkpoints on 64 random tasks."""
    family, learner = sp.PacMan(), sp.Sarsa(features="given")
    grid = list(product([1, 2, 3, 4], ["standard", "random", "chaser"], [1, 2, 3, 4], [1, 2, 3, 4]))
    tasks = [
        dict(zip(("maze", "ghost_type", "slowdown", "ghosts"), grid[it], strict=True))
        for it in rng.permutation(192)
    ]

    def start(task, seed=0, weights=None):
        return learner.start(lambda: family.make(task), seed, weights)

    def trained(task, seed):
        agent, checkpoints = start(task, seed), []
        for _ in range(5):
            agent.train(sp.Budget(episodes=60))
            checkpoints.append((agent.evaluate(8, 10**6).mean_return, agent.weights()))
        return max(checkpoints, key=lambda it: it[0])[1]

    policies, returns, actions = [trained(task, seed) for seed, task in enumerate(tasks[:64])], [], []
    for task in tasks[64 : 64 + TASKS]:
        agents = [start(task, weights=weights) for weights in policies]
        returns.append([[agent.evaluate(1, seed).mean_return for seed in range(50)] for agent in agents])
        seen = [
            it.observation for p in rng.choice(64, 3) for it in steps(agents[p], [family.make(task)], [0])
        ]
        seen = [seen[it] for it in rng.choice(len(seen), OBSERVATIONS)]
        actions.append([agent.act_batch(seen) for agent in agents])
    attributes = [list(family.attributes(task).values()) for task in tasks[64 : 64 + TASKS]]
    return Played(np.array(returns), np.array(actions), np.array(attributes, float))


def lake(rng: np.random.Generator) -> Played:
    """A frozen lake with wind: 1 for the goal, 0 for a hole, less 0.01 a step. Each policy is optimal for a wind."""
    side, moves = 9, np.array([(0, 1), (1, 0), (0, -1), (-1, 0)])
    holes = rng.random(side * side) < 0.16
    holes[[0, -1]] = False
    ended = holes | (np.arange(side * side) == side * side - 1)
    cells = np.array(list(product(range(side), range(side))))
    after = np.clip(cells[:, None] + moves, 0, side - 1) @ [side, 1]
    reward = (after == side * side - 1) - 0.01

    def blown(task):
        """The chance that each move is made in place of the chosen one."""
        return np.maximum(moves @ task, 0) + 0.01

    def optimal(task):
        values = np.zeros(side * side)
        for _ in range(200):
            made = reward + values[after]
            worth = (1 - blown(task).sum()) * made + (made @ blown(task))[:, None]
            values = np.where(ended, 0, worth.max(1))
        return worth.argmax(1)

    def play(task):
        cell, total, seen = np.zeros((len(tables), 400), int), 0, []
        for gust in np.searchsorted(np.cumsum(blown(task)), rng.random((60, 400))):
            move = np.where(gust < 4, gust, np.take_along_axis(tables, cell, 1))
            seen.append(
                np.where(ended[cell[:, 0]], rng.choice(seen[-1], len(cell)), cell[:, 0])
                if seen
                else cell[:, 0]
            )
            total = total + reward[cell, move] * ~ended[cell]
            cell = np.where(ended[cell], cell, after[cell, move])
        return total, np.array(seen)

    tables = np.array([optimal(task) for task in rng.uniform(-0.3, 0.3, (24, 2))])
    return replayable(rng.uniform(-0.3, 0.3, (TASKS, 2)), play, lambda seen: tables[:, seen], rng)
