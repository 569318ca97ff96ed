"""What the distances between policies' actions say of their returns, before any episode.

Suppose that a return falls with the distance from some best way to act, a*. About the mean action, −|a − a*|² is a bowl
that all tasks share, plus a tilt that is linear in a and depends on a*. Far from a*, returns fall less steeply than a
square, so a lower power takes its place.
"""

import numpy as np
import pandas as pd

from sourcepick.selection.kernels import matern
from sourcepick.selection.racing.settings import Settings


def typicality(apart: np.ndarray, settings: Settings) -> np.ndarray:
    """[P]: the bowl, as standard scores of how near each policy is to the others."""
    return standard_scores(-np.mean(apart**settings.power, axis=1).round(9))


def tilt(apart: np.ndarray, settings: Settings) -> np.ndarray:
    """[P, P], with a mean variance of 1. For the power 2, it is the linear kernel (a − ā) · (b − ā)."""
    far = apart**settings.power
    return (far.mean(0) + far.mean(1)[:, None] - far - far.mean()) / (far.mean() or 1.0)


def alike(apart: np.ndarray, settings: Settings) -> np.ndarray:
    """[P, P]: the kernel of what policies share with their like: a tilt, a smooth rest, and the bowl's depth."""
    depth = settings.typical_doubt * typicality(apart, settings)
    shape = settings.tilted * tilt(apart, settings) + (1 - settings.tilted) * matern(apart)
    return shape + np.outer(depth, depth)


def places(apart: np.ndarray, most: int) -> np.ndarray:
    """[policies, up to ``most``]: their ranks, from 0 to 1, on the main axes of a multidimensional scaling.

    The distances to at most 200 of them suffice for that. Ranks keep one odd policy from setting the scale.
    """
    squares = apart[:, :: 1 + len(apart) // 200] ** 2
    squares = squares - squares.mean(0)
    axes, sizes, _ = np.linalg.svd(squares - squares.mean(1, keepdims=True), full_matrices=False)
    axes = axes[:, sizes > 1e-6 * sizes[0]][:, :most]
    return pd.DataFrame(axes).round(9).rank(pct=True).round(4).to_numpy()


def standard_scores(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / values.std() if np.ptp(values) else np.zeros(len(values))
