from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import multivariate_normal, norm

from sourcepick.selection.racing import gradient
from sourcepick.selection.racing.inference import Hypotheses, Measurements, Posterior

PLACES = np.array([0.0, 0.3, 1.0, 2.5])
KERNELS = np.array([np.ones((4, 4)), np.eye(4), np.exp(-np.abs(PLACES[:, None] - PLACES))])
TWO = Hypotheses(
    KERNELS,
    means=np.array([[0, 0, 0, 0], [0.5, 0, -0.5, 0]]),
    signal=np.array([[2, 0.1, 1], [1, 0.7, 0.2]]),
    luck=np.array([[0.5, 0, 0.3], [0, 0, 0.1]]),
    noise=np.array([0.2, 0.05]),
    scaled=True,
)
EPISODES = [(0, 0), (0, 1), (1, 0), (3, 0), (1, 1)]  # policy and seed; the last is yet to be played
RETURNS = np.array([1.0, 0.2, 1.4, -1.0])


def singles(episodes, values):
    policy, seed = np.array(episodes).T
    return Measurements(policy, values, np.ones(len(seed), int), np.ones(len(seed)), seed)


def joint(h):
    """The textbook joint distribution of the four mean returns and the five episodes."""
    policy, seed = np.array([(p, -1 - p) for p in range(4)] + EPISODES).T
    played = seed >= 0
    signal, luck = (np.tensordot(it[h], KERNELS, 1)[np.ix_(policy, policy)] for it in (TWO.signal, TWO.luck))
    noise = luck * (seed[:, None] == seed) + TWO.noise[h] * np.eye(9)
    return TWO.means[h, policy], signal + noise * np.outer(played, played)


def conditioned(h):
    mean, covariance = joint(h)
    gain = covariance[:, 4:8] @ np.linalg.inv(covariance[4:8, 4:8])
    return mean + gain @ (RETURNS - mean[4:8]), covariance - gain @ covariance[4:8]


def test_the_posterior_is_that_of_the_joint_normal():
    posterior = Posterior(TWO, singles(EPISODES[:4], RETURNS))
    evidence = [multivariate_normal(m[4:8], c[4:8, 4:8]).logpdf(RETURNS) for m, c in map(joint, (0, 1))]
    assert posterior.weights == pytest.approx(softmax(evidence))
    for h, (mean, covariance) in enumerate(map(conditioned, (0, 1))):
        assert posterior.moments()[0][h] == pytest.approx(mean[:4])
        assert posterior.moments()[1][h] == pytest.approx(np.diag(covariance)[:4])
        assert posterior.covariances(np.arange(4))[h] == pytest.approx(covariance[:4, :4])


def test_the_next_episode_shares_the_luck_of_its_seed():
    posterior = Posterior(TWO.take(np.array([0])), singles(EPISODES[:4], RETURNS))
    planned = singles([(0, 2), (1, 1), (2, 0), (3, 1)], np.zeros(4))
    shifts = gradient.shifts(posterior, np.ones(1), posterior.moments()[0], planned)
    covariance = conditioned(0)[1]
    assert shifts[:, 1] == pytest.approx(covariance[:4, 8] / np.sqrt(covariance[8, 8]))


def test_an_unknown_scale_follows_the_returns():
    free = replace(TWO, scaled=False)
    small, large = (Posterior(free, singles(EPISODES[:4], unit * RETURNS)) for unit in (1, 1e6))
    assert large.weights == pytest.approx(small.weights)
    assert large.moments()[0] == pytest.approx(1e6 * small.moments()[0])


def test_the_gain_of_a_measurement_is_the_expected_rise_of_the_best_mean():
    mean, shifts = np.array([0.0, -0.4, -1.0]), np.array([[0.1], [0.9], [-1.5]])
    z = norm.ppf((np.arange(200_000) + 0.5) / 200_000)
    expected = (mean[:, None] + shifts * z).max(0).mean()
    assert np.exp(gradient.log_gains(mean, shifts)) == pytest.approx([expected], rel=1e-3)
