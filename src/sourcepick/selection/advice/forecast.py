"""A fitted model's predictions for new targets, with all that is uncertain about them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from sourcepick.selection.advice.blanks import completions
from sourcepick.selection.advice.intervals import Errors, evenly
from sourcepick.selection.models.auto import Auto
from sourcepick.selection.models.ranker import Pairs, SelfValidating
from sourcepick.selection.models.registry import Model, predict
from sourcepick.selection.settings import SETTINGS
from sourcepick.selection.validation.folds import inner_folds

LEVEL = 0.8
TAILS = np.array([1 - LEVEL, 1 + LEVEL]) / 2


@dataclass(frozen=True)
class Forecast:
    """A pair's benefit is mean + spread · u, for any one row: the rows are what blank attributes could be."""

    means: np.ndarray
    """[rows, pairs]"""
    spreads: np.ndarray
    shape: np.ndarray
    """Equally likely values of u, in order."""

    @property
    def benefit(self) -> np.ndarray:
        return self.means.mean(0)

    def of(self, pairs: np.ndarray) -> "Forecast":
        return Forecast(self.means[:, pairs], self.spreads[:, pairs], self.shape)

    def interval(self) -> np.ndarray:
        """[2, pairs]: where the chance of a lower benefit reaches each of TAILS, found by bisection."""
        ends = self.means + self.spreads * np.quantile(self.shape, TAILS)[:, None, None]
        low, high = ends.min(1), ends.max(1)
        for _ in range(12 * (len(self.means) > 1)):
            middle = (low + high) / 2
            below = np.array([self.chance_below(end) for end in middle]) < TAILS[:, None]
            low, high = np.where(below, middle, low), np.where(below, high, middle)
        return (low + high) / 2

    def chance_below(self, limit: np.ndarray | float) -> np.ndarray:
        return np.interp(
            (limit - self.means) / self.spreads - 1e-12, self.shape, evenly(len(self.shape))
        ).mean(0)

    def covariance(self, correlation: np.ndarray) -> np.ndarray:
        """[pairs, pairs] for one target, as if u were normal with the same interval and this ``correlation``."""
        sizes = self.spreads * np.ptp(np.quantile(self.shape, TAILS)) / np.ptp(ndtri(TAILS))
        shifts = self.means - self.benefit
        return (sizes.T @ sizes * correlation + shifts.T @ shifts) / len(self.means)


class Forecaster:
    """``model``, fitted to these pairs."""

    def __init__(self, model: Model, pairs: Pairs, benefit: np.ndarray, seed: int) -> None:
        self.model, self.pairs, self.benefit, self.seed = model, pairs, benefit, seed
        self.ranker = model.fit(pairs, benefit, seed)

    def predict(self, new: Pairs) -> np.ndarray:
        """[pairs]: the expected benefits."""
        return np.mean([predict(self.ranker, version) for version in self._versions(new)], axis=0)

    def forecast(self, new: Pairs) -> Forecast:
        """Needs at least two measured targets."""
        versions = self._versions(new)
        means = np.array([predict(self.ranker, version) for version in versions])
        spreads = np.array(list(map(self.errors.spread, versions, means)))
        return Forecast(means, spreads, self.errors.shape)

    def limits(self, tried: np.ndarray) -> tuple[float, float]:
        """The floor and the ceiling of the benefits, such as 500 on CartPole; infinite where none shows.

        One shows if most targets, and at least three, reach the very same extreme, and no ``tried`` value passes it.
        """
        seen, most = np.r_[self.benefit, tried], max(len(self.pairs.targets) / 2, 2)

        def limit(extreme: float, otherwise: float) -> float:
            return extreme if len(set(self.pairs.target[self.benefit == extreme])) > most else otherwise

        return limit(seen.min(), -np.inf), limit(seen.max(), np.inf)

    def _versions(self, new: Pairs) -> list[Pairs]:
        return [replace(new, targets=targets) for targets in completions(new.targets, self.pairs.targets)]

    @cached_property
    def errors(self) -> Errors:
        settings = self.ranker.settings if isinstance(self.ranker, Auto) else SETTINGS
        return Errors(self.pairs, self.benefit, self._held_out(), self.seed, settings)

    def _held_out(self) -> np.ndarray:
        """[pairs]: predictions made without the pair's target, and NaN where none was made."""
        pairs, rng = self.pairs, np.random.default_rng(self.seed)
        if isinstance(self.ranker, SelfValidating):
            return self.ranker.held_out(rng)
        predicted = np.full(len(pairs), np.nan)
        for held in inner_folds(pairs, 4, rng):
            train, test = (np.flatnonzero(mask[pairs.target]) for mask in (~held, held))
            ranker = self.model.fit(pairs.take(train), self.benefit[train], self.seed)
            predicted[test] = predict(ranker, pairs.take(test))
        return predicted
