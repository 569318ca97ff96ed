"""The kernels of the Gaussian process over pairs, and how their settings are learned.

cov(y[s, t], y[s', t']) = K_sources[s, s'] K_targets[t, t'] + noise · [same cell], and each of the two kernels
is constant + RBF + identity. The identity holds what is peculiar to a task and shows in none of its attributes.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from sourcepick.selection.kronecker import Covariance, Factor

PRIOR_WIDTH = 1.5
"""The standard deviation of each setting's logarithm, before any data."""
STEPS = 15


@dataclass(frozen=True)
class Kernel:
    constant: float
    smooth: float
    identity: float
    weights: np.ndarray
    """[columns]: the inverse squared length scales."""

    def rbf(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        products = (first * self.weights) @ second.T
        halves = [0.5 * points**2 @ self.weights for points in (first, second)]
        return self.smooth * np.exp(products - halves[0][:, None] - halves[1])

    def between(self, new: np.ndarray, known: np.ndarray) -> np.ndarray:
        return self.constant + self.rbf(new, known)

    def among(self, points: np.ndarray) -> Factor:
        return Factor(self.between(points, points) + self.identity * np.eye(len(points)))

    def gradient(self, points: np.ndarray, slope: np.ndarray, owner: np.ndarray) -> np.ndarray:
        """From a function's derivative in ``among(points)`` to that in the logarithms of the settings."""
        weighted = slope * self.rbf(points, points)
        columns = np.einsum("ij,ij->j", weighted @ points, points) - weighted.sum(1) @ points**2
        amplitudes = [self.constant * slope.sum(), weighted.sum(), self.identity * np.trace(slope)]
        return np.concatenate([amplitudes, np.bincount(owner, columns * self.weights)])


class Evidence:
    """Minus the log posterior of the settings, for each measured cell, and its gradient.

    ``values`` have unit variance. The columns that ``owner`` gives to one attribute share a length scale.
    """

    def __init__(
        self,
        sources: np.ndarray,
        targets: np.ndarray,
        owner: np.ndarray,
        cells: np.ndarray,
        values: np.ndarray,
    ) -> None:
        self.sources, self.targets, self.owner = sources, targets, owner
        self.cells, self.values = cells, values
        attributes = len(set(owner))
        weights = np.full(attributes, 1 / max(attributes, 1))
        self.prior = np.log([0.1, 0.5, 0.5, *weights, 0.4, 0.4, 0.1, *weights, 0.3])
        self.solution: np.ndarray | None = None

    def unpack(self, settings: np.ndarray) -> tuple[Kernel, Kernel, float]:
        sides = np.exp(settings[:-1]).reshape(2, -1)
        source, target = (Kernel(side[0], side[1], side[2], side[3:][self.owner]) for side in sides)
        return source, target, float(np.exp(settings[-1]))

    def __call__(self, settings: np.ndarray) -> tuple[float, np.ndarray]:
        source, target, noise = self.unpack(settings)
        left, right = source.among(self.sources), target.among(self.targets)
        covariance = Covariance(left, right, noise, self.cells)
        self.solution = covariance.solve(self.values, self.solution)
        solved = self.solution.astype(float)
        source_fit, target_fit = solved @ right.matrix @ solved.T, solved.T @ left.matrix @ solved
        energy = np.sum(solved**2)
        # 2 y·a - a·Ka equals y·a at the solution, and errs only to second order near it.
        misfit = (
            2 * self.values @ solved.ravel()[self.cells] - np.sum(source_fit * left.matrix) - noise * energy
        )
        inverse = 1 / (covariance.values + covariance.softening)
        slopes = [
            source.gradient(self.sources, left.with_values(inverse @ right.values) - source_fit, self.owner),
            target.gradient(self.targets, right.with_values(left.values @ inverse) - target_fit, self.owner),
            [noise * (inverse.sum() - energy)],
        ]
        strain = (settings - self.prior) / PRIOR_WIDTH
        value = misfit + covariance.log_determinant() + strain @ strain
        gradient = np.concatenate(slopes) + 2 * strain / PRIOR_WIDTH
        return value / (2 * len(self.cells)), gradient / (2 * len(self.cells))

    def best(self) -> tuple[Kernel, Kernel, float]:
        bounds, options = np.c_[self.prior - 6, self.prior + 4], {"maxfun": STEPS, "ftol": 1e-5}
        return self.unpack(minimize(self, self.prior, jac=True, bounds=bounds, options=options).x)
