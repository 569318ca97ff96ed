"""How wrong a model is on targets that it has not seen: the basis of intervals, for any model."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import chdtri, ndtri

from sourcepick.core.effects import group_means
from sourcepick.selection.kernels import distances, rbf, typical_distance
from sourcepick.selection.models.gp.process import TargetProcess
from sourcepick.selection.models.ranker import Pairs
from sourcepick.selection.models.regression import nonnegative_solve
from sourcepick.selection.settings import SETTINGS, Settings
from sourcepick.selection.wild import tamed

QUANTILES = 400


class Errors:
    """error = spread · u. The spread is a product of factors for the target, the prediction and the source.

    The distribution of u is that seen on targets left out of the fit, so it may be skewed or heavy-tailed.
    """

    def __init__(
        self,
        pairs: Pairs,
        benefit: np.ndarray,
        held_out: np.ndarray,
        seed: int,
        settings: Settings = SETTINGS,
    ) -> None:
        self.settings, self.coder = settings, pairs.coder(settings)
        self.known = np.unique(self.coder.code(pairs.targets).scaled, axis=0)
        gaps = np.sort(distances(self.known[:: 1 + len(self.known) // QUANTILES], self.known), axis=1)
        self.usual_gap = np.quantile(gaps[:, 1], 0.9) if len(self.known) > 1 else np.inf
        ends = np.sort(self.known, axis=0)
        self.range, inner = ends[[0, -1]], ends[[1 % len(ends), -2 % len(ends)]]
        self.usual_excess = np.quantile(_outside(self.known, inner), 0.9)
        """How far a measured target may lie outside the range of the others. The errors seen include that much."""
        self.variance = tamed(pairs.target, benefit, settings).var()

        rows = np.flatnonzero(~np.isnan(held_out))
        self.pairs, predicted = pairs.take(rows), held_out[rows]
        self.errors = benefit[rows] - predicted
        size = np.abs(self.errors) + 1e-9 * (np.median(np.abs(benefit)) or 1.0)
        size = np.minimum(size, settings.tail * np.quantile(size, 0.95, method="lower"))
        # Each pair is judged by factors that its own error had no part in, as a new pair will be.
        by_target, size = self._fit_targets(size, np.random.default_rng(seed))
        by_prediction = self._fit_predictions(size, predicted)
        by_source = self._fit_sources(size / by_prediction)
        self.scores = self.errors / (by_target * by_prediction * by_source)
        self.shape = _predictive(self.scores, self.pairs.target, settings.error_prior)
        """Equally likely values of u on a new target, in order."""

    def _fit_targets(self, size: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Each pair's factor, from its target's attributes, and the sizes that remain, with a mean of 1."""
        target, count = self.pairs.target, len(self.pairs.targets)
        typical = np.median(group_means(target, size, count))
        own = typical + group_means(target, size - typical, count, self.settings.error_prior)
        owner = np.r_[self.coder.owner, len(self.coder.attributes)]
        points = self._points(self.pairs.targets)
        self.by_target = TargetProcess(points, owner, np.log(own), rng, self.settings)
        self.widest = np.exp(self.by_target.predict(points).max())
        size = size / own[target]
        return np.exp(self.by_target.left_out())[target], size / size.mean()

    def _fit_predictions(self, size: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """A broken line through the mean sizes in bins of the prediction: one bin, and one more for ten targets."""
        edges = np.quantile(predicted, np.linspace(0, 1, min(len(self.pairs.targets) // 10, 10) + 2)[1:-1])
        _, bins = np.unique(np.searchsorted(edges, predicted), return_inverse=True)
        self.knots = group_means(bins, predicted, bins.max() + 1)
        self.by_prediction = 1 + group_means(bins, size - 1, bins.max() + 1, self.settings.error_prior)
        return np.interp(predicted, self.knots, self.by_prediction)

    def _fit_sources(self, size: np.ndarray) -> np.ndarray:
        source, prior = self.pairs.source, self.settings.error_prior
        self.by_source = 1 + group_means(source, size - 1, len(self.pairs.sources), prior)
        counts = np.bincount(source)[source] + prior
        return (self.by_source[source] * counts - size) / (counts - 1)

    def _points(self, targets: pd.DataFrame) -> np.ndarray:
        """The scaled attributes, and whether any is blank, at the distance that standard scores give two values."""
        coded = self.coder.code(targets)
        return np.c_[coded.scaled, 2 * np.isnan(coded.values).any(1)]

    def remoteness(self, targets: pd.DataFrame) -> np.ndarray:
        """[targets]: the distance to the nearest measured target, on a scale where more than 1 is far."""
        return distances(self.coder.code(targets).scaled, self.known).min(1) / (
            self.settings.remote * self.usual_gap
        )

    def spread(self, pairs: Pairs, predicted: np.ndarray) -> np.ndarray:
        by_target = np.exp(self.by_target.predict(self._points(pairs.targets)))
        # The errors seen were those of interpolation, and say too little of a target further off.
        # What that adds is sized by the least predictable of the measured targets.
        by_target += self.widest * (np.sqrt(np.maximum(self.remoteness(pairs.targets), 1)) - 1)
        # Past the measured range may lie cliffs that no error has shown, so the benefits' variance sets the scale.
        excess = _outside(self.coder.code(pairs.targets).scaled, self.range) - self.usual_excess
        by_target = np.sqrt(by_target**2 + self.settings.drift * self.variance * np.maximum(excess, 0))
        by_prediction = np.interp(predicted, self.knots, self.by_prediction)
        return by_target[pairs.target] * by_prediction * self.by_source[pairs.source]

    @cached_property
    def correlation(self) -> np.ndarray:
        """[sources, sources]: how two sources' errors on one new target go together.

        It is a blend of a shift that all share, likeness in attributes, and likeness in past errors. The weights
        are those with which one half of the targets best explains the other half.
        """
        pairs = self.pairs
        scores, seen = np.zeros((2, *pairs.shape))
        usual = _without_tails(self.scores)
        scores[pairs.source, pairs.target] = usual / (np.sqrt(np.mean(usual**2)) or 1.0)
        seen[pairs.source, pairs.target] = 1
        deviations = scores - seen * scores.sum(0) / seen.sum(0)
        points = self.coder.code(pairs.sources).scaled
        alike = rbf(distances(points, points) / (typical_distance(points) / 2))

        def parts(targets: slice) -> list[np.ndarray]:
            past = deviations[:, targets]
            past = past / (np.linalg.norm(past, axis=1, keepdims=True) + 1e-12)
            return [np.ones_like(alike), alike, past @ past.T]

        normal, totals = 1e-6 * np.eye(3), np.zeros(3)
        halves = slice(0, None, 2), slice(1, None, 2)
        for learned, explained in (halves, halves[::-1]):
            products, counts = (values[:, explained] @ values[:, explained].T for values in (scores, seen))
            np.fill_diagonal(products, 0)
            np.fill_diagonal(counts, 0)
            columns = np.reshape(parts(learned), (3, -1))
            normal += (columns * counts.ravel()) @ columns.T
            totals += columns @ products.ravel()
        weights = nonnegative_solve(normal, totals)
        weights /= max(weights.sum() / 0.98, 1)  # no source's error ever follows wholly from the others'
        correlation = np.tensordot(weights, parts(slice(None)), 1)
        np.fill_diagonal(correlation, 1)
        return correlation


def evenly(count: int) -> np.ndarray:
    """The middles of ``count`` equal parts of the way from 0 to 1."""
    return (np.arange(count) + 0.5) / count


def _outside(points: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """[n]: the most by which each of the [n, d] points passes the lower or the upper of the [2, d] ``ends``."""
    return np.maximum(ends[0] - points, points - ends[1]).max(1, initial=0)


def _without_tails(scores: np.ndarray) -> np.ndarray:
    return np.clip(scores, *np.quantile(scores, [0.02, 0.98], method="nearest"))


def _predictive(scores: np.ndarray, target: np.ndarray, prior: float) -> np.ndarray:
    """Quantiles of the next score, allowing for how little a few scores say of their own size and shape.

    Errors on one target go together, so their degrees of freedom ν are Satterthwaite's for a variance with one part
    between the targets and one within them. The shape leans to the normal as if on ``prior`` scores, and is divided
    by √(χ²_ν / ν), which turns a normal shape into Student's.
    """
    usual, targets, chances = _without_tails(scores), target.max() + 1, evenly(QUANTILES)
    shared = group_means(target, usual, targets)[target]
    parts = np.array([np.mean(shared**2), np.mean((usual - shared) ** 2)]) + 1e-12
    freedom = parts.sum() ** 2 / np.sum(parts**2 / np.maximum([targets - 1, len(scores) - targets], 1))
    seen, normal = np.quantile(scores, chances, method="hazen"), ndtri(chances) * np.sqrt(np.mean(usual**2))
    shape = (freedom * seen + prior * normal) / (freedom + prior)
    return np.quantile(np.outer(shape, np.sqrt(freedom / chdtri(freedom, evenly(32)))), chances)
