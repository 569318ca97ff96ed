"""A change of scale under which the policies' mean returns are nearer to normal."""

from dataclasses import dataclass

import numpy as np

WIDTHS = (0.1, 0.3, 1.0, 3.0, 10.0)
"""Those to choose from, in usual gaps. Only a narrow one tells quiet policies apart beside a few far worse."""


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
    """The warp, at ``least`` so wide, under which [policies] mean returns are likeliest to be normal."""
    means = np.unique(means)  # ties, as at a ceiling, would always favour the narrowest
    top, gap = means.max(), usual_gap(means)
    if not gap:
        return Warp(top, least or abs(top) or 1.0)

    def log_posterior(width: float) -> float:
        warp = Warp(top, width)
        likelihood = np.log(warp.slope(means)).sum() - len(means) * np.log(warp(means).std())
        return likelihood - np.log(width / gap) ** 2 / 2

    return Warp(top, max(least, max((share * gap for share in WIDTHS), key=log_posterior)))


def usual_gap(means: np.ndarray) -> float:
    """The mean gap of the others to the best, but not that of a few policies that blow up."""
    gaps = means.max(initial=-np.inf) - means
    gaps = np.sort(gaps[gaps > 0])
    return min(gaps.mean(), 5 * gaps[(len(gaps) - 1) // 2]) if len(gaps) else 0.0
