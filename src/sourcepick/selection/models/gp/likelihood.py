"""The kernels of the Gaussian process over pairs, and how their parameters are learned.

cov(y[s, t], y[s', t']) = K_sources[s, s'] K_targets[t, t'] + noise · [same cell], and each of the two kernels
is constant + RBF + identity. The identity holds what is peculiar to a task and shows in none of its attributes.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from sourcepick.selection.kernels import distances, matern, rbf
from sourcepick.selection.models.gp.kronecker import Covariance, Factor

MOST_STEPS = 35


@dataclass(frozen=True)
class Kernel:
    constant: float
    smooth: float
    identity: float
    weights: np.ndarray
    """[columns]: the inverse squared length scales."""
    rough: bool = False
    """Whether Matérn's kernel of smoothness 3/2 takes the RBF's place."""

    def apart(self, new: np.ndarray, known: np.ndarray) -> np.ndarray:
        """[new, known]: distances in length scales."""
        scales = np.sqrt(self.weights)
        return distances(new * scales, known * scales)

    def between(self, new: np.ndarray, known: np.ndarray) -> np.ndarray:
        return self.constant + self.smooth * (matern if self.rough else rbf)(self.apart(new, known))

    def among(self, points: np.ndarray) -> np.ndarray:
        return self.between(points, points) + self.identity * np.eye(len(points))

    def gradient(self, points: np.ndarray, slope: np.ndarray, owner: np.ndarray) -> np.ndarray:
        """From a function's derivative G in ``among(points)`` to that in the logarithms of the parameters.

        With R(r) the smooth part, that of a column's weight w is w/2 · Σ_ij G_ij R′(r_ij) / r_ij · (x_i − x_j)².
        −R′/r is R itself for the RBF, and 3 R / (1 + √3 r) for Matérn's kernel.
        """
        weighted = slope * (self.between(points, points) - self.constant)
        falling = weighted * 3 / (1 + np.sqrt(3) * self.apart(points, points)) if self.rough else weighted
        columns = np.einsum("ij,ij->j", falling @ points, points) - falling.sum(1) @ points**2
        amplitudes = [self.constant * slope.sum(), weighted.sum(), self.identity * np.trace(slope)]
        return np.concatenate([amplitudes, np.bincount(owner, columns * self.weights)])


@dataclass(frozen=True)
class Grid:
    """Values at some cells of a [sources, targets] matrix."""

    sources: np.ndarray
    """[sources, columns]: scaled attributes."""
    targets: np.ndarray
    owner: np.ndarray
    """[columns]: the attribute that each belongs to. An attribute's columns share a length scale."""
    source: np.ndarray
    """[cells]: row numbers in ``sources``."""
    target: np.ndarray
    values: np.ndarray

    @property
    def cells(self) -> np.ndarray:
        return self.source * len(self.targets) + self.target


class Likelihood:
    """Minus the log posterior of the parameters' logarithms θ, for each cell, and its gradient.

    Twice that is yᵀ C⁻¹ y + log |C| + |θ − θ₀|² / width², for values y of unit variance and their covariance C.
    At θ₀ a kernel's three parts are equal, the noise is as large as one, and a typical distance is a length scale.
    """

    def __init__(self, grid: Grid, prior_width: float, rough: bool = False) -> None:
        self.grid, self.width, self.rough = grid, prior_width, rough
        attributes = len(set(grid.owner))
        kernel = np.r_[np.full(3, 1 / 3), np.full(attributes, 1 / max(2 * attributes, 1))]
        self.prior = np.log([*kernel, *kernel, 1 / 3])
        self.mean: np.ndarray | None = None

    def unpack(self, parameters: np.ndarray) -> tuple[Kernel, Kernel, float]:
        sides = np.exp(parameters[:-1]).reshape(2, -1)
        source, target = (
            Kernel(side[0], side[1], side[2], side[3:][self.grid.owner], self.rough) for side in sides
        )
        return source, target, float(np.exp(parameters[-1]))

    def __call__(self, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        grid, (source, target, noise) = self.grid, self.unpack(parameters)
        left, right = Factor(source.among(grid.sources)), Factor(target.among(grid.targets))
        covariance = Covariance(left, right, noise, grid.cells)
        self.mean, dual = covariance.solve(grid.values, self.mean)
        unexplained = np.sum((grid.values - self.mean[grid.source, grid.target]) ** 2) / noise
        misfit = unexplained + np.sum(dual * self.mean, dtype=float)
        strain = (parameters - self.prior) / self.width
        value = misfit + covariance.log_determinant() + strain @ strain

        # The derivative in one kernel's matrix is that of log |C|, less that of the fit.
        inverse = 1 / (covariance.values + covariance.softening)
        by_sources = left.with_values(inverse @ right.values) - dual @ right.matrix @ dual.T
        by_targets = right.with_values(left.values @ inverse) - dual.T @ left.matrix @ dual
        slopes = [
            source.gradient(grid.sources, by_sources, grid.owner),
            target.gradient(grid.targets, by_targets, grid.owner),
            noise * inverse.sum() - unexplained,
        ]
        gradient = np.hstack(slopes) + 2 * strain / self.width
        return value / (2 * len(grid.values)), gradient / (2 * len(grid.values))

    def best(self) -> tuple[Kernel, Kernel, float]:
        bounds = np.c_[self.prior - 6, self.prior + 4]  # within these, single precision is enough
        options = {"maxfun": MOST_STEPS, "ftol": 1e-5}
        return self.unpack(minimize(self, self.prior, jac=True, bounds=bounds, options=options).x)
