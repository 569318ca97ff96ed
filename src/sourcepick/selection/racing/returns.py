"""From the returns of a race to what its model is told.

A policy's k-th episode has the race's k-th seed. Seeds are grouped in rounds that grow, so the model's size grows
only with the logarithm of a policy's episodes.
"""

import numpy as np

from sourcepick.selection.racing.blowups import blown_up, representable
from sourcepick.selection.racing.inference import Measurements
from sourcepick.selection.racing.settings import Settings
from sourcepick.selection.racing.warp import Warp, usual_gap

ROUNDS = np.unique(np.r_[0:6, np.round(6 * 1.4 ** np.arange(50))]).astype(int)
"""The number of seeds before each round: 0 to 6, 8, 12, 16, 23, ..."""
FALL = 2
"""A return is a fall if it is this many usual differences below its policy's median."""


def round_of(seeds: np.ndarray) -> np.ndarray:
    return np.searchsorted(ROUNDS, seeds, side="right") - 1


class Returns:
    """A race's episodes, as each policy's mean + each seed's effect + the rest.

    ``policy`` and ``returns`` are [episodes], as they were played.
    """

    def __init__(self, policy: np.ndarray, returns: np.ndarray) -> None:
        order = np.argsort(policy, kind="stable")
        self.played, first, self._row, self._counts = np.unique(
            policy[order], return_index=True, return_inverse=True, return_counts=True
        )
        returns, self._seed = representable(returns[order]), np.arange(len(order)) - first[self._row]
        self.repeats = len(returns) - len(self.played)
        self.size = np.sum(round_of(self._counts - 1) + 1)
        """The number of measurements."""
        returns = self._without_blowups(returns, first)
        self._returns = returns
        self._describe(returns)

        falls = self._own_falls(returns, first)
        self.fallen = int(self.played[self._row[falls.argmax()]]) if falls.any() else None
        """The policy that has fallen on a seed that no other has played, if one has."""
        returns = returns + self._centred(falls)
        shifts = returns - returns[first][self._row]  # so that equal returns have exactly that mean
        self.effects = np.zeros(self._counts.max(initial=0))
        """[seeds]"""
        if shifts.any():
            self.effects = self._seed_effects(shifts, returns[first])
        shifts = shifts - self.effects[self._seed]
        self.means, self._rest = returns[first] + self._mean(shifts), self._centred(shifts)
        """[policies played]: as if all had met the same seeds."""
        self.gap, self.luck = usual_gap(self.means), float(np.abs(self.effects).max(initial=0))
        """The usual gap to the best policy, and the size of the largest seed effect."""

    def _without_blowups(self, returns: np.ndarray, first: np.ndarray) -> np.ndarray:
        """A policy that has blown up counts as steadily worse than any other's episode, each by its own amount."""
        blown = blown_up(self._row, self._seed, returns)
        self.blown = {
            int(self.played[row]): returns[self._row == row] for row in np.flatnonzero(blown[first])
        }
        """By their numbers, the true returns of such policies."""
        if not self.blown:
            return returns
        rest, places = returns[~blown], np.argsort(np.argsort(-self._mean(returns))) / len(first)
        return np.where(blown, rest.min() - np.ptp(rest) * places[self._row], returns)

    def _describe(self, returns: np.ndarray) -> None:
        self.spread = float(returns.std()) if len(returns) else 0.0
        self.replay_spread = float(np.sqrt(np.sum(self._centred(returns) ** 2) / max(self.repeats, 1)))
        """The deviation of all returns, and that of each policy's about their own mean."""
        distinct = len(set(zip(self._row.tolist(), returns.tolist(), strict=True)))
        self.tied = (distinct - len(set(returns.tolist()))) / max(distinct, 1)
        """The share of returns that policies have in common, as at a ceiling. Their means then turn on rare events."""

    def bounds(self) -> tuple[float, float]:
        """The floor and ceiling of returns, or infinities. Several policies must have met one, on several seeds."""

        def met(bound: float) -> bool:
            there = self._returns == bound
            return bool(np.ptp(self._row[there]) and np.ptp(self._seed[there]))

        floor, ceiling = self._returns.min(), self._returns.max()
        return floor if met(floor) else -np.inf, ceiling if met(ceiling) else np.inf

    def _mean(self, values: np.ndarray) -> np.ndarray:
        """[policies played], from [episodes]."""
        return np.bincount(self._row, values) / self._counts

    def _centred(self, values: np.ndarray) -> np.ndarray:
        return values - self._mean(values)[self._row]

    def _own_falls(self, returns: np.ndarray, first: np.ndarray) -> np.ndarray:
        """[episodes]: the depth of each fall on a seed that no other policy has played.

        It would pass for the seed's bad luck, and be forgiven. So it is spread over all of its policy's episodes.
        """
        if len(first) < 2:
            return np.zeros(len(returns))
        second, most = np.argsort(self._counts)[-2:]
        own = np.sort(returns[self._row == most])
        median = own[len(own) // 2]
        floor = median - FALL * (own[-1] - median + usual_gap(returns[first]))
        return np.maximum(floor - returns, 0) * (self._seed >= self._counts[second])

    def _seed_effects(self, shifts: np.ndarray, firsts: np.ndarray) -> np.ndarray:
        """[seeds], about 0: the least-squares fit, in which policies that are far behind count for little.

        As all play the seeds in one order, it follows from each return's lead over its policy's earlier ones.
        """
        means = firsts + self._mean(shifts)
        gaps = (means.max() - means) / (usual_gap(means) or 1.0)
        weights = (1 + gaps[self._row]) ** -2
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
        deviations = warp.slope(self.means)[self._row] * self._rest + self.effects[self._seed] / warp.width
        cells, cell, episodes = np.unique(
            self._row * len(ROUNDS) + round_of(self._seed), return_inverse=True, return_counts=True
        )
        row, rounds = np.divmod(cells, len(ROUNDS))
        values = warp(self.means)[row] + np.bincount(cell, deviations) / episodes
        noise = self._noise(deviations, settings)
        return Measurements(self.played[row], values, episodes, noise[row] / episodes, rounds)

    def _noise(self, deviations: np.ndarray, settings: Settings) -> np.ndarray:
        """Each policy's variance over the usual one, from its own episodes and a few usual ones."""
        deviations = self._centred(deviations)
        if not deviations.any():
            return np.ones(len(self.played))
        squares, usual = np.bincount(self._row, deviations**2), np.sum(deviations**2) / self.repeats
        return (settings.usual_episodes + squares / usual) / (settings.usual_episodes + self._counts - 1)
