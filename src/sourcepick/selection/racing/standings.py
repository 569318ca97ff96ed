"""How a race's policies stand, in the units of returns."""

from dataclasses import dataclass

import numpy as np

from sourcepick.selection.racing.intervals import intervals, own_interval
from sourcepick.selection.racing.planner import Planner
from sourcepick.selection.racing.warp import usual_gap

HOPEFUL = 300
"""The most policies that are given a chance of being best."""


@dataclass(frozen=True)
class Standings:
    """Arrays are [P]."""

    order: np.ndarray
    """The numbers of the policies that are still in the race, best first."""
    estimate: np.ndarray
    low: np.ndarray
    high: np.ndarray
    """An 80% interval of the mean return."""
    chance_best: np.ndarray
    regret: float
    """How much more than the pick the best policy is expected to return. NaN until returns have differed."""
    worth_more: bool
    """Whether that is more than a trifle beside the usual gap to the best policy."""


def standings(race: Planner) -> Standings:
    belief, rng = race.belief, np.random.default_rng(race.seed)
    returns, warp, counts = race.summary, race.warp, race.counts
    order, blown = race.ranked(belief.mean), list(returns.blown)
    order = order[np.argsort(np.isin(order, blown), kind="stable")]
    rivals = race.hopeful(belief)
    hopeful = np.r_[order[0], rivals[~np.isin(rivals, [order[0], *blown])]][:HOPEFUL]
    draws = belief.draws(hopeful, rng)
    chance = np.bincount(hopeful[draws.argmax(1)], minlength=len(counts)) / len(draws)
    if len(set(race.returns)) < 2:  # nothing gives the scale
        estimate, repeated = np.where(counts > 0, warp.top, np.nan), np.where(counts > 1, warp.top, np.nan)
        return Standings(order, estimate, repeated, repeated, chance, np.nan, len(order) > 1)

    estimate = warp.undo(belief.mean)
    best = warp.undo(belief.mean[order[0]] + np.mean(draws.max(1) - draws[:, 0]))
    regret = float(best - estimate[order[0]])
    trifle = race.settings.trifle * usual_gap(np.r_[best, estimate[order[1:]]])

    low, high = intervals(belief, returns, warp, counts, race.settings, rng)
    estimate, low, high = (it.clip(*returns.bounds()) for it in (estimate, low, high))
    for policy, true_returns in returns.blown.items():  # the model was not told how bad they are
        estimate[policy], low[policy], high[policy] = own_interval(true_returns)
    return Standings(order, estimate, low, high, chance, regret, bool(regret > trifle and not race.sure()))
