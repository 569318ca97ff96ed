"""Updating predictions for a target on which some sources have been tried, by the inference that races use."""

from itertools import product
from typing import NamedTuple

import numpy as np

from sourcepick.selection.racing.inference import Hypotheses, Measurements, Posterior

WIDENINGS = (0, 0, 0, 0, 0, 0, 0, 0, 3, 50)
"""Variance beyond the prediction's own, as a multiple of it: one time in five, the prediction must give way."""
NOISES = np.geomspace(0.01, 9, 8)
"""What one episode's variance may be, as a multiple of the predictions' mean variance."""
UNKNOWN = 1e4
"""The variance of an unknown offset, in the same unit."""
EXACT = 1e-10
"""The noise of an exact value, which only keeps the covariance invertible."""


class Updated(NamedTuple):
    mean: np.ndarray
    """[sources]"""
    spread: np.ndarray
    """[sources]: standard deviations."""
    surprise: np.ndarray
    """[values]: how many standard deviations each lies above its prediction. Beyond ±4, question it."""


def update(
    mean: np.ndarray,
    covariance: np.ndarray,
    source: np.ndarray,
    values: np.ndarray,
    episodes: np.ndarray,
    *,
    offset: bool = False,
) -> Updated:
    """The belief N(mean, covariance) in the sources' benefits, after the sources numbered ``source`` gave ``values``.

    Each value is a mean over its number of ``episodes``, and exact if that is infinite. A source may have several,
    which shows how noisy episodes are. With ``offset`` the values are benefits plus one unknown number, as plain
    returns are beside gains, so only their differences count.
    """
    unit = np.sqrt(np.diag(covariance).mean()) or np.ptp(values) or 1.0
    errors = (values - mean[source]) / unit
    errors -= np.median(errors) * offset
    widening, noise = np.array(list(product(WIDENINGS, NOISES))).T
    hypotheses = Hypotheses(
        kernels=np.array([covariance / unit**2, np.eye(len(mean)), np.ones_like(covariance)]),
        means=np.zeros((len(noise), len(mean))),
        signal=np.c_[np.ones_like(noise), widening / 2, widening / 2],
        luck=np.tile([0, 0, UNKNOWN * offset], (len(noise), 1)),
        noise=noise,
        scaled=True,
    )
    together = np.zeros(len(source), int)  # the offset is luck that all values share in full
    seen = Measurements(source, errors, together + 1, EXACT / NOISES[0] + 1 / episodes, together)
    posterior = Posterior(hypotheses, seen)
    shifts, variances = posterior.moments()
    shift = posterior.weights @ shifts
    # The mixture's variance would be that of its widest part, however unlikely, and say little of an 80% interval.
    spread = posterior.weights @ np.sqrt(variances + (shifts - shift) ** 2)
    usual = np.sqrt(np.diag(covariance)[source] / unit**2 + seen.noisiness)
    return Updated(mean + unit * shift, unit * spread, errors / usual)
