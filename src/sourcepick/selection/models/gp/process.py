"""The posterior mean of the Gaussian process: over pairs, or over the targets alone."""

from dataclasses import replace

import numpy as np

from sourcepick.core.runtime.threads import one_thread
from sourcepick.selection.models.gp.kronecker import Covariance, Factor
from sourcepick.selection.models.gp.likelihood import Grid, Kernel, Likelihood
from sourcepick.selection.settings import Settings

TUNING_TASKS = 192
"""The kernels' parameters are learned on a block of at most this many sources and targets."""
TARGET_RANK = 256
"""Among more targets, what lies outside this many eigenvectors counts as noise. It is nearly all the identity,
which says nothing of a new target."""


class PairProcess:
    def __init__(self, grid: Grid, rng: np.random.Generator, prior_width: float) -> None:
        self.mean, self.spread = grid.values.mean(), grid.values.std() or 1.0
        self.grid = grid = replace(grid, values=(grid.values - self.mean) / self.spread)
        self.source_kernel, self.target_kernel, self.noise = tuned(grid, rng, prior_width)
        self.left = Factor(self.source_kernel.among(grid.sources))
        self.covariance = self._covariance(grid)
        self.dual = self.covariance.solve(grid.values).dual
        self.weights = (self.left.matrix @ self.dual).astype(float)

    def _covariance(self, grid: Grid) -> Covariance:
        right = Factor(self.target_kernel.among(grid.targets), TARGET_RANK)
        return Covariance(self.left, right, self.noise + right.rest * self.left.values.mean(), grid.cells)

    def predict(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """[sources, new targets]. The sources are those of the fit, though their attributes may be altered."""
        right = self.target_kernel.between(self.grid.targets, targets)
        if np.array_equal(sources, self.grid.sources):
            return self.mean + self.spread * (self.weights @ right)
        kernel, along = self.source_kernel, self.dual @ right
        left = kernel.between(sources, self.grid.sources)
        return self.mean + self.spread * (left @ along + kernel.identity * along)

    def without(self, held: np.ndarray) -> np.ndarray:
        """[sources, held]: the targets that the mask ``held`` marks, as predicted from the others."""
        grid, rows = self.grid, ~held[self.grid.target]
        target = (np.cumsum(~held) - 1)[grid.target[rows]]
        rest = Grid(
            grid.sources, grid.targets[~held], grid.owner, grid.source[rows], target, grid.values[rows]
        )
        dual = self._covariance(rest).solve(rest.values).dual
        right = self.covariance.targets.matrix[np.ix_(~held, held)]
        return self.mean + self.spread * (self.left.matrix @ (dual @ right))


class TargetProcess:
    """One number for each target, smoothed over the targets' attributes: a matrix with one source."""

    def __init__(
        self,
        targets: np.ndarray,
        owner: np.ndarray,
        values: np.ndarray,
        rng: np.random.Generator,
        settings: Settings,
    ) -> None:
        self.values, numbers = values, np.arange(len(targets))
        self.source = np.zeros((1, targets.shape[1]))
        grid = Grid(self.source, targets, owner, np.zeros_like(numbers), numbers, values)
        self.process = PairProcess(grid, rng, settings.target_prior_width)

    def predict(self, targets: np.ndarray) -> np.ndarray:
        return self.process.predict(self.source, targets)[0]

    def left_out(self) -> np.ndarray:
        """Each target's value as predicted from all the others, around their mean.

        For a smoother H, leaving y_i out turns its residual into (y − H y)_i / (1 − H_ii).
        """
        covariance, values = self.process.covariance, self.values
        basis, unexplained = covariance.targets.basis.astype(float), covariance.noise / covariance.values[0]
        complement = np.eye(len(values)) - (basis * (1 - unexplained)) @ basis.T
        others = (values.sum() - values) / max(len(values) - 1, 1)
        return values - np.sum(complement * (values - others[:, None]), axis=1) / np.diag(complement)


def tuned(
    grid: Grid, rng: np.random.Generator, prior_width: float, rough: bool = False
) -> tuple[Kernel, Kernel, float]:
    """The kernels over the sources and over the targets, and the noise, for values of unit variance."""
    with one_thread():
        return Likelihood(_dense_block(grid, rng), prior_width, rough).best()


def _dense_block(grid: Grid, rng: np.random.Generator) -> Grid:
    """A block of few sources and targets, chosen so that much of it is measured."""

    def busiest(end: np.ndarray, among: np.ndarray) -> np.ndarray:
        counts = np.bincount(end, among)
        return np.isin(end, np.lexsort((rng.random(len(counts)), -counts))[:TUNING_TASKS])

    rows = busiest(grid.source, busiest(grid.target, np.ones(len(grid.target))))
    rows &= busiest(grid.target, rows)
    (sources, source), (targets, target) = (
        np.unique(end[rows], return_inverse=True) for end in (grid.source, grid.target)
    )
    return Grid(grid.sources[sources], grid.targets[targets], grid.owner, source, target, grid.values[rows])
