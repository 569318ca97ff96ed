"""The numbers that Sarsa carries from one step to the next, besides weights and traces."""

import numpy as np
from numba import types

from sourcepick.core.compiled import kernel, scramble
from sourcepick.core.learner import Weights
from sourcepick.learners.sarsa.settings import GridSettings, Settings

MIND = np.dtype(
    [
        ("learning", np.int64),
        ("replacing", np.int64),
        ("random_ties", np.int64),
        ("initial_value", np.float64),  # Q₀; NaN until the first reward decides it
        ("alpha", np.float64),
        ("gamma", np.float64),
        ("decay", np.float64),  # γ λ
        ("epsilon", np.float64),
        ("random", np.uint64),
        ("seed", np.int64),  # of the next episode
        ("action", np.int64),  # chosen and not yet taken
        ("value", np.float64),  # its w · x when it was chosen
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


def learning_mind(seed: int, settings: Settings, step_scale: float, stored: Weights | None) -> np.ndarray:
    """One MIND record that learns. Its episodes' seeds do not depend on how it plays, so runs are paired."""
    exploration, first_episode = _streams(seed % 2**63)
    minds = frozen_mind(first_episode)
    mind = minds[0]
    mind["learning"], mind["replacing"], mind["random"] = True, settings.traces == "replacing", exploration
    mind["alpha"], mind["epsilon"] = settings.alpha * step_scale, settings.epsilon
    mind["gamma"], mind["decay"] = settings.gamma, settings.gamma * settings.lambda_
    if isinstance(settings, GridSettings):
        initial_value = (stored or {}).get("initial_value", settings.initial_value)
        mind["random_ties"], mind["initial_value"] = True, np.nan if initial_value is None else initial_value
    return minds


@kernel((types.int64,))
def _streams(seed: int) -> tuple[np.uint64, np.int64]:
    first = scramble(seed)
    return scramble(~first), np.int64(scramble(first) >> np.uint64(2))
