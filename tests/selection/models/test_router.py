"""The model for a few sources on many targets, against plain dense algebra and on awkward tables."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import sourcepick as sp
from sourcepick.selection.models.ranker import measured_pairs
from sourcepick.selection.models.router import Router, can_route
from sourcepick.selection.settings import SETTINGS

RNG = np.random.default_rng(0)
X = RNG.random(15)
BENEFIT = -4 * np.abs(X[:3, None] - X) + RNG.normal(0, 0.3, (3, 15))


def table_of(attributes, benefit):
    """The first tasks are the sources."""
    rows = pd.DataFrame(benefit).rename_axis(index="source", columns="target").stack().dropna()
    tasks = pd.DataFrame(attributes, range(benefit.shape[1])).rename_axis("task").reset_index()
    return sp.TransferTable(tasks, rows.reset_index(name="benefit"))


def plain_router(pairs, scores):
    settings = replace(SETTINGS, doubt=0, noise_range=1, best_at_home=False)
    return Router(pairs, scores, np.random.default_rng(0), settings)


def test_leads_are_the_posterior_mean_given_the_measured_cells_and_any_levels():
    pairs, scores = measured_pairs(table_of({"x": X}, np.where(RNG.random((3, 15)) < 0.1, np.nan, BENEFIT)))
    router, new = plain_router(pairs, scores), pairs.onto(pd.DataFrame({"x": [0.2, 0.7, 1.5]}))
    (sources, targets), known = router._points(new), router.known
    among = (router.basis * router.variances) @ router.basis.T
    cells = pairs.source * 15 + pairs.target
    covariance = np.kron(np.eye(3), among) + 1e6 * np.kron(np.ones((3, 3)), np.eye(15))
    rest = scores + router.slope * router._apart(sources, known).ravel()[cells]
    weights = np.linalg.solve(covariance[np.ix_(cells, cells)], rest)
    expected = np.kron(np.eye(3), router.kernel.between(targets, known))[:, cells] @ weights
    expected = expected.reshape(3, 3) - router.slope * router._apart(sources, targets)
    assert router.predict(new) == pytest.approx(expected.T.ravel(), abs=1e-3)


def test_a_targets_own_scores_have_no_say_in_its_held_out_leads():
    pairs, scores = measured_pairs(table_of({"x": X}, BENEFIT))
    router = plain_router(pairs, scores)
    among, apart = (router.basis * router.variances) @ router.basis.T, router._apart(*router._points(pairs))
    rest, others = router.dual @ among, np.arange(15) != 9
    expected = rest[:, others] @ np.linalg.solve(among[np.ix_(others, others)], among[others, 9])
    assert router.held_out(RNG)[pairs.target == 9] == pytest.approx(expected - router.slope * apart[:, 9])


@pytest.mark.parametrize(
    "attributes",
    [{}, {"x": 1}, {"x": [np.nan] * 3 + [*X[3:]]}, {"x": np.resize(["a", "b", None], 15), "y": X > 0.5}],
)
@pytest.mark.parametrize("benefit", [1e9 * BENEFIT, 0 * BENEFIT, 0 * BENEFIT + [[0], [0], [1]]])
def test_an_awkward_table_gives_a_finite_ranking(attributes, benefit):
    table = table_of(attributes, benefit)
    assert can_route(measured_pairs(table)[0], SETTINGS)
    ranking = sp.Selector().fit(table).rank(table.tasks[-2:])
    assert np.isfinite(ranking[["benefit", "low", "high"]]).all(axis=None)
    if (benefit[2] == 1).all():
        assert set(ranking.query("rank == 1")["source"]) == {2}
