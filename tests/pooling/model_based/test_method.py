"""Whole fits, on a task whose best policy is known. The logs all have one shape, so JAX compiles once."""

import subprocess
import sys

import numpy as np
import pytest

import sourcepick as sp
from sourcepick.pooling.model_based.sources import Trial

STEPS = 20


def play(act, episodes, seed, push=0.3, goal=1.0):
    """A point is pushed along a line, and pays its squared distance from the goal. It also sees noise."""
    rng, steps = np.random.default_rng(seed), []
    obs = np.column_stack([rng.uniform(-1, 0, episodes), rng.normal(size=(episodes, 3))])
    for step in range(STEPS):
        action = np.reshape(act(obs, rng), (episodes, 1))
        place = obs[:, 0] + push * action[:, 0] + rng.normal(0, 0.02, episodes)
        following, flags = np.column_stack([place, rng.normal(size=(episodes, 3))]), np.zeros(episodes)
        steps.append((obs, action, -((place - goal) ** 2), following, flags, flags + (step == STEPS - 1)))
        obs = following
    fields = (np.stack(field, axis=1).reshape(episodes * STEPS, -1) for field in zip(*steps, strict=True))
    return sp.Transitions(*fields, bounds=(-1, 1), columns=["place", "a", "b", "c"])


def logger(obs, rng):
    return (0.2 * (1 - obs[:, 0]) + rng.normal(0, 0.5, len(obs))).clip(-1, 1)


def mean_return(act):
    return play(act, 500, 99).reward.sum() / 500


@pytest.fixture(scope="module")
def policy():
    sources = {"same": play(logger, 40, 1), "miswired": play(logger, 40, 2, push=-0.3, goal=-3)}
    return sp.pool(play(logger, 8, 0), sources, gamma=0.9, iterations=48)


def test_it_closes_most_of_the_gap_and_forecasts_its_return(policy):
    logged, best = mean_return(logger), mean_return(lambda obs, _: ((1 - obs[:, 0]) / 0.3).clip(-1, 1))
    found, forecast = mean_return(lambda obs, _: policy.act(obs)), policy.forecast
    assert found > logged + 0.8 * (best - logged)
    assert abs(forecast.expected.mean - found) < 0.2 * (best - logged)
    assert (forecast.horizon, forecast.logged_episodes) == (STEPS, 8)
    assert forecast.logger.mean == pytest.approx(play(logger, 8, 0).reward.sum() / 8)


def test_it_tells_the_same_task_from_another(policy):
    same, miswired = policy.sources
    assert same.note.startswith("the same task")
    assert miswired.note.startswith("its actions push place the opposite way")
    assert same.worth > miswired.worth


def test_a_saved_policy_acts_the_same_with_numpy_alone(policy, tmp_path):
    policy.save(tmp_path / "policy.npz")
    assert sp.load_policy(tmp_path / "policy.npz").account() == policy.account()
    script = (
        "import sys; absent = 'jax optax scipy sklearn pandas numba gymnasium pydantic threadpoolctl';"
        "sys.modules.update(dict.fromkeys(absent.split()));"
        "import sourcepick as sp; print(sp.load_policy(sys.argv[1]).act([0.8, 0, 0, 0])[0])"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, tmp_path / "policy.npz"])
    assert float(printed) == policy.act([0.8, 0, 0, 0])[0]


def test_sources_of_no_worth_leave_the_targets_own_policy(monkeypatch):
    monkeypatch.setattr(Trial, "worth", lambda *_: 0.0)
    pooled, own = (
        sp.pool(play(logger, 8, 0), sources, gamma=0.9, iterations=8)
        for sources in ([play(logger, 40, 1)], [])
    )
    assert pooled.summary().startswith("Nothing is worth transferring")
    assert pooled.forecast == own.forecast


def test_a_logger_that_never_explored_is_cloned_and_the_fit_is_seeded():
    def fit():
        return sp.pool(play(lambda obs, _: 0 * obs[:, 0], 8, 0), gamma=0.9, iterations=8)

    first = fit()
    assert "the policy is the cloned logger" in first.summary()
    assert first.act([-0.5, 0, 0, 0]) == 0
    assert first.forecast == fit().forecast
