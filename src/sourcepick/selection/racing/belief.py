"""What a race believes of its policies after some episodes, in warped units."""

import numpy as np

from sourcepick.selection.racing.hypotheses import ALL
from sourcepick.selection.racing.inference import Hypotheses, Measurements, Posterior, mixed

WEIGHED = 50
"""The most measurements that weigh the hypotheses, which takes their cube in time."""
MEMORY = 4_000_000
"""The most numbers in an array over hypotheses, measurements and policies. Large races keep fewer hypotheses."""
DRAWS = 4000


class Belief:
    """A few hypotheses, drawn by how well they explain the first of ``seen``, and then given all of it."""

    def __init__(self, hypotheses: Hypotheses, seen: Measurements, kept: int) -> None:
        self.hypotheses = hypotheses
        chances = Posterior(hypotheses, seen.take(np.arange(min(len(seen), WEIGHED)))).weights
        kept = np.clip(MEMORY // (max(len(seen), 1) * max(len(seen), hypotheses.means.shape[1])), 2, kept)
        rows, times = np.unique(_stratified(chances, kept), return_counts=True)
        self.posterior, self.weights = Posterior(hypotheses.take(rows), seen), times / kept
        self.means, self.variances = self.posterior.moments()
        """[kept, P]"""
        self.mean, variance = mixed(self.weights, self.means, self.variances)
        self.deviation = np.sqrt(variance)

    def gaps(self, policies: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """[policies]: the mean and deviation of the first one's lead over each."""
        covariances = self.posterior.covariances(policies)
        variances = covariances[:, :1, 0] + np.diagonal(covariances, axis1=1, axis2=2) - 2 * covariances[:, 0]
        means = self.means[:, policies]
        gap, variance = mixed(self.weights, means[:, :1] - means, variances.clip(0))
        return gap, np.sqrt(variance)

    def quantiles(self, levels: list[float], rng: np.random.Generator, given_seeds: int = 0) -> np.ndarray:
        """[levels, P]. With ``given_seeds``, as if the mean luck that all share on so many seeds were known."""
        rows, posterior, variances = _stratified(self.weights, DRAWS // 2), self.posterior, self.variances
        if given_seeds:
            of_luck = posterior.hypotheses.luck[:, ALL] * posterior.scale**2 / given_seeds
            variances = np.maximum(variances - of_luck[:, None], 0)
        errors = self._stretches(rows, rng) * rng.standard_normal((len(rows), 1))
        return np.quantile(self.means[rows] + np.sqrt(variances)[rows] * errors, levels, axis=0)

    def draws(self, policies: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """[DRAWS, policies]: what their means could be, jointly."""
        rows, errors = _stratified(self.weights, DRAWS), rng.standard_normal((DRAWS, len(policies)))
        for row, covariance in enumerate(self.posterior.covariances(policies)):
            jitter = 1e-7 * self.posterior.scale[row] ** 2 * np.eye(len(policies))
            errors[rows == row] = errors[rows == row] @ np.linalg.cholesky(covariance + jitter).T
        return self.means[:, policies][rows] + self._stretches(rows, rng) * errors

    def _stretches(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """[rows, 1]: factors that turn normal errors into Student's, since the scale is uncertain too."""
        freedom = np.minimum(self.posterior.freedom[rows], 1e6)
        return np.sqrt(freedom / rng.chisquare(freedom))[:, None]


def _stratified(weights: np.ndarray, count: int) -> np.ndarray:
    """[count] numbers, each about as often as its weight says."""
    return np.searchsorted(np.cumsum(weights), (np.arange(count) + 0.5) / count)
