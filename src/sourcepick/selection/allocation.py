"""Spending one round of a budget.

``free`` and ``told`` are [sources, targets] masks of the pairs that may be chosen and of those already measured.
The chosen pairs are returned as flat indices into them.
"""

from collections.abc import Callable, Iterable

import numpy as np

from sourcepick.selection.belief import Belief

BLOCK = 4
"""A target starts with this many sources, since only the differences between them tell anything."""
DRAWS = 64
DOUBT = 0.7
"""Plain Thompson sampling (1.0) follows long shots that a small budget can never confirm."""


def evenly(free: np.ndarray, told: np.ndarray, count: int, rng: np.random.Generator) -> list[int]:
    """The least measured sources first."""
    turn = told.sum(1) + rng.random(len(told))

    def least_measured(target: int, picks: int, allowed: np.ndarray) -> np.ndarray:
        sources = np.argsort(np.where(allowed, turn, np.inf))[:picks]
        turn[sources] = np.floor(turn[sources]) + 1 + rng.random(picks)
        return sources

    return _deal(free, told, count, least_measured, rng)


def where_in_doubt(
    belief: Belief, free: np.ndarray, told: np.ndarray, count: int, rng: np.random.Generator
) -> list[int]:
    """Thompson sampling: a source is measured on a target about as often as it might be the best there."""
    profiles = belief.draw_profiles(DRAWS, DOUBT, rng)

    def might_be_best(target: int, picks: int, allowed: np.ndarray) -> list[int]:
        sources: list[int] = []
        for drawn in belief.benefits(profiles[rng.integers(DRAWS, size=picks)], target):
            drawn[sources] = -np.inf
            sources.append(int(np.where(allowed, drawn, -np.inf).argmax()))
        return sources

    return _deal(free, told, count, might_be_best, rng)


def _deal(
    free: np.ndarray,
    told: np.ndarray,
    count: int,
    choose: Callable[[int, int, np.ndarray], Iterable[int]],
    rng: np.random.Generator,
) -> list[int]:
    """Goes round the targets in random order, and lets ``choose`` pick a few free sources for each."""
    free, load, chosen = free.copy(), told.sum(0), list[int]()
    while len(chosen) < count and len(targets := np.flatnonzero(free.any(0))):
        share = max((count - len(chosen)) // len(targets), 1)
        for target in rng.permutation(targets):
            picks = min(max(share, BLOCK - load[target]), free[:, target].sum(), count - len(chosen))
            if not picks:
                break
            sources = np.array(choose(target, picks, free[:, target]))
            free[sources, target] = False
            load[target] += picks
            chosen.extend(sources * len(load) + target)
    return chosen
