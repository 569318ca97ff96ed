"""What a race believes before its first episode. Variances are relative to that between the policies' means."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from sourcepick.selection.racing import likeness
from sourcepick.selection.racing.inference import Hypotheses
from sourcepick.selection.racing.returns import Returns
from sourcepick.selection.racing.settings import Settings
from sourcepick.selection.racing.warp import fit_warp

LEVEL = 1e5
"""The variance of the task's level: as good as unknown."""
QUIETEST = 1e-4
"""The least noise. It keeps the covariance invertible on deterministic tasks."""

ALL, OWN, ALIKE = 0, 1, 2
"""The kernels' places: all ones, the identity, that shared with its like, and then one for each prior."""


@dataclass(frozen=True)
class Prior:
    """What other tasks say of the policies' warped returns on this one, in any unit and up to a common level."""

    mean: np.ndarray
    """[P]"""
    covariance: np.ndarray
    """[P, P]"""
    noise: np.ndarray | None = None
    """The variances of an episode, if known: shared by all on a seed, by those that act alike, and by none."""

    @property
    def variance(self) -> float:
        """That expected between the policies' means. What all of them share does not count."""
        return self.mean.var() + max(np.diag(self.covariance).mean() - self.covariance.mean(), 0)


def prior_from_belief(mean: np.ndarray, covariance: np.ndarray, rows: np.ndarray) -> Prior:
    """From a belief about a table's sources. ``rows`` [P] are the policies' places in it, or -1 for a stranger.

    A stranger is expected to be average, give or take as much as sources differ.
    """
    warp, known = fit_warp(mean), rows >= 0
    centred = covariance - covariance.mean(0) - covariance.mean(1)[:, None] + covariance.mean()
    sources = Prior(warp(mean), centred * np.outer(warp.slope(mean), warp.slope(mean)))
    return Prior(
        np.where(known, sources.mean[rows], sources.mean.mean()),
        sources.covariance[np.ix_(rows, rows)] * np.outer(known, known) + np.diag(~known * sources.variance),
    )


def draw_hypotheses(
    count: int,
    apart: np.ndarray | None,
    priors: Sequence[Prior],
    estimates: np.ndarray | None,
    settings: Settings,
) -> Hypotheses:
    """Hypotheses about ``count`` policies, spread evenly over what is plausible.

    ``apart`` [P, P] is how differently they act. ``estimates`` [P] are offline guesses, NaN where there is none.
    """
    unlike, noise, common, shared, trust, doubt, weight = _even_draws(settings.hypotheses)
    kernels = np.empty((ALIKE + 1 + len(priors), count, count))
    kernels[ALL], kernels[OWN], kernels[ALIKE] = 1, np.eye(count), np.eye(count)
    means, signal = np.zeros((settings.hypotheses, count)), np.zeros((settings.hypotheses, len(kernels)))
    if apart is not None:
        kernels[ALIKE] = likeness.alike(apart, settings)
        if estimates is None:  # which would be the better guess
            means += settings.typical * likeness.typicality(apart, settings)

    signal[:, OWN] = expit(_logistic(unlike, *settings.unlike))
    signal[:, ALIKE] = 1 - signal[:, OWN]
    draws, spreads = np.c_[common, shared, noise], [settings.common_luck, settings.alike_luck, settings.noise]
    noises = np.exp(_logistic(draws, *np.transpose(spreads)))

    followed = np.floor((trust - settings.distrust) / (1 - settings.distrust) * len(priors))
    for number, prior in enumerate(priors):
        rows, place, unit = followed == number, ALIKE + 1 + number, prior.variance or 1.0
        kernels[place] = prior.covariance / unit
        centred = (prior.mean - prior.mean.mean()) / np.sqrt(unit)
        means[rows] = np.outer(_logistic(weight[rows], *settings.prior_weight), centred)
        signal[rows] *= settings.beyond_prior * doubt[rows, None] ** 3
        signal[rows, place] = 1
        if prior.noise is not None:
            noises[rows] = np.exp(_logistic(draws[rows], *settings.noise_doubt)) * prior.noise / unit

    if estimates is not None:  # they explain a share r² of the variance, which may be anything up to 0.9
        explained = 0.9 * doubt[:, None]
        means = np.sqrt(1 - explained) * means + np.sqrt(explained) * _scores(estimates)
        signal *= 1 - explained

    luck = np.zeros_like(signal)
    signal[:, ALL], luck[:, ALL], luck[:, ALIKE] = LEVEL, noises[:, 0], noises[:, 1]
    return Hypotheses(kernels, means, signal, luck, noises[:, 2] + QUIETEST)


def without_priors(hypotheses: Hypotheses) -> Hypotheses:
    return hypotheses.take(np.flatnonzero(~hypotheses.signal[:, ALIKE + 1 :].any(1)))


def allowing_for(
    returns: Returns, hypotheses: Hypotheses, typical: np.ndarray, settings: Settings
) -> Hypotheses:
    """The hypotheses, mended for two extremes: seeds that far outweigh policies, and equal returns.

    Where returns tie, a policy needs more episodes to prove itself, and the ``typical`` [P] ones are preferred.
    """
    luck = hypotheses.luck.copy()
    if returns.gap:
        luck[luck[:, ALL] > 1, ALL] *= np.clip(returns.luck / returns.gap, 1, np.sqrt(LEVEL / 10)) ** 2
    # The chance of a rare turn, which many replays would have shown.
    unseen = returns.tied / (2 + (returns.repeats / settings.proof) ** 2)
    means = hypotheses.means + settings.typical_when_tied * returns.tied**2 * typical
    return replace(hypotheses, means=means, luck=luck, noise=hypotheses.noise + settings.rare * unseen)


def _scores(estimates: np.ndarray) -> np.ndarray:
    """[P] standard scores, and 0 where there is no estimate. Wild values are cut to within reach of the quartiles."""
    scores, known = np.zeros(len(estimates)), np.isfinite(estimates)
    if known.any():
        low, high = np.quantile(estimates[known], [0.25, 0.75])
        reach = 2 * (high - low) or np.inf
        scores[known] = likeness.standard_scores(estimates[known].clip(low - reach, high + reach))
    return scores


def _even_draws(count: int) -> np.ndarray:
    """[7, count] in (0, 1): the multiples of the square roots of primes, which fill a cube evenly."""
    steps = np.sqrt([3, 5, 7, 11, 17, 19, 23])
    return ((np.outer(steps, np.arange(1, count + 1)) % 1).argsort().argsort() + 0.5) / count


def _logistic(uniform: np.ndarray, mean: ArrayLike, deviation: ArrayLike) -> np.ndarray:
    """Like a normal draw, but its longer tails reach tasks with hardly any noise."""
    return mean + np.multiply(deviation, logit(uniform) / 1.7)
