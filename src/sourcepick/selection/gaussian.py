"""A Gaussian process on a matrix with missing cells, solved through its Kronecker structure.

cov(y[s, t], y[s', t']) = K_source[s, s'] K_target[t, t'] + noise · [same cell], and each of the two kernels is
constant + RBF + identity. The identity holds what is peculiar to a task and shows in none of its attributes.
"""

from copy import copy
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.sparse.linalg import LinearOperator, cg

PRIOR = {"weight": 1.0, "amplitude": 1.5, "steps": 15}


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

    def among(self, points: np.ndarray) -> np.ndarray:
        return self.between(points, points) + self.identity * np.eye(len(points))

    def gradient(self, points: np.ndarray, slope: np.ndarray, owner: np.ndarray) -> np.ndarray:
        """From a function's derivative in ``among(points)`` to that in the logarithms of the settings."""
        weighted = slope * self.rbf(points, points)
        columns = np.einsum("ij,ij->j", weighted @ points, points) - weighted.sum(1) @ points**2
        amplitudes = [self.constant * slope.sum(), weighted.sum(), self.identity * np.trace(slope)]
        return np.concatenate([amplitudes, np.bincount(owner, columns * self.weights)])


class Covariance:
    """The covariance of all cells, diagonalised."""

    def __init__(self, sources: np.ndarray, targets: np.ndarray, noise: float) -> None:
        self.sources, self.noise = sources, noise
        self.source_values, self.source_basis = np.linalg.eigh(sources)
        self._set_targets(targets)

    def _set_targets(self, targets: np.ndarray) -> None:
        self.targets = targets
        self.target_values, self.target_basis = np.linalg.eigh(targets)
        self.values = np.outer(self.source_values, self.target_values) + self.noise

    def among_targets(self, keep: np.ndarray) -> "Covariance":
        fewer = copy(self)
        fewer._set_targets(self.targets[np.ix_(keep, keep)])
        return fewer

    def solve_for(self, cells, values, start=None):
        return self.solve(cells, values, self.softening(self.values.size - len(cells)), start)

    def softening(self, missing: int) -> float:
        """The μ for which Σ μ / (eigenvalue + μ) = ``missing``.

        Leaving cells out at random acts on the spectrum much as adding μ to the noise does.
        """
        if not missing:
            return 0.0
        excess = lambda log: np.sum(1 / (1 + self.values * np.exp(-log))) - missing  # noqa: E731
        centre = np.log(self.noise * missing / (self.values.size - missing))
        return float(np.exp(brentq(excess, centre - 1, centre + 30, xtol=1e-6)))

    def solve(
        self, cells: np.ndarray, values: np.ndarray, softening: float, start: np.ndarray | None = None
    ) -> np.ndarray:
        """The inverse covariance of the flat indices ``cells`` times ``values``, as a matrix with 0 elsewhere."""
        matrix = np.zeros(self.values.shape)
        softened = self.values + softening

        def times(vector: np.ndarray) -> np.ndarray:
            matrix.ravel()[cells] = vector
            return (self.sources @ matrix @ self.targets).ravel()[cells] + self.noise * vector

        def nearly_divide(vector: np.ndarray) -> np.ndarray:
            matrix.ravel()[cells] = vector
            rotated = self.source_basis.T @ matrix @ self.target_basis
            return (self.source_basis @ (rotated / softened) @ self.target_basis.T).ravel()[cells]

        shape = (len(cells), len(cells))
        forward, backward = (LinearOperator(shape, f, dtype=float) for f in (times, nearly_divide))
        guess = None if start is None else start.ravel()[cells]
        matrix.ravel()[cells] = cg(forward, values, guess, rtol=2e-3, maxiter=60, M=backward)[0]
        return matrix


class Evidence:
    """Minus the log posterior of the settings, and its gradient.

    The fit to the data is exact. So is the log determinant for a full matrix; with missing cells it is that of
    a random choice of as many cells, Σ log(eigenvalue + μ) - missing · log μ.
    """

    def __init__(
        self,
        sources: np.ndarray,
        targets: np.ndarray,
        owner: np.ndarray,
        cells: np.ndarray,
        values: np.ndarray,
    ) -> None:
        self.sources, self.targets, self.owner, self.cells, self.values = (
            sources,
            targets,
            owner,
            cells,
            values,
        )
        attributes = len(set(owner))
        weights = np.full(attributes, 1 / max(attributes, 1))
        self.centre = np.log([0.1, 0.5, 0.5, *weights, 0.4, 0.4, 0.1, *weights, 0.3])
        side = [PRIOR["amplitude"]] * 3 + [PRIOR["weight"]] * attributes
        self.width = np.array([*side, *side, PRIOR["amplitude"]])
        self.solution: np.ndarray | None = None

    def unpack(self, settings: np.ndarray) -> tuple[Kernel, Kernel, float]:
        source, target = (
            Kernel(*side[:3], side[3:][self.owner]) for side in np.exp(settings[:-1]).reshape(2, -1)
        )
        return source, target, float(np.exp(settings[-1]))

    def __call__(self, settings: np.ndarray) -> tuple[float, np.ndarray]:
        source, target, noise = self.unpack(settings)
        full = Covariance(source.among(self.sources), target.among(self.targets), noise)
        missing = full.values.size - len(self.cells)
        softening = full.softening(missing)
        solved = self.solution = full.solve(self.cells, self.values, softening, self.solution)
        inverse = 1 / (full.values + softening)
        source_fit, target_fit = solved @ full.targets @ solved.T, solved.T @ full.sources @ solved
        source_size = (full.source_basis * (inverse @ full.target_values)) @ full.source_basis.T
        target_size = (full.target_basis * (full.source_values @ inverse)) @ full.target_basis.T
        # 2 y·a - a·Ka equals y·a at the solution, and errs only to second order near it.
        energy = np.sum(solved**2)
        fit = (
            2 * self.values @ solved.ravel()[self.cells] - np.sum(source_fit * full.sources) - noise * energy
        )
        size = -np.log(inverse).sum() - missing * np.log(softening or 1)
        gradient = np.concatenate(
            [
                source.gradient(self.sources, source_size - source_fit, self.owner),
                target.gradient(self.targets, target_size - target_fit, self.owner),
                [noise * (inverse.sum() - energy)],
            ]
        )
        strain = (settings - self.centre) / self.width
        return (fit + size + strain @ strain) / 2, gradient / 2 + strain / self.width

    def best(self) -> tuple[Kernel, Kernel, float]:
        bounds = np.c_[self.centre - 6, self.centre + 4]

        def objective(settings: np.ndarray) -> tuple[float, np.ndarray]:
            value, gradient = self(settings)
            return value / len(self.cells), gradient / len(self.cells)

        options = {"maxfun": PRIOR["steps"], "ftol": 1e-5}
        found = minimize(objective, self.centre, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
        return self.unpack(found.x)
