"""What the pairs measured so far say about every source on every target, doubt included.

    benefit[s, t] = level[t] + slope · distance[s, t] + w[s] · φ(t) + noise
    w[s] ~ N(Mᵀφ(s), Λ),   M ~ N(0, τI ⊗ Λ)

φ is ``Layout.features``. Each source has its own smooth profile over the targets, and sources with like
attributes expect like profiles. The posterior is unbiased by which pairs were chosen for measuring, and
costs time linear in their number.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve_triangular
from scipy.sparse import csr_array

from sourcepick.selection.effects import fit_effects, group_means
from sourcepick.selection.layout import Layout

P = dict(steps=8, inter=0.5, tau=1.0, nu=30, floor=0.02)


class Belief:
    def __init__(self, layout: Layout, source: np.ndarray, target: np.ndarray, benefit: np.ndarray) -> None:
        self.layout = layout
        phi = layout.features
        psi = phi[layout.sources].copy()
        psi[:, 0] = 10
        S, T, r = len(psi), len(phi), phi.shape[1]
        effects = fit_effects(source, target, benefit, (S, T))
        self.unit = unit = (benefit - effects.level[target]).std() or benefit.std() or 1.0
        y = (benefit - benefit.mean()) / unit
        distance = np.linalg.norm(layout.points[layout.sources[source]] - layout.points[target], axis=1)
        distance = distance - distance.mean()
        seen = csr_array((np.ones(len(y)), (source, target)), (S, T))
        outer = (phi[:, :, None] * phi[:, None]).reshape(T, -1)
        gram = (seen @ outer).reshape(S, r, r)
        psi2 = (psi[:, :, None] * psi[:, None]).reshape(S, -1)
        counts = np.bincount(target, minlength=T)
        prior = np.diag(np.r_[0.4, np.full(r - 1, 0.4 * P["inter"])])
        spread, noise, tau, slope = prior, 0.5, P["tau"], 0.0
        level, level_variance = np.zeros(T), 1.0
        for step in range(P["steps"]):
            inverse = np.linalg.inv(spread)
            cov = np.linalg.inv(gram / noise + inverse)
            pull = inverse - inverse @ cov @ inverse
            precision = (
                (psi2.T @ pull.reshape(S, -1)).reshape(r, r, r, r).transpose(0, 2, 1, 3).reshape(r * r, -1)
            )
            factor = cho_factor(precision + np.kron(np.eye(r) / tau, inverse), check_finite=False)
            shrink = cov @ inverse
            for _ in range(2):
                rest = y - level[target] - slope * distance
                own = np.einsum("sij,sj->si", cov, csr_array((rest, (source, target)), (S, T)) @ phi / noise)
                shared = cho_solve(factor, (psi.T @ own @ inverse).ravel(), check_finite=False).reshape(r, r)
                w = own + np.einsum("sij,sj->si", shrink, psi @ shared)
                rest = y - np.einsum("ni,ni->n", w[source], phi[target])
                level = group_means(target, rest - slope * distance, T, noise / level_variance)
                rest -= level[target]
                slope = rest @ distance / (distance @ distance + noise)
                rest -= slope * distance
            if step == P["steps"] - 1:
                break
            learned = np.sum(counts / (counts + noise / level_variance))
            level_variance = (level @ level + 1) / (learned + 1)
            learned += np.sum(cov * gram) / noise
            noise = max((rest @ rest + 2.5) / (max(len(y) - learned - r, 0) + 5), P["floor"])
            gap = w - psi @ shared
            spread = (gap.T @ gap + cov.sum(0) + P["nu"] * prior) / (S + P["nu"])
        self.w, self.cov, self.shrink, self.factor, self.psi, self.slope = w, cov, shrink, factor, psi, slope
        self.noise, self.spread = noise, spread

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """[count, sources, features]: errors in ``w``."""
        S, r = self.w.shape
        shared = solve_triangular(self.factor[0], rng.standard_normal((r * r, count))).reshape(r, -1)
        errors = self.shrink @ (self.psi @ shared).reshape(S, r, count)
        return (errors + np.linalg.cholesky(self.cov) @ rng.standard_normal((S, r, count))).transpose(2, 0, 1)

    def expected(self, target: int) -> np.ndarray:
        points = self.layout.points
        distance = np.linalg.norm(points[self.layout.sources] - points[target], axis=1)
        return self.w @ self.layout.features[target] + self.slope * distance
