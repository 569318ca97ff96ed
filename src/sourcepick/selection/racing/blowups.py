"""Returns of another order of magnitude, as when a controller diverges.

They say that their policy is bad, and nothing of the scale on which the others differ.
"""

import numpy as np

ABYSS = 1e6
"""A return has blown up if the step down to it is so many times the size of any return above."""
LIMIT = 1e120
"""Sizes beyond this, or below its inverse, would leave the range of floats once they are squared."""


def representable(returns: np.ndarray) -> np.ndarray:
    return np.where(np.abs(returns) < 1 / LIMIT, 0, returns.clip(-LIMIT, LIMIT))


def blown_up(policy: np.ndarray, seed: np.ndarray, returns: np.ndarray) -> np.ndarray:
    """[episodes], as are the arguments: whether each is of a policy that has blown up at some time.

    None is if a seed is to blame, as all of its several policies fell, or if the rest leave no scale to go by.
    """
    ordered = np.unique(returns)[::-1]
    sizes = np.maximum.accumulate(np.abs(ordered))
    for edge in ordered[:-1][-np.diff(ordered) > ABYSS * sizes[:-1]]:
        fell = returns < edge
        blown, players = np.isin(policy, policy[fell]), np.bincount(seed)
        shared = (players > 1) & (np.bincount(seed, fell) == players)
        if not shared.any() and len(np.unique(returns[~blown])) > 1:
            return blown
    return np.zeros(len(returns), bool)
