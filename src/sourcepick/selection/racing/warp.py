"""A change of scale under which the policies' mean returns are nearer to normal."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Warp:
    """g(y) = −log(1 + gap) below ``top`` and −gap above it, with gap = (top − y) / width.

    The bad tail of returns is long, and how bad a bad policy is says little of the good ones.
    """

    top: float = 0.0
    width: float = 1.0

    def __call__(self, returns: np.ndarray) -> np.ndarray:
        gap = (self.top - returns) / self.width
        return -np.log1p(np.maximum(gap, 0)) - np.minimum(gap, 0)

    def slope(self, returns: np.ndarray) -> np.ndarray:
        return 1 / (self.width + np.maximum(self.top - returns, 0))

    def undo(self, values: np.ndarray) -> np.ndarray:
        return self.top - self.width * (np.expm1(np.clip(-values, 0, 50)) - np.maximum(values, 0))


def fit_warp(means: np.ndarray, least: float = 0.0) -> Warp:
    """From the best of [policies] mean returns, and as wide as the usual gap to it, or ``least`` if that is more."""
    top = means.max()
    return Warp(top, max(least, usual_gap(np.unique(means))) or abs(top) or 1.0)


def usual_gap(means: np.ndarray) -> float:
    """The mean gap of the others to the best, but not that of a few policies that blow up."""
    gaps = means.max(initial=-np.inf) - means
    gaps = np.sort(gaps[gaps > 0])
    return min(gaps.mean(), 5 * gaps[(len(gaps) - 1) // 2]) if len(gaps) else 0.0
