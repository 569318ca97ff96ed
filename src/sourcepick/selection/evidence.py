"""Whether a table gives reason to name any source at all.

If the choice of source made no difference, each target's benefits could as well be shuffled among its sources.
So the table is compared with such shuffles, on several patterns that would make a choice possible. The test needs
no model, holds for any distribution of benefits, and cannot be passed by ties or by three tasks. A small table has
too few shuffles to show even a source that is far ahead on every target, so there the sizes of the leads count too.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import fdtrc

from sourcepick.core.effects import average_benefits, best_elsewhere, fit_effects, group_means
from sourcepick.core.runtime.threads import one_thread
from sourcepick.core.statistics import Estimate, Verdict, mean_interval
from sourcepick.core.table import TransferTable
from sourcepick.selection.kernels import distances, rbf, typical_distance
from sourcepick.selection.models.features import PairFeatures
from sourcepick.selection.models.ranker import Pairs, measured_pairs
from sourcepick.selection.wild import tamed, wild_benefits

SIGNIFICANCE = 0.05
SMALL = 300
"""From more pairs than this, shuffles and the Gaussian process tell noise from signal unaided."""
LEAST_FREEDOM, F_TEST_SHARE = 5, 0.1
"""The F-test assumes normal noise, so it needs some pairs to spare, and gets only this share of the significance."""
FAR = 2.0
"""Standard scores and their gaps are cut here, or one wild attribute would hide the trend among the others."""
SHUFFLES, MOST_PAIRS, MOST_CANDIDATES, MOST_SHAPES = 499, 5000, 100, 12
"""These bound the time that the test takes."""


@dataclass(frozen=True)
class Evidence:
    p_value: float
    """How often a table in which the choice of source makes no difference shows so clear a pattern."""
    all_rounder: str | None
    """The source that is best on average, if averages differ and choosing by them beats chance on other targets."""
    typical_gain: Estimate | None
    """Of a random source, with a 95% interval over the targets. None for raw scores, which cannot say."""

    @property
    def transfer(self) -> Verdict | None:
        """A random source against learning from scratch."""
        return self.typical_gain and self.typical_gain.verdict()

    @property
    def sources_differ(self) -> bool:
        """Whether a source may be named for a new task."""
        return self.p_value <= SIGNIFICANCE


def weigh_evidence(table: TransferTable) -> Evidence:
    """Raises TooLittleDataError for a table without a pair of two different tasks."""
    pairs, benefit = measured_pairs(table, by_name=True)
    any_pattern, averages = _p_values(pairs, benefit)
    sound = ~wild_benefits(pairs.source, pairs.target, benefit)
    usual = pairs.take(np.flatnonzero(sound)), tamed(pairs.target, benefit)[sound]
    all_rounder = None
    if max(any_pattern, averages) <= SIGNIFICANCE and _averages_beat_chance(pairs, benefit):
        all_rounder = str(average_benefits(usual[0].names().assign(benefit=usual[1])).index[0])
    levels = fit_effects(usual[0].source, usual[0].target, usual[1], usual[0].shape).level
    return Evidence(any_pattern, all_rounder, mean_interval(levels) if table.gains else None)


def p_value(pairs: Pairs, benefit: np.ndarray) -> float:
    return _p_values(pairs, benefit)[0]


@one_thread()
def _p_values(pairs: Pairs, benefit: np.ndarray) -> tuple[float, float]:
    """That of the clearest pattern, allowing for having looked at several, and that of the sources' averages."""
    rng = np.random.default_rng(0)  # a verdict on a table must not turn on anyone's seed
    fraction, exponent = np.frexp(benefit)
    benefit = np.ldexp(fraction.round(12), exponent)  # 0.1 + 0.2 ties with 0.3
    rows = _sample(pairs, rng)
    patterns = _patterns(pairs.take(rows), _shuffled_ranks(pairs.target[rows], benefit[rows], rng))
    chances = np.array([_chances(pattern) for pattern in patterns])
    by_size = _f_test(pairs, benefit) / F_TEST_SHARE if len(pairs) <= SMALL else 1.0
    return min(float(_chances(-chances.min(0))[0]), by_size), min(float(chances[0, 0]), by_size)


def _f_test(pairs: Pairs, benefit: np.ndarray) -> float:
    """The p-value of the sources' effects in benefit = level(target) + effect(source) + noise."""
    columns = pd.DataFrame(
        np.c_[benefit / (np.abs(benefit).max() or 1), np.eye(pairs.shape[0])[pairs.source]]
    )
    within = (columns - columns.groupby(pairs.target).transform("mean")).to_numpy()
    values, sources = within[:, 0], within[:, 1:]
    effects, _, rank, _ = np.linalg.lstsq(sources, values, rcond=1e-9)
    explained, freedom = sources @ effects, len(pairs) - len(pairs.targets) - rank
    if freedom < LEAST_FREEDOM or not rank:
        return 1.0
    noise = np.sum((values - explained) ** 2) / freedom + 1e-24
    return float(fdtrc(rank, freedom, explained @ explained / rank / noise))


