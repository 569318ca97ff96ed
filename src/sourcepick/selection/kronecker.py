"""Linear algebra for the covariance K_sources ⊗ K_targets + noise · I of a matrix with missing cells."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.optimize import brentq
from scipy.sparse.linalg import LinearOperator, cg


class Factor:
    """The covariance among the sources, or among the targets, with its eigenvalues and eigenvectors."""

    def __init__(self, matrix: np.ndarray) -> None:
        self.values, basis = np.linalg.eigh(matrix)
        # Single precision halves the time of the products that the solver spends its life in.
        self.matrix, self.basis = matrix.astype(np.float32), basis.astype(np.float32)

    def among(self, keep: np.ndarray) -> Self:
        return type(self)(self.matrix[np.ix_(keep, keep)].astype(float))

    def with_values(self, values: np.ndarray) -> np.ndarray:
        """The matrix that has the same eigenvectors and these eigenvalues."""
        return (self.basis * values) @ self.basis.T


@dataclass(frozen=True)
class Covariance:
    sources: Factor
    targets: Factor
    noise: float
    cells: np.ndarray
    """The measured cells, as flat indices into [sources, targets]."""

    @cached_property
    def values(self) -> np.ndarray:
        """[sources, targets]: the eigenvalues, were every cell measured."""
        return np.outer(self.sources.values, self.targets.values) + self.noise

    @property
    def missing(self) -> int:
        return self.values.size - len(self.cells)

    @cached_property
    def softening(self) -> float:
        """The μ for which Σ μ / (eigenvalue + μ) is the number of missing cells.

        Leaving cells out at random acts on the spectrum much as adding μ to the noise does.
        """
        if not self.missing:
            return 0.0

        def excess(log: float) -> float:
            return np.sum(1 / (1 + self.values * np.exp(-log))) - self.missing

        least = np.log(self.noise * self.missing / len(self.cells))
        return float(np.exp(brentq(excess, least - 1, least + 30, xtol=1e-6)))

    def log_determinant(self) -> float:
        """Up to a constant. It is exact for a full matrix, and otherwise that of as many random cells."""
        return np.log(self.values + self.softening).sum() - self.missing * np.log(self.softening or 1)

    def solve(self, values: np.ndarray, start: np.ndarray | None = None) -> np.ndarray:
        """The inverse covariance of the cells times ``values``, as [sources, targets] with 0 elsewhere.

        Conjugate gradients, from a guess ``start``, preconditioned by the softened full matrix.
        """
        matrix = np.zeros(self.values.shape, np.float32)
        softened = (self.values + self.softening).astype(np.float32)
        left, right, cells = self.sources, self.targets, self.cells

        def times(vector: np.ndarray) -> np.ndarray:
            matrix.ravel()[cells] = vector
            return (left.matrix @ matrix @ right.matrix).ravel()[cells] + self.noise * vector

        def nearly_divide(vector: np.ndarray) -> np.ndarray:
            matrix.ravel()[cells] = vector
            rotated = left.basis.T @ matrix @ right.basis
            return (left.basis @ (rotated / softened) @ right.basis.T).ravel()[cells].astype(float)

        forward, backward = (
            LinearOperator((len(cells),) * 2, f, dtype=float) for f in (times, nearly_divide)
        )
        guess = None if start is None else start.ravel()[cells]
        matrix.ravel()[cells] = cg(forward, values, guess, rtol=3e-3, maxiter=100, M=backward)[0]
        return matrix
