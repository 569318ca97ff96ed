"""The default model."""

import numpy as np

from sourcepick.selection.effects import fit_effects
from sourcepick.selection.features import PairFeatures
from sourcepick.selection.folds import inner_folds
from sourcepick.selection.ranker import Pairs
from sourcepick.selection.surface import Surface, TargetTrend


class Auto:
    """benefit = the target's level + a ridge regression on distances + a Gaussian process."""

    def fit_pairs(self, pairs: Pairs, benefit: np.ndarray, rng: np.random.Generator) -> None:
        self.features = PairFeatures(pairs)
        sources, targets = (tasks.scaled for tasks in self.features.code(pairs))
        owner = self.features.coder.owner
        effects = fit_effects(pairs.source, pairs.target, benefit, pairs.shape)
        gaps = np.column_stack([self.features.gaps(pairs)[0], self.features.descriptors(pairs)])
        rest = benefit - effects.level[pairs.target] - effects.effect[pairs.source]
        centred = gaps - gaps.mean(0)
        self.slopes = np.linalg.solve(centred.T @ centred + 20 * np.eye(gaps.shape[1]), centred.T @ rest)
        rest = benefit - gaps @ self.slopes
        level = fit_effects(pairs.source, pairs.target, rest, pairs.shape).level
        self.level = TargetTrend(targets, owner, level, rng)
        self.surface = Surface(
            sources, targets, owner, pairs.source, pairs.target, rest - level[pairs.target], rng
        )
        self.held_out = np.full(len(pairs), np.nan)
        base = self.level.left_out()[pairs.target] + gaps @ self.slopes
        for held in inner_folds(pairs, 5, rng):
            rows = held[pairs.target]
            self.held_out[rows] = (base + self.surface.without(held)[pairs.source, pairs.target])[rows]

    def predict_pairs(self, pairs: Pairs) -> np.ndarray:
        sources, targets = (tasks.scaled for tasks in self.features.code(pairs))
        gaps = np.column_stack([self.features.gaps(pairs)[0], self.features.descriptors(pairs)])
        surface = self.surface.predict(sources, targets)[pairs.source, pairs.target]
        return self.level.predict(targets)[pairs.target] + gaps @ self.slopes + surface
