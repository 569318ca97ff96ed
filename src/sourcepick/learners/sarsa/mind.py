"""The numbers that Sarsa carries from one step to the next, besides weights and traces."""

import numpy as np
from numba import types

from sourcepick.core.compiled import kernel, scramble
from sourcepick.learners.sarsa.settings import Settings

MIND = np.dtype(
    [
        ("learning", np.int64),
        ("replacing", np.int64),
        ("alpha", np.float64),
        ("gamma", np.float64),
        ("decay", np.float64),  # γ λ
        ("epsilon", np.float64),
        ("random", np.uint64),
        ("seed", np.int64),  # of the next episode
        ("action", np.int64),  # chosen and not yet taken
        ("value", np.float64),  # its Q when it was chosen
        ("live_count", np.int64),
        ("diverged", np.int64),
    ]
)
NO_ACTION = -1


def frozen_mind(seed: int) -> np.ndarray:
    """One MIND record that plays greedily and learns nothing. Episode i is seeded with ``seed + i``."""
    minds = np.zeros(1, MIND)
    minds["seed"], minds["action"] = seed % 2**63, NO_ACTION
    return minds


def learning_mind(seed: int, settings: Settings, step_scale: float) -> np.ndarray:
    """One MIND record that learns. Its episodes' seeds do not depend on how it plays, so runs are paired."""
    exploration, first_episode = _streams(seed % 2**63)
    minds = frozen_mind(first_episode)
    mind = minds[0]
    mind["learning"], mind["replacing"], mind["random"] = True, settings.traces == "replacing", exploration
    mind["alpha"], mind["epsilon"] = settings.alpha * step_scale, settings.epsilon
    mind["gamma"], mind["decay"] = settings.gamma, settings.gamma * settings.lambda_
    return minds


@kernel((types.int64,))
def _streams(seed: int) -> tuple[np.uint64, int]:
    first = scramble(seed)
    return scramble(~first), np.int64(scramble(first) >> np.uint64(2))