def _sample(pairs: Pairs, rng: np.random.Generator) -> np.ndarray:
    """The numbers of enough of the pairs, in their order: those of the best-measured sources on random targets."""
    counts = np.bincount(pairs.source)
    busiest = np.lexsort((rng.random(len(counts)), -counts))
    rows = np.isin(pairs.source, busiest[np.cumsum(counts[busiest]) <= MOST_CANDIDATES * len(pairs.targets)])
    targets = rng.permutation(len(pairs.targets))
    enough = np.cumsum(np.bincount(pairs.target, rows)[targets]) <= MOST_PAIRS
    return np.flatnonzero(rows & np.isin(pairs.target, targets[enough]))


def _shuffled_ranks(target: np.ndarray, benefit: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """[pairs, 1 + shuffles]: each pair's rank within its target, between ±1/2, and then shuffles of those."""
    ranks = pd.Series(benefit).groupby(target).rank().to_numpy() / (np.bincount(target)[target] + 1) - 0.5
    orders = np.argsort(target + rng.random((SHUFFLES, len(target))), axis=1)[
        :, np.argsort(np.argsort(target))
    ]
    return np.c_[ranks, ranks[orders].T]


def _patterns(pairs: Pairs, ranks: np.ndarray) -> list[np.ndarray]:
    """How strongly each of the columns of ``ranks`` shows each pattern. The first is that averages differ."""
    features = PairFeatures(pairs)
    sources, targets = (tasks.scaled for tasks in features.code(pairs))
    gaps = np.minimum(features.gaps(pairs)[0], FAR)

    def trends(terms: np.ndarray) -> np.ndarray:
        """[terms, columns]: how the ranks rise with each of [pairs, terms], on one scale."""
        terms = terms - pd.DataFrame(terms).groupby(pairs.target).transform("mean").to_numpy()
        return (terms / (np.linalg.norm(terms, axis=0) + 1e-9)).T @ ranks

    def by_source(shape: np.ndarray) -> np.ndarray:
        """[columns]: Σ over sources of (Σ over targets of rank · shape)², for a [targets] shape."""
        weights = csr_array((shape[pairs.target], (pairs.source, np.arange(len(pairs)))))
        return np.sum((weights @ ranks) ** 2, axis=0)

    own = np.c_[sources[pairs.source], features.descriptors(pairs)].clip(-FAR, FAR)
    found = [
        by_source(np.ones(len(targets))),
        trends(-gaps.sum(1, keepdims=True))[0],
        trends(-gaps).max(0, initial=0),
        np.abs(trends(own)).max(0, initial=0),
        np.sum([by_source(shape) for shape in _shapes(targets)], axis=0),
    ]
    # Attributes that only sources have are never near a target's, but sources alike in them may suit alike targets.
    if (theirs := pairs.targets[features.coder.attributes].isna().all().to_numpy()).any():
        across, along = _shapes(sources[:, theirs[features.coder.owner]])[:, pairs.source], _shapes(targets)
        along = np.r_[[np.full(len(targets), along[0].std() or 1)], along][:, pairs.target]
        found.append(np.sum([(across * shape @ ranks) ** 2 for shape in along], axis=(0, 1)))
    return found


def _shapes(targets: np.ndarray) -> np.ndarray:
    """[shapes, targets]: the main ways in which a smooth function of the attributes can vary over the targets."""
    alike = rbf(distances(targets, targets[:MOST_CANDIDATES]) / (typical_distance(targets) / 2))
    vectors, values, _ = np.linalg.svd(alike - alike.mean(0), full_matrices=False)
    return (vectors * np.sqrt(values))[:, :MOST_SHAPES].T


def _chances(strengths: np.ndarray) -> np.ndarray:
    """For each of the strengths, the share of them that are as great, rounding errors aside."""
    return (len(strengths) - np.searchsorted(np.sort(strengths), strengths - 1e-9)) / len(strengths)


def _averages_beat_chance(pairs: Pairs, benefit: np.ndarray) -> bool:
    frame = pairs.names().assign(benefit=benefit)
    picked = (frame["source"] == frame["target"].map(best_elsewhere(frame))).to_numpy()
    edges = benefit[picked] - group_means(pairs.target, benefit, len(pairs.targets))
    return mean_interval(edges, 1 - 2 * SIGNIFICANCE).verdict() == "better"
