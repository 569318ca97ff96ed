"""Users' scikit-learn regressors."""

from typing import Any

import numpy as np


def seeded(regressor: Any, rng: np.random.Generator) -> Any:
    """Give a seed to each part of the regressor that the user left without one."""
    settings = regressor.get_params().items()
    unseeded = [name for name, value in settings if name.endswith("random_state") and value is None]
    regressor.set_params(**dict.fromkeys(unseeded, int(rng.integers(2**31))))
    return regressor
