"""Kernel ridge regression for observations of several dimensions, where neighbours are too far apart to trust.

Q(x, a) = floor + v(x) + u_a(x), with Gaussian kernels on a few hundred centres. The actions share v, so that the
errors of their fits mostly cancel. The ridge pulls Q towards the lowest backed-up value, so the policy shuns
states that the logs do not cover.
"""

import numpy as np
from scipy import linalg

from sourcepick.core.transitions import Transitions
from sourcepick.learners.pooling.fitting import QFunction
from sourcepick.learners.pooling.geometry import scattered, spread
from sourcepick.learners.pooling.linear import LinearFit, LinearQ, RadialBasis

WIDTH = 0.8  # of the root mean square distance from the mean observation
ACTION_VARIANCE = 0.05  # of u, where v has 1
RIDGE = 0.002  # times the root of the effective number of rows


class KernelFeatures:
    """Nyström features: their inner products approximate a Gaussian kernel on standardised observations."""

    def __init__(self, obs: np.ndarray, count: int, rng: np.random.Generator) -> None:
        scale = spread(obs)
        width = scale * WIDTH * np.sqrt(max(np.isfinite(scale).sum(), 1))
        self.basis = RadialBasis(obs[scattered(obs / scale, count, rng)], width)
        values, vectors = np.linalg.eigh(self.basis(self.basis.centres)[:, :-1])
        kept = values > 1e-6 * values[-1]
        self.whitening = vectors[:, kept] / np.sqrt(values[kept])

    def __call__(self, obs: np.ndarray) -> np.ndarray:
        return (self.whitening.T @ self.basis(obs).T[:-1]).T


class KernelFit(LinearFit):
    features: KernelFeatures

    def __init__(self, rows: Transitions, gamma: float, rng: np.random.Generator) -> None:
        centres = int(np.clip(7 * len(rows) ** (1 / 3), 100, 300))
        super().__init__(rows, gamma, KernelFeatures(rows.obs, centres, rng), RIDGE)
        self.bounds = (min(rows.reward.min(), 0) / (1 - gamma), max(rows.reward.max(), 0) / (1 - gamma))
        self.floor = 0.0

    def encode(self, obs: np.ndarray) -> np.ndarray:
        # Iterating is bound by memory, and whitened features need no more than single precision.
        features = self.features(obs).T
        return np.where(np.abs(features) > 1e-12, features, 0).astype(np.float32)

    def weigh(self, weights: np.ndarray) -> None:
        super().weigh(weights)
        ridge = self.ridge * np.sqrt(weights @ weights)
        # The ridge couples the actions only through v, so each action's block is solved for alone.
        identity = np.eye(self.table.shape[1])
        self.own = np.array([linalg.inv(gram + ridge / ACTION_VARIANCE * identity) for gram in self.gram])
        self.rest = identity - self.gram @ self.own
        self.shared = linalg.inv((self.rest @ self.gram).sum(axis=0) + ridge * identity)

    def step(self) -> None:
        backups = [self.backup(block) for block in self.blocks]
        weighted = list(zip(self.blocks, self.weights, backups, strict=True))
        self.floor = min(backup.min(where=weight > 0, initial=np.inf) for _, weight, backup in weighted)
        moments = np.zeros_like(self.table)
        for block, weight, backup in weighted:
            moments[block.action] += block.here @ (weight * (backup - self.floor)).astype(np.float32)
        self.table = self.solve(moments)

    def solve(self, moments: np.ndarray) -> np.ndarray:
        v = self.shared @ np.matvec(self.rest, moments).sum(axis=0)
        return v + np.matvec(self.own, moments - self.gram @ v)

    def value(self, encoded: np.ndarray) -> np.ndarray:
        return self.best(
            np.array([row @ encoded for row in self.table.astype(np.float32)], float) + self.floor
        )

    def q(self) -> QFunction:
        constant = np.full((len(self.table), 1), self.floor)
        return LinearQ(self.features.basis, np.hstack([self.table @ self.features.whitening.T, constant]))
