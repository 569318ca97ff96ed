"""From the returns of a race to what its model is told.

A policy's k-th episode has the race's k-th seed. Seeds are grouped in rounds that grow, so the model's size grows
only with the logarithm of a policy's episodes.
"""

from dataclasses import dataclass

import numpy as np

from sourcepick.selection.racing.inference import Measurements
from sourcepick.selection.racing.settings import Settings

ROUNDS = np.unique(np.r_[0:6, np.round(6 * 1.4 ** np.arange(50))]).astype(int)
"""The number of seeds before each round: 0 to 6, 8, 12, 16, 23, ..."""


def round_of(seeds: np.ndarray) -> np.ndarray:
    return np.searchsorted(ROUNDS, seeds, side="right") - 1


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


def fit_warp(means: np.ndarray, settings: Settings, least: float = 0.0) -> Warp:
    """The warp, at ``least`` so wide, under which [policies] mean returns are likeliest to be normal."""
    means = np.unique(means)  # ties, as at a ceiling, would always favour the narrowest
    top, gap = means.max(), usual_gap(means)
    if not gap:
        return Warp(top, least or abs(top) or 1.0)

    def log_posterior(width: float) -> float:
        warp = Warp(top, width)
        likelihood = np.log(warp.slope(means)).sum() - len(means) * np.log(warp(means).std())
        return likelihood - np.log(width / gap) ** 2 / 2

    return Warp(top, max(least, max((share * gap for share in settings.widths), key=log_posterior)))


def usual_gap(means: np.ndarray) -> float:
    """The mean gap of the others to the best, but not that of a few policies that blow up."""
    gaps = means.max(initial=-np.inf) - means
    gaps = np.sort(gaps[gaps > 0])
    return min(gaps.mean(), 5 * gaps[(len(gaps) - 1) // 2]) if len(gaps) else 0.0


class Returns:
    """A race's episodes, as each policy's mean + each seed's effect + the rest.

    ``policy`` and ``returns`` are [episodes], as they were played.
    """

    def __init__(self, policy: np.ndarray, returns: np.ndarray) -> None:
        order = np.argsort(policy, kind="stable")
        self.played, first, self._row, self._counts = np.unique(
            policy[order], return_index=True, return_inverse=True, return_counts=True
        )
        returns, self._seed = returns[order], np.arange(len(order)) - first[self._row]
        shifts = returns - returns[first][self._row]  # so that equal returns have exactly that mean
        self.effects = np.zeros(self._counts.max(initial=0))
        """[seeds]"""
        self.spread, self.replay_spread = float(returns.std()) if len(returns) else 0.0, 0.0
        """The deviation of all returns, and that of a policy's about their own mean."""
        self.repeats = len(returns) - len(self.played)
        if shifts.any():
            own = shifts - (np.bincount(self._row, shifts) / self._counts)[self._row]
            self.replay_spread = float(np.sqrt(own @ own / self.repeats))
            self.effects = self._seed_effects(shifts, returns[first])
        shifts = shifts - self.effects[self._seed]
        mean_shifts = np.bincount(self._row, shifts) / self._counts
        self.means, self._rest = returns[first] + mean_shifts, shifts - mean_shifts[self._row]
        """[policies played]: as if all had met the same seeds."""
        self.gap = usual_gap(self.means)
        self.luck = float(np.abs(self.effects).max(initial=0))
        """The size of the largest seed effect."""
        distinct = len(set(zip(self._row.tolist(), returns.tolist(), strict=True)))
        self.tied = (distinct - len(set(returns.tolist()))) / max(distinct, 1)
        """The share of returns that policies have in common, as at a ceiling. Their means then turn on rare events."""
        self.leap = _leap(returns, first)
        self.wander = np.abs(returns - returns[first][self._row]).max() if self.repeats else np.inf
        """The furthest that a policy's return has strayed from its first."""
        self.size = np.sum(round_of(self._counts - 1) + 1)
        """The number of measurements."""

    def _seed_effects(self, shifts: np.ndarray, firsts: np.ndarray) -> np.ndarray:
        """[seeds], about 0: the least-squares fit, in which policies that are far behind count for little.

        As all play the seeds in one order, it follows from each return's lead over its policy's earlier ones.
        """
        means = firsts + np.bincount(self._row, shifts) / self._counts
        gaps = (means.max() - means) / (usual_gap(means) or 1.0)
        weights = 1 / (1 + gaps[self._row]) ** 2
        table = np.zeros((len(firsts), len(self.effects)))
        table[self._row, self._seed] = shifts
        leads = shifts - (table.cumsum(1) - table)[self._row, self._seed] / np.maximum(self._seed, 1)
        lead = np.bincount(self._seed, weights * leads) / (np.bincount(self._seed, weights) + 1e-6)
        running_means = np.cumsum(lead / np.arange(1, len(lead) + 1))
        return lead + np.r_[0, running_means[:-1]] - running_means[-1]

    def measurements(self, warp: Warp, settings: Settings) -> Measurements:
        """One for each policy and round.

        An episode counts as g(mean) + g′(mean) · rest + g′(top) · effect. Warping the return itself would forgive
        rare disasters, so the race would end on the best median, and a seed would no longer be the same for all.
        """
        slopes = warp.slope(self.means)
        deviations = slopes[self._row] * self._rest + self.effects[self._seed] / warp.width
        cells, cell, episodes = np.unique(
            self._row * len(ROUNDS) + round_of(self._seed), return_inverse=True, return_counts=True
        )
        row, rounds = np.divmod(cells, len(ROUNDS))
        values = warp(self.means)[row] + np.bincount(cell, deviations) / episodes
        noise, blur = self._noise(deviations, settings), settings.leap_blur * (slopes * self.leap) ** 2
        return Measurements(
            self.played[row], values, episodes, noise[row] / episodes, rounds, blur[row] / episodes
        )

    def _noise(self, deviations: np.ndarray, settings: Settings) -> np.ndarray:
        """Each policy's variance over the usual one, from its own episodes and a few usual ones."""
        deviations = deviations - (np.bincount(self._row, deviations) / self._counts)[self._row]
        if not deviations.any():
            return np.ones(len(self.played))
        squares, usual = np.bincount(self._row, deviations**2), np.sum(deviations**2) / self.repeats
        return (settings.usual_episodes + squares / usual) / (settings.usual_episodes + self._counts - 1)


def _leap(returns: np.ndarray, first: np.ndarray) -> float:
    """The returns' deviation, times the share of their variance that comes from single steps between them.

    That share is 1 for successes and failures, and near 0 for a continuum. A step d above a share F of the returns
    gives d² F (1 − F). It counts if a policy that reached the upper half has been on both sides.
    Each policy's ``returns`` start at ``first`` [policies].
    """
    if len(returns) < 3 or not np.ptp(returns):
        return 0.0
    ordered, below = np.sort(returns), np.arange(1, len(returns)) / len(returns)
    lowest, highest = np.minimum.reduceat(returns, first), np.maximum.reduceat(returns, first)
    good = highest >= ordered[len(ordered) // 2]
    lowest, highest = np.sort(lowest[good]), np.sort(highest[good])
    crossed = np.searchsorted(lowest, ordered[1:]) > np.searchsorted(highest, ordered[1:])
    return float(np.sum(crossed * np.diff(ordered) ** 2 * below * (1 - below)) / returns.std())
