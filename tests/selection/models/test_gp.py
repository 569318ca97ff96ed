"""The Kronecker shortcuts against plain dense algebra."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from sourcepick.selection.models.gp import process as module
from sourcepick.selection.models.gp.likelihood import Grid, Likelihood
from sourcepick.selection.models.gp.process import PairProcess, TargetProcess
from sourcepick.selection.settings import SETTINGS

OWNER, WIDTH = np.array([0, 1, 1]), 1.5


def problem(share, count=11):
    rng = np.random.default_rng(0)
    sources, targets = rng.normal(size=(14, 3)), rng.normal(size=(count, 3))
    source, target = np.nonzero(rng.random((14, count)) < share)
    values = (
        np.sin(sources[source, 0]) * targets[target, 1] + sources[source, 2] + rng.normal(0, 0.3, len(source))
    )
    return Grid(sources, targets, OWNER, source, target, values), rng


@pytest.mark.parametrize("share", [1, 0.8, 0.3])
def test_the_process_gives_the_exact_posterior_mean(share):
    grid, rng = problem(share)
    process, cells, values = PairProcess(grid, rng, WIDTH), grid.cells, grid.values
    left, right = process.source_kernel.among(grid.sources), process.target_kernel.among(grid.targets)

    def exact(across, rows):
        seen = np.kron(left, right)[np.ix_(cells[rows], cells[rows])] + process.noise * np.eye(rows.sum())
        weights = np.linalg.solve(seen, values[rows] - values.mean())
        return values.mean() + (np.kron(left, across)[:, cells[rows]] @ weights).reshape(14, -1)

    new = rng.normal(size=(3, 3))
    expected = exact(process.target_kernel.between(new, grid.targets), cells >= 0)
    assert process.predict(grid.sources, new) == pytest.approx(expected, abs=0.03)
    held = np.arange(11) < 3
    assert process.without(held) == pytest.approx(exact(right[held], grid.target >= 3), abs=0.03)


def test_leading_eigenvectors_predict_as_all_do(monkeypatch):
    grid, rng = problem(0.5, count=150)
    whole = PairProcess(grid, rng, WIDTH).predict(grid.sources, grid.targets)
    monkeypatch.setattr(module, "TARGET_RANK", 30)
    leading = PairProcess(grid, rng, WIDTH)
    assert leading.covariance.targets.basis.shape == (150, 30)
    assert np.std(leading.predict(grid.sources, grid.targets) - whole) < 0.05 * whole.std()


def test_the_likelihood_of_a_full_matrix_is_the_normal_density():
    grid, rng = problem(1)
    likelihood, count = Likelihood(grid, WIDTH), len(grid.values)
    shift = rng.normal(0, 0.5, len(likelihood.prior))
    source, target, noise = likelihood.unpack(likelihood.prior + shift)
    covariance = np.kron(source.among(grid.sources), target.among(grid.targets)) + noise * np.eye(count)
    expected = -multivariate_normal(cov=covariance).logpdf(grid.values) + np.sum((shift / WIDTH) ** 2) / 2
    found = likelihood(likelihood.prior + shift)[0]
    assert found == pytest.approx(expected / count - np.log(2 * np.pi) / 2, abs=1e-4)


@pytest.mark.parametrize(("share", "rough"), [(1, False), (0.5, False), (1, True)])
def test_the_gradient_is_that_of_the_likelihood(share, rough):
    likelihood = Likelihood(problem(share)[0], WIDTH, rough)
    at = likelihood.prior + 0.3
    differences = [
        (likelihood(at + step)[0] - likelihood(at - step)[0]) / 0.1 for step in 0.05 * np.eye(len(at))
    ]
    assert likelihood(at)[1] == pytest.approx(differences, abs=2e-3)


def test_a_left_out_value_is_predicted_from_the_others_alone():
    grid, rng = problem(1)
    values = grid.targets[:, 0] ** 2
    trend = TargetProcess(grid.targets, OWNER, values, rng, SETTINGS)
    fitted = trend.process
    kernel = fitted.left.matrix[0, 0] * fitted.target_kernel.among(grid.targets)
    for held, found in enumerate(trend.left_out()):
        rest = np.arange(11) != held
        weights = np.linalg.solve(kernel[np.ix_(rest, rest)] + fitted.noise * np.eye(10), kernel[rest, held])
        assert found == pytest.approx(
            values[rest].mean() + weights @ (values[rest] - values[rest].mean()), abs=1e-3
        )
