"""80% intervals of the policies' mean returns, in the units of returns.

The model's own are too narrow after a few episodes, since returns are not normal. So three doubts are put together,
as independent errors are: the model's about each policy on the seeds that were played, that about how lucky those
seeds were, and that about bad episodes that have not shown yet.
"""

import numpy as np
from scipy.special import stdtrit

from sourcepick.core.statistics import mean_interval
from sourcepick.selection.racing.belief import Belief
from sourcepick.selection.racing.returns import Returns
from sourcepick.selection.racing.settings import Settings
from sourcepick.selection.racing.warp import Warp

LOW, HIGH = 0.1, 0.9


def intervals(
    belief: Belief,
    returns: Returns,
    warp: Warp,
    counts: np.ndarray,
    settings: Settings,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """[P] each: the low and high ends. ``counts`` [P] are the policies' episodes."""
    seeds, estimate = len(returns.effects), warp.undo(belief.mean)
    if seeds > 1:
        of_seeds = stdtrit(seeds - 1, HIGH) * returns.effects.std() / np.sqrt(seeds)
        low, high = warp.undo(belief.quantiles([LOW, HIGH], rng, given_seeds=seeds))
    else:  # only the model's prior says how much seeds differ
        of_seeds, (low, high) = 0.0, warp.undo(belief.quantiles([LOW, HIGH], rng))
    unseen = settings.unseen * _unseen_fall(returns, settings) / np.sqrt(1 + counts)
    down = np.sqrt((estimate - low) ** 2 + of_seeds**2 + unseen**2)
    return estimate - down, estimate + np.hypot(high - estimate, of_seeds)


def own_interval(returns: np.ndarray) -> tuple[float, float, float]:
    """The mean of one policy's returns, and the ends of Student's interval. A single one is in doubt by its size."""
    mean, low, high = mean_interval(returns, HIGH - LOW)
    return (mean, low, high) if len(returns) > 1 else (mean, mean - abs(mean), mean + abs(mean))


def _unseen_fall(returns: Returns, settings: Settings) -> float:
    """As far as returns differ, unless replays show that policies keep to theirs. Ties, as at a ceiling, do not."""
    spread = min(returns.spread, 2 * max(returns.gap, returns.luck))  # not that of a policy that blows up
    return min(spread, settings.unseen_reach * returns.replay_spread) + returns.tied * spread
