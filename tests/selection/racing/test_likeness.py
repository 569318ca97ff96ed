from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import zscore

from sourcepick.selection.racing import likeness
from sourcepick.selection.racing.settings import SETTINGS

ACTIONS = np.random.default_rng(0).normal(size=(12, 3))
APART, CENTRED, SQUARED = cdist(ACTIONS, ACTIONS), ACTIONS - ACTIONS.mean(0), replace(SETTINGS, power=2)


def test_for_squares_the_tilt_is_the_linear_kernel_and_the_bowl_is_about_the_mean_action():
    squares = np.sum(CENTRED**2, axis=1)
    assert likeness.tilt(APART, SQUARED) == pytest.approx(CENTRED @ CENTRED.T / squares.mean())
    assert likeness.typicality(APART, SQUARED) == pytest.approx(zscore(-squares))


def test_the_kernel_is_a_covariance_with_a_known_mean_variance():
    kernel = likeness.alike(APART, SETTINGS)
    assert np.linalg.eigvalsh(kernel).min() > 0
    assert np.diag(kernel).mean() == pytest.approx(1 + SETTINGS.typical_doubt**2)
