"""The prior that earlier races give: one Gaussian process over policies, tasks and seeds.

A measurement of policy p on task t is   level_t + u(p) + v(p, x_t) + w(p, t) + luck + noise.
u holds on every task, v changes smoothly with the attributes x, and w belongs to one task. Each is shared in part
between policies that act alike. The parts' variances, and the attributes' lengths, are fitted to the races.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.linalg import cho_solve, solve_triangular
from scipy.optimize import minimize

from sourcepick.selection.kernels import distances, rbf
from sourcepick.selection.racing import likeness
from sourcepick.selection.racing.hypotheses import LEVEL, QUIETEST, Prior
from sourcepick.selection.racing.inference import Measurements
from sourcepick.selection.racing.returns import Returns
from sourcepick.selection.racing.settings import Settings
from sourcepick.selection.racing.warp import Warp

FITTED, USED = 240, 1000
"""The most measurements that fit the parameters, and that inform the prior. The nearest tasks come first."""

USUAL = np.log([0.3, 0.6, 0.1, 0.1, 0.05, 0.03, 0.03, 0.2, 0.1])
DOUBT = np.array([1.2, 1.2, 1.2, 2.0, 1.5, 1.5, 1.5, 2.0, 2.0])
"""The mean and deviation of each parameter before any race is seen, in the order of ``_Model``."""
ATTRIBUTE_USUAL, ATTRIBUTE_DOUBT = np.log(1.3), 0.7

SCALE_PULL, SCALE_REACH = 0.7, 1.5
"""The log of a race's scale is pulled this share of the way to the usual one, over at most this distance."""


def prior_from_races(
    races: Sequence[tuple[np.ndarray, np.ndarray]],
    attributes: np.ndarray,
    apart: np.ndarray | None,
    count: int,
    settings: Settings,
) -> Prior | None:
    """``races``, oldest first, hold the policies' numbers and the returns of their episodes.

    ``attributes`` [races + 1, columns] are standard scores, with the new task's last.
    """
    places = (attributes[:-1] - attributes[-1]) / np.sqrt(max(attributes.shape[1], 1))
    chosen, size = {}, 0
    for race in np.lexsort((-np.arange(len(races)), np.sum(places**2, axis=1))):
        if size < USED and len(races[race][0]) and np.ptp((returns := Returns(*races[race])).means):
            chosen[race], size = returns, size + returns.size
    if not chosen:
        return None
    seen, task = _joined(list(chosen.values()), settings)
    places, alike, trend = places[list(chosen)], np.eye(count), np.zeros(count)
    if apart is not None:
        alike, trend = (
            likeness.alike(apart, settings),
            settings.typical * likeness.typicality(apart, settings),
        )
    seen = replace(seen, values=seen.values - trend[seen.policy])

    def model(most: int) -> _Model:
        rows = np.arange(min(len(seen), most))
        return _Model(seen.take(rows), task[rows], places, alike)

    usual = np.r_[USUAL, np.full(places.shape[1], ATTRIBUTE_USUAL)]
    doubt = np.r_[DOUBT, np.full(places.shape[1], ATTRIBUTE_DOUBT)]
    bounds, options = np.c_[usual - 4 * doubt, usual + 3 * doubt], {"maxiter": 20, "ftol": 1e-4}
    found = minimize(
        model(FITTED).cost, usual, (usual, doubt), "L-BFGS-B", jac=True, bounds=bounds, options=options
    )
    prior = model(USED).prior(found.x)
    return replace(prior, mean=prior.mean + trend)


def _joined(races: Sequence[Returns], settings: Settings) -> tuple[Measurements, np.ndarray]:
    """All races' measurements, with a deviation of 1, and the number of each one's race.

    A race's gaps may be small because its task's returns are, or because it played only good policies. So its warp
    is a compromise between its own and the usual one.
    """
    gaps = np.log([max(race.gap, race.luck) for race in races])
    widths = np.exp(gaps - SCALE_PULL * np.clip(gaps - np.median(gaps), -SCALE_REACH, SCALE_REACH))
    parts = [
        race.measurements(Warp(race.means.max(), it), settings)
        for race, it in zip(races, widths, strict=True)
    ]
    columns = zip(
        *(vars(replace(it, values=it.values - it.values.mean())).values() for it in parts), strict=True
    )
    seen = Measurements(*map(np.concatenate, columns))
    task = np.repeat(np.arange(len(parts)), list(map(len, parts)))
    return replace(seen, values=seen.values / seen.values.std()), task


