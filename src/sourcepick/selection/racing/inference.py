"""What some noisy returns say of every policy: a mixture of Gaussian processes, weighted by their evidence.

Under hypothesis h, in units of an unknown scale σ, the policies' mean returns are f ~ N(m_h, Σ_c a_hc K_c).
An episode returns f, plus luck that it shares with the other episodes on its seed, N(0, Σ_c b_hc K_c), plus noise
of its own. A few episodes cannot settle the weights a and b, so many hypotheses are kept instead of a fitted one.

Shapes: H hypotheses, P policies, C kernels, n measurements.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg.lapack import dtrtri
from scipy.special import softmax


@dataclass(frozen=True)
class Hypotheses:
    kernels: np.ndarray
    """[C, P, P]"""
    means: np.ndarray
    """[H, P]"""
    signal: np.ndarray
    """[H, C]: the weights a."""
    luck: np.ndarray
    """[H, C]: the weights b."""
    noise: np.ndarray
    """[H]: the variance of an episode's own noise."""
    scaled: bool = False
    """Whether σ is known to be 1. Otherwise its prior is flat in log σ, so that units do not matter."""

    def take(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            means=self.means[rows],
            signal=self.signal[rows],
            luck=self.luck[rows],
            noise=self.noise[rows],
        )

    def covariance(self, weights: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """[H, first, second]: Σ_c weights_hc K_c, between the policies with these numbers."""
        blocks = self.kernels[:, first[:, None], second].reshape(len(self.kernels), -1)
        return (weights @ blocks).reshape(len(weights), len(first), len(second))


@dataclass(frozen=True)
class Measurements:
    """Each is the mean of some episodes of one policy."""

    policy: np.ndarray
    """[n]"""
    values: np.ndarray
    """[n]"""
    episodes: np.ndarray
    """[n]"""
    noisiness: np.ndarray
    """[n]: the variance of its own noise, over that of a usual single episode."""
    seeds: np.ndarray
    """[n]: the number of its set of seeds. Measurements with the same one share luck."""

    def __len__(self) -> int:
        return len(self.policy)

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    def overlap(self, seeds: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        """[n, others]: the seeds in common with other measurements, over the product of both's episodes."""
        return (self.seeds[:, None] == seeds) / np.maximum.outer(self.episodes, episodes)


class Posterior:
    """Each hypothesis, given the measurements. Results are in the measurements' units."""

    def __init__(self, hypotheses: Hypotheses, seen: Measurements) -> None:
        self.hypotheses, self.seen = hypotheses, seen
        played, count = seen.policy, len(seen.policy)
        overlap = seen.overlap(seen.seeds, seen.episodes)
        covariance = hypotheses.covariance(hypotheses.signal, played, played)
        covariance += hypotheses.covariance(hypotheses.luck, played, played) * overlap
        covariance[:, range(count), range(count)] += np.outer(hypotheses.noise, seen.noisiness)
        sides = np.stack(np.broadcast_arrays(seen.values, hypotheses.means[:, played]), axis=1)
        self._factors, whitened = _factorised(covariance, sides)
        values, expected = whitened[:, 0], whitened[:, 1]

        self.scale, self.freedom = np.ones(len(values)), np.full(len(values), np.inf)
        """[H]: the likeliest σ, and the degrees of freedom of that estimate."""
        of_scale = 0.0
        if not hypotheses.scaled and count > 1 and np.ptp(seen.values) > 0:
            self.scale, self.freedom = _likeliest_scale(values, expected)
            of_scale = (count - 1) * np.log(self.scale) + np.log(self.freedom) / 2
        self.residuals = values / self.scale[:, None] - expected
        """[H, n]: L⁻¹ (y / σ − m)."""
        log_determinants = np.log(np.diagonal(self._factors, axis1=1, axis2=2)).sum(1)
        self.weights = softmax(-np.sum(self.residuals**2, axis=1) / 2 - log_determinants - of_scale)
        """[H]: the chance of each hypothesis, if all were equally likely beforehand."""

    @cached_property
    def whiten(self) -> np.ndarray:
        """[H, n, n]: L⁻¹, where L Lᵀ is the measurements' covariance."""
        factors = self._factors
        return np.array([dtrtri(it, lower=True)[0] for it in factors]) if len(self.seen) else factors

    def links(self, policies: np.ndarray) -> np.ndarray:
        """[H, n, policies]: W = L⁻¹ cov(y, f)."""
        return self.whiten @ self.hypotheses.covariance(self.hypotheses.signal, self.seen.policy, policies)

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """[H, P] each: the mean σ (m + Wᵀ residuals), and the variance σ² diag(K − Wᵀ W)."""
        hypotheses, scale = self.hypotheses, self.scale[:, None]
        links = self.links(np.arange(hypotheses.means.shape[1]))
        means = hypotheses.means + np.einsum("hnp,hn->hp", links, self.residuals)
        before = hypotheses.signal @ np.diagonal(hypotheses.kernels, axis1=1, axis2=2)
        return scale * means, scale**2 * np.maximum(before - np.einsum("hnp,hnp->hp", links, links), 0)

    def covariances(self, policies: np.ndarray) -> np.ndarray:
        """[H, policies, policies]: σ² (K − Wᵀ W)."""
        links = self.links(policies)
        before = self.hypotheses.covariance(self.hypotheses.signal, policies, policies)
        return self.scale[:, None, None] ** 2 * (before - links.mT @ links)


def mixed(weights: np.ndarray, means: np.ndarray, variances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of a mixture, from those of its parts along the first axis."""
    mean = weights @ means
    return mean, weights @ (variances + (means - mean) ** 2)


def _factorised(covariance: np.ndarray, sides: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The Cholesky factors L [H, n, n], and L⁻¹ b for each row b of ``sides`` [H, k, n].

    The factor of [[K, Bᵀ], [B, huge]] holds both, and NumPy has no batched triangular solver.
    """
    count, more = covariance.shape[1], sides.shape[1]
    bordered = np.zeros((len(covariance), count + more, count + more))
    bordered[:, :count, :count], bordered[:, count:, :count] = covariance, sides
    bordered[:, count:, count:] = 1e100 * np.eye(more)
    factors = np.linalg.cholesky(bordered)  # reads only the lower triangle
    return factors[:, :count, :count], factors[:, count:, :count]


def _likeliest_scale(values: np.ndarray, expected: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The σ that maximises σ^−k exp(−|values / σ − expected|² / 2), and half the curvature in log σ there.

    With ρ = 1 / σ the slope is zero at a ρ² − b ρ − k = 0. One of the n measurements goes to the level: k = n − 1.
    """
    a, b, k = np.sum(values**2, axis=1), np.sum(values * expected, axis=1), values.shape[1] - 1
    rho = (b + np.sqrt(b**2 + 4 * a * k)) / (2 * a)
    return 1 / rho, (a * rho**2 + k) / 2
