"""Spending one round of a budget. ``free`` and ``told`` are [sources, targets] masks; results are flat indices."""

import numpy as np

from sourcepick.selection.belief import Belief

BLOCK = 4
DRAWS = 64
P = dict(temper=1.0)


def evenly(free: np.ndarray, told: np.ndarray, count: int, rng: np.random.Generator) -> list[int]:
    """The least measured sources first, several on one target, since only their differences there tell anything."""
    free, chosen = free.copy(), []
    turn = told.sum(1) + rng.random(len(free))
    count = min(count, free.sum())
    while len(chosen) < count:
        for target in np.argsort(told.sum(0) + rng.random(free.shape[1])):
            sources = np.flatnonzero(free[:, target])
            sources = sources[np.argsort(turn[sources])[: min(BLOCK, count - len(chosen))]]
            turn[sources] = np.floor(turn[sources]) + 1 + rng.random(len(sources))
            free[sources, target] = False
            chosen.extend(sources * free.shape[1] + target)
    return chosen


def where_in_doubt(
    belief: Belief, free: np.ndarray, told: np.ndarray, count: int, rng: np.random.Generator
) -> list[int]:
    errors = belief.draw(DRAWS, rng) * P["temper"]
    free, chosen = free.copy(), []
    count = min(count, free.sum())
    while len(chosen) < count:
        for target in rng.permutation(free.shape[1]):
            if len(chosen) < count and free[:, target].any():
                value = belief.expected(target) + errors[rng.integers(DRAWS)] @ belief.layout.features[target]
                pick = np.where(free[:, target], value, -np.inf).argmax()
                free[pick, target] = False
                chosen.append(pick * free.shape[1] + target)
    return chosen
