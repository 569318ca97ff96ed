"""Learning curves."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Curve:
    """Frozen evaluations during training, over independent repeats. Point 0 comes before any training."""

    trained: np.ndarray
    """[points] how much training came before each evaluation, in ``unit``."""
    returns: np.ndarray
    """[repeats, points] the mean return of each evaluation."""
    unit: str
    """Either "episodes" or "steps"."""
