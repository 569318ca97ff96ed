"""The sources' leads where a few were each tried on many targets, as after ``cover``.

A few sources say little about what their attributes do, and each has enough scores to speak for itself:

    lead(s, t) = f_s(t) − distance(s, t) · (slope + doubt · the standard deviation of f at t)

Each f_s is a Gaussian process over the targets. They share one kernel, which is rough enough for the cliff at which a
policy stops working, and whose length scales measure the distance from the source's own task.
"""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from sourcepick.selection.attributes import Coder, even_weights
from sourcepick.selection.kernels import typical_distance
from sourcepick.selection.models.gp.likelihood import Grid
from sourcepick.selection.models.gp.process import tuned
from sourcepick.selection.models.ranker import Pairs
from sourcepick.selection.settings import Settings

MOST_SOURCES, MOST_TARGETS, MOST_GAPS = 32, 500, 1000
"""These bound the time that a fit takes."""


def can_route(pairs: Pairs, settings: Settings) -> bool:
    """Whether the table has few sources for its targets, four cells in five measured, and no pair descriptors."""
    sources, targets = pairs.shape
    return (
        2 <= sources <= min(settings.few_sources * targets, MOST_SOURCES)
        and targets <= MOST_TARGETS
        and sources * targets - len(pairs) <= min(len(pairs) / 4, MOST_GAPS)
        and not pairs.descriptors.size
    )


class Router:
    def __init__(
        self, pairs: Pairs, scores: np.ndarray, rng: np.random.Generator, settings: Settings
    ) -> None:
        """``scores`` [pairs] have unit variance, or are all 0."""
        self.pairs, self.doubt = pairs, settings.doubt
        self.coder = Coder(pairs.targets, replace(settings, skew=settings.routing_skew))
        owner, coded = self.coder.owner, self.coder.code(pairs.targets).scaled
        self.stretch = np.sqrt(len(set(owner)) * even_weights(coded - coded.mean(0), owner) / coded.var(0))
        sources, self.known = self._points(pairs)

        grid = Grid(np.zeros_like(sources), self.known, owner, pairs.source, pairs.target, scores)
        own, self.kernel, noise = tuned(grid, rng, settings.prior_width, rough=True)
        noise = self.kernel.identity + noise / own.identity
        values, self.basis = np.linalg.eigh(self.kernel.between(self.known, self.known))
        self.variances = np.maximum(values, 0) + noise
        """[targets]: the eigenvalues of the covariance C of one source's leads. ``basis`` has its eigenvectors."""
        precision = (self.basis / self.variances) @ self.basis.T

        apart = self._apart(sources, self.known)
        matrix, filled = _completed(pairs, np.array([scores, apart[pairs.source, pairs.target]]), precision)
        self.slope = _slope(_centred(matrix), _centred(filled), precision, settings.nearness)
        matrix += self.slope * (filled - apart)
        if settings.best_at_home:
            source, target = np.nonzero(
                pairs.sources.index.to_numpy()[:, None] == pairs.targets.index.to_numpy()
            )
            matrix[source, target] = matrix.max(0)[target]
        self.shift = matrix.mean(0)
        """[targets]: what the scores of a target have in common, which is no source's lead."""
        rest = matrix - self.shift + self.slope * apart
        self.amplitude = np.mean((rest @ precision) * rest)

        mixing, sizes, patterns = np.linalg.svd(rest, full_matrices=False)
        inverses = _own_inverses(patterns @ self.basis, self.variances, noise, settings.noise_range)
        duals = (patterns @ self.basis * inverses) @ self.basis.T
        self.dual = (mixing * sizes) @ duals
        # Leaving a target out makes its residual (C⁻¹ y)_t / C⁻¹_tt, and its variance 1 / C⁻¹_tt.
        residuals = (mixing * sizes) @ (duals / (inverses @ self.basis.T**2))
        self.left_out = rest - residuals - apart * self._fall(1 / np.diag(precision) - noise)

    def predict(self, pairs: Pairs) -> np.ndarray:
        sources, targets = self._points(pairs)
        alike = self.kernel.between(self.known, targets)
        explained = (alike.T @ self.basis) ** 2 @ (1 / self.variances)
        fall = self._fall(self.kernel.constant + self.kernel.smooth - explained)
        return (self.dual @ alike - self._apart(sources, targets) * fall)[pairs.source, pairs.target]

    def held_out(self, rng: np.random.Generator) -> np.ndarray:
        return self.left_out[self.pairs.source, self.pairs.target]

    def _points(self, pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
        sources, targets = (self.coder.code(tasks).scaled for tasks in (pairs.sources, pairs.targets))
        return sources * self.stretch, targets * self.stretch

    def _apart(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """[sources, targets]: how much further off than the average source, in typical distances."""
        unit = typical_distance(self.known * np.sqrt(self.kernel.weights))
        return _centred(self.kernel.apart(sources, targets)) / unit

    def _fall(self, variance: np.ndarray) -> np.ndarray:
        """[targets]: what a unit of distance costs, where the scores leave f this ``variance`` over its amplitude."""
        return self.slope + self.doubt * np.sqrt(self.amplitude * np.maximum(variance, 0))


def _centred(matrix: np.ndarray) -> np.ndarray:
    return matrix - matrix.mean(0)


def _completed(pairs: Pairs, values: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """[n, sources, targets] from [n, pairs]. The gaps get their likeliest values: those for which the leads Z
    over each target's mean have the least tr(Z C⁻¹ Zᵀ). A source's own task is always a gap.
    """
    matrices, gaps = np.zeros((len(values), *pairs.shape)), np.ones(pairs.shape, bool)
    matrices[:, pairs.source, pairs.target], gaps[pairs.source, pairs.target] = values, False
    (source, target), centring = np.nonzero(gaps), _centred(np.eye(len(gaps)))
    among = centring[np.ix_(source, source)] * precision[np.ix_(target, target)]
    matrices[:, gaps] = -np.linalg.solve(among, (centring @ matrices @ precision)[:, gaps].T).T
    return matrices


def _slope(leads: np.ndarray, apart: np.ndarray, precision: np.ndarray, prior: float) -> float:
    """How fast the leads fall with distance, by generalised least squares, from a normal belief of ``prior`` ± 1."""
    amplitude, weighted = np.mean((leads @ precision) * leads), apart @ precision
    fall = prior * amplitude - np.sum(weighted * leads)
    return max(fall / (amplitude + np.sum(weighted * apart) or 1.0), 0.0)


def _own_inverses(patterns: np.ndarray, variances: np.ndarray, noise: float, reach: float) -> np.ndarray:
    """[patterns, targets]: 1 / ``variances``, with as much noise as each of the ``patterns`` shows in their eigenbasis.

    Good and bad sources differ by far more than the noise, and the best two hardly at all. Levels of noise up to
    ``reach`` times more or less are weighted by their likelihood, with the pattern's own scale at its best.
    """
    tried = variances + noise * (np.geomspace(1 / reach, reach, 15)[:, None] - 1)
    misfit = len(variances) * np.log(patterns**2 @ (1 / tried).T) + np.log(tried).sum(1)
    return softmax(-misfit / 2, axis=1) @ (1 / tried)
