"""The default model: benefit = level(target) + scale(target) · lead(source, target)."""

import numpy as np
import pandas as pd

from sourcepick.core.effects import fit_effects, group_means
from sourcepick.core.errors import InputError
from sourcepick.selection.evidence import SIGNIFICANCE, SMALL, p_value
from sourcepick.selection.models.closeness import Closeness
from sourcepick.selection.models.features import PairFeatures
from sourcepick.selection.models.gp.likelihood import Grid
from sourcepick.selection.models.gp.process import PairProcess, TargetProcess
from sourcepick.selection.models.ranker import Pairs
from sourcepick.selection.models.router import Router, can_route
from sourcepick.selection.settings import SETTINGS, Settings
from sourcepick.selection.validation.folds import inner_folds
from sourcepick.selection.wild import tamed, wild_benefits

MAX_SOURCES = 5000
MAX_TARGETS = 2000
"""Beyond this many, only the best-measured targets are learned from."""


class Auto:
    def __init__(self, settings: Settings = SETTINGS) -> None:
        self.settings = settings

    def fit_pairs(self, pairs: Pairs, benefit: np.ndarray, rng: np.random.Generator) -> None:
        if len(pairs.sources) > MAX_SOURCES:
            raise InputError(
                f"auto ranks at most {MAX_SOURCES:,} sources, and the table has {len(pairs.sources):,}. "
                "Leave out the poor ones, or use another model."
            )
        settings = self.settings
        busiest = np.lexsort((rng.random(len(pairs.targets)), np.bincount(pairs.target)))[-MAX_TARGETS:]
        self.used = np.isin(pairs.target, busiest) & ~wild_benefits(
            pairs.source, pairs.target, benefit, settings
        )
        self.pairs = pairs = pairs.take(np.flatnonzero(self.used))
        benefit = tamed(pairs.target, benefit[self.used], settings)
        source, target = pairs.source, pairs.target

        effects = fit_effects(source, target, benefit, pairs.shape)
        level = effects.level
        scale = _scales(target, benefit - level[target], settings.stakes)
        scores = _with_ranks(pairs, (benefit - level[target]) / scale[target], settings.rank_share)
        self.leads = (Router if can_route(pairs, settings) else Leads)(pairs, scores, rng, settings)
        level = level + scale * self.leads.shift
        if len(pairs) <= SMALL and p_value(pairs, benefit) > SIGNIFICANCE:
            level, scale = effects.level, scale * settings.unproven_share
        level = _towards_zero(level, effects.noise * len(level) / len(pairs), settings.level_doubt)
        self.coder = pairs.coder(settings)
        targets, owner = self.coder.code(pairs.targets).scaled, self.coder.owner
        self.level = TargetProcess(targets, owner, level, rng, settings)
        self.log_scale = TargetProcess(targets, owner, np.log(scale), rng, settings)

    def predict_pairs(self, pairs: Pairs) -> np.ndarray:
        targets = self.coder.code(pairs.targets).scaled
        level, scale = self.level.predict(targets), np.exp(self.log_scale.predict(targets))
        return level[pairs.target] + scale[pairs.target] * self.leads.predict(pairs)

    def held_out(self, rng: np.random.Generator) -> np.ndarray:
        """The kernels and the slopes stay as they were fitted, since one target among many has little say in them."""
        level, scale, target = self.level.left_out(), np.exp(self.log_scale.left_out()), self.pairs.target
        predicted = np.full(len(self.used), np.nan)
        predicted[self.used] = level[target] + scale[target] * self.leads.held_out(rng)
        return predicted


class Leads:
    """A source's lead on a target, learned across the sources too: closeness + a Gaussian process over pairs."""

    def __init__(
        self, pairs: Pairs, scores: np.ndarray, rng: np.random.Generator, settings: Settings
    ) -> None:
        self.pairs, self.features = pairs, PairFeatures(pairs, settings)
        self.closeness = Closeness(self.features, pairs, scores, settings)
        source, target, rest = pairs.source, pairs.target, scores - self.closeness.predict(pairs)
        self.shift = fit_effects(source, target, rest, pairs.shape).level
        """[targets]: closeness explains part of each level."""
        sources, targets = (tasks.scaled for tasks in self.features.code(pairs))
        grid = Grid(sources, targets, self.features.coder.owner, source, target, rest - self.shift[target])
        self.process = PairProcess(grid, rng, settings.prior_width)

    def predict(self, pairs: Pairs) -> np.ndarray:
        sources, targets = (tasks.scaled for tasks in self.features.code(pairs))
        return (
            self.closeness.predict(pairs) + self.process.predict(sources, targets)[pairs.source, pairs.target]
        )

    def held_out(self, rng: np.random.Generator) -> np.ndarray:
        pairs, rest = self.pairs, np.full(self.pairs.shape, np.nan)
        for held in inner_folds(pairs, 5, rng):
            rest[:, held] = self.process.without(held)
        return self.closeness.predict(pairs) + rest[pairs.source, pairs.target]


def _scales(target: np.ndarray, deviations: np.ndarray, power: float) -> np.ndarray:
    """[targets]: a power of each one's spread, such that the deviations over it have unit variance together."""
    spread = group_means(target, np.abs(deviations), target.max() + 1)
    if not spread.any():
        return np.full(len(spread), 1e-12)
    scale = (spread + np.median(spread[spread > 0]) / 20) ** power  # a target of ties has a scale too
    return scale * np.sqrt(np.mean((deviations / scale[target]) ** 2))


def _towards_zero(level: np.ndarray, noise: float, doubt: float) -> np.ndarray:
    """The [targets] levels, less as much of their mean as may be luck. Each has an error of variance ``noise``."""
    mean, luck = level.mean(), doubt * max(level.var() / max(len(level) - 1, 1), noise / len(level))
    return level - mean * luck / (luck + mean**2) if luck else level


def _with_ranks(pairs: Pairs, scores: np.ndarray, share: float) -> np.ndarray:
    """A blend of the scores and their ranks within each target, which get the scores' mean there and their spread."""
    by_target = pd.Series(scores).groupby(pairs.target)
    ranks = by_target.rank().to_numpy() / (np.bincount(pairs.target)[pairs.target] + 1) - 0.5
    centred = scores - by_target.transform("mean").to_numpy()
    return scores + share * (ranks * centred.std() / (ranks.std() or 1.0) - centred)