class _Model:
    """Its parameters are logarithms. In order, they are those of:

    the variances that policies share with their like (u, v, w, luck), their own (u, v, w), the common luck's and the
    noise's; and the length of each attribute.
    """

    def __init__(self, seen: Measurements, task: np.ndarray, places: np.ndarray, alike: np.ndarray) -> None:
        self.seen, self.task, self.places, self.alike = seen, task, places, alike
        self.alike_seen = alike[np.ix_(seen.policy, seen.policy)]
        self.same_policy, self.same_task = seen.policy[:, None] == seen.policy, task[:, None] == task
        self.same_seeds = self.same_task * seen.overlap(seen.seeds, seen.episodes)

    def terms(self, parameters: np.ndarray) -> list[np.ndarray]:
        """[n, n] each: what each variance multiplies."""
        places = self.places / np.exp(parameters[9:])
        near = rbf(distances(places, places))[np.ix_(self.task, self.task)]
        over = np.array([np.ones_like(near), near, self.same_task, self.same_seeds])
        return [
            *(over * self.alike_seen),
            *(over[:3] * self.same_policy),
            over[3],
            np.diag(self.seen.noisiness),
        ]

    def factor(self, parameters: np.ndarray, terms: list[np.ndarray]) -> np.ndarray:
        """The Cholesky factor of the measurements' covariance K."""
        covariance = LEVEL * self.same_task + QUIETEST * np.eye(len(self.task))
        for variance, term in zip(np.exp(parameters[:9]), terms, strict=True):
            covariance += variance * term
        return np.linalg.cholesky(covariance)

    def cost(self, parameters: np.ndarray, usual: np.ndarray, doubt: np.ndarray) -> tuple[float, np.ndarray]:
        """Minus the log posterior, and its gradient. The likelihood's is ½ tr((K⁻¹ − α αᵀ) ∂K), with α = K⁻¹ y."""
        terms, variances = self.terms(parameters), np.exp(parameters[:9])
        factor = self.factor(parameters, terms)
        inverse = cho_solve((factor, True), np.eye(len(factor)), check_finite=False)
        alpha = inverse @ self.seen.values
        pull = (inverse - np.outer(alpha, alpha)) / 2
        of_variances = variances * [np.vdot(pull, term) for term in terms]

        # The RBF has ∂k / ∂ log length = k · (a − b)², which is summed over the pairs of tasks at a and b.
        places, member = self.places / np.exp(parameters[9:]), np.eye(len(self.places))[self.task]
        between = member.T @ (pull * (variances[1] * terms[1] + variances[5] * terms[5])) @ member
        of_lengths = 2 * (between.sum(1) @ places**2 - np.sum(places * (between @ places), axis=0))

        strain = (parameters - usual) / doubt
        cost = self.seen.values @ alpha / 2 + np.log(np.diag(factor)).sum() + strain @ strain / 2
        return cost, np.r_[of_variances, of_lengths] + strain / doubt

    def prior(self, parameters: np.ndarray) -> Prior:
        """The distribution of u + v + w on a new task at the origin."""
        variances, factor = np.exp(parameters[:9]), self.factor(parameters, self.terms(parameters))
        alike, own = self.alike, np.eye(len(self.alike))
        near = rbf(np.linalg.norm(self.places / np.exp(parameters[9:]), axis=1))[self.task, None]
        links = (variances[0] + variances[1] * near) * alike[self.seen.policy]
        links += (variances[4] + variances[5] * near) * own[self.seen.policy]
        links = solve_triangular(factor, links, lower=True, check_finite=False)
        mean = links.T @ solve_triangular(factor, self.seen.values, lower=True)
        before = variances[:3].sum() * alike + variances[4:7].sum() * own
        return Prior(mean, before - links.T @ links, variances[[7, 3, 8]])
