"""Smoothing values over sources and targets with the Gaussian process, at any size of table."""

import numpy as np

from sourcepick.selection.gaussian import Covariance, Evidence

TUNING_TASKS = 128
"""Length scales are learned on a block of at most this many sources and targets."""


class Surface:
    """The posterior mean of ``values``, seen at the cells (``source``, ``target``).

    ``sources`` and ``targets`` are scaled attributes, and ``owner`` says which columns share a length scale.
    """

    def __init__(
        self,
        sources: np.ndarray,
        targets: np.ndarray,
        owner: np.ndarray,
        source: np.ndarray,
        target: np.ndarray,
        values: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self.sources, self.targets, self.source, self.target = sources, targets, source, target
        self.mean, self.spread = values.mean(), values.std() or 1.0
        self.values = (values - self.mean) / self.spread
        rows = _dense_block(source, target, rng)
        (some_sources, row), (some_targets, column) = (
            np.unique(end[rows], return_inverse=True) for end in (source, target)
        )
        cells = row * len(some_targets) + column
        evidence = Evidence(sources[some_sources], targets[some_targets], owner, cells, self.values[rows])
        self.source_kernel, self.target_kernel, noise = evidence.best()
        self.covariance = Covariance(
            self.source_kernel.among(sources), self.target_kernel.among(targets), noise
        )
        self.solution = self.covariance.solve_for(source * len(targets) + target, self.values)

    def predict(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """[sources, new targets]. The sources are those of the fit, though their attributes may be altered."""
        if np.array_equal(sources, self.sources):
            left = self.covariance.sources
        else:
            left = self.source_kernel.between(sources, self.sources)
            left += self.source_kernel.identity * np.eye(len(left))
        right = self.target_kernel.between(targets, self.targets).T
        return self.mean + self.spread * np.linalg.multi_dot([left, self.solution, right])

    def without(self, held: np.ndarray) -> np.ndarray:
        """[sources, targets]: the surface as it is without the targets that the mask ``held`` marks."""
        full, rows = self.covariance, ~held[self.target]
        rest = full.among_targets(~held)
        cells = self.source[rows] * len(rest.targets) + (np.cumsum(~held) - 1)[self.target[rows]]
        solution = rest.solve_for(cells, self.values[rows], self.solution[:, ~held])
        return self.mean + self.spread * (full.sources @ solution @ full.targets[~held])


class TargetTrend:
    """One number for each target, smoothed over the targets' attributes."""

    def __init__(
        self, targets: np.ndarray, owner: np.ndarray, values: np.ndarray, rng: np.random.Generator
    ) -> None:
        self.source, numbers = np.zeros((1, targets.shape[1])), np.arange(len(targets))
        self.surface = Surface(self.source, targets, owner, np.zeros_like(numbers), numbers, values, rng)

    def predict(self, targets: np.ndarray) -> np.ndarray:
        return self.surface.predict(self.source, targets)[0]

    def left_out(self) -> np.ndarray:
        """Each target's value as predicted from all the others (Rasmussen and Williams, equation 5.12)."""
        surface, full = self.surface, self.surface.covariance
        precision = full.target_basis**2 @ (1 / full.values[0])
        return surface.mean + surface.spread * (surface.values - surface.solution[0] / precision)


def _dense_block(source: np.ndarray, target: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A mask of the pairs in a block of few sources and targets, chosen so that much of it is measured."""

    def busiest(end: np.ndarray, among: np.ndarray) -> np.ndarray:
        counts = np.bincount(end, among)
        return np.isin(end, np.argsort(-counts * rng.uniform(0.8, 1, len(counts)))[:TUNING_TASKS])

    sources = busiest(source, busiest(target, np.ones(len(target))))
    return sources & busiest(target, sources)
