from dataclasses import replace

import numpy as np
import pytest

from sourcepick.selection.racing.behaviour import action_distances
from sourcepick.selection.racing.blowups import blown_up
from sourcepick.selection.racing.hypotheses import Prior
from sourcepick.selection.racing.planner import Planner
from sourcepick.selection.racing.settings import SETTINGS
from sourcepick.selection.racing.standings import standings


def picked(planner, episodes, play):
    while len(planner.played) < episodes and (policy := planner.ask()) is not None:
        planner.tell(policy, play(policy))
    return planner.leader()


def test_a_wrong_prior_is_put_to_the_test_although_its_favourites_agree_with_it():
    good = np.arange(40) >= 20
    prior = Prior(-2.0 * good, 0.3 * np.eye(40), noise=np.array([0, 0, 0.3]))

    def found(settings, seed):
        planner, rng = Planner(40, seed, priors=[prior], settings=settings), np.random.default_rng(seed)
        skills = rng.normal(8 * good)
        return good[picked(planner, 20, lambda policy: rng.normal(skills[policy]))]

    without = replace(SETTINGS, dissent_after=20)
    shares = [np.mean([found(it, seed) for seed in range(20)]) for it in (SETTINGS, without)]
    assert shares[0] > 0.8 > 0.6 > shares[1]


@pytest.mark.parametrize("seed", range(5))
def test_the_leader_is_replayed_until_a_rare_disaster_shows(seed):
    """Boldness pays, but the boldest policy crashes on every sixth seed."""
    rng = np.random.default_rng(seed)
    skills = np.r_[np.arange(35) + rng.normal(0, 3, 35), 50]
    planner = Planner(36, seed, action_distances(np.arange(36.0)[:, None]))

    def play(policy):
        return rng.normal(skills[policy], 0.3) - 300 * (policy == 35 and planner.counts[policy] % 6 == 5)

    assert picked(planner, 10, play) == 35
    assert picked(planner, 30, play) != 35


@pytest.mark.parametrize("size", [1e12, 1e300])
@pytest.mark.parametrize(("fallers", "every"), [([6], 3), ([0, 9], 1), ([0, 1, 2, 3, 4, 8, 9], 1)])
@pytest.mark.filterwarnings("error")
def test_blow_ups_do_not_hide_how_the_other_policies_differ(size, fallers, every):
    skills = -((np.arange(10) - 6.2) ** 2)
    best = 7 if 6 in fallers else 6
    for seed in range(3):
        planner, rng = (
            Planner(10, seed, action_distances(np.arange(10.0)[:, None])),
            np.random.default_rng(seed),
        )

        def play(policy, planner=planner, rng=rng):
            falls = policy in fallers and (planner.counts[policy] + 1) % every == 0
            return -size * rng.uniform(1, 2) if falls else rng.normal(skills[policy], 0.1)

        assert picked(planner, 30, play) == best
        found = standings(planner)
        assert skills[best] - 2 < found.low[best] < found.high[best] < skills[best] + 2
        assert all(found.estimate[it] < -1e11 for it in fallers if planner.counts[it])


def test_a_seed_on_which_all_blow_up_is_held_against_none():
    policy, seed = np.array([0, 0, 1, 1, 2, 3]), np.array([0, 1, 0, 1, 0, 0])
    assert not blown_up(policy, seed, np.array([1, -1e12, 2, -1e12, 3, 4])).any()
    assert blown_up(policy, seed, np.array([1, -1e12, 2, 2, 3, 4])).tolist() == [True] * 2 + [False] * 4


@pytest.mark.filterwarnings("error")
def test_returns_too_small_to_square_count_as_zero():
    planner, rng = Planner(12, 0), np.random.default_rng(0)
    assert picked(planner, 30, lambda policy: rng.uniform(1, 2) * (1 if policy == 4 else 1e-200)) == 4


def test_a_race_of_nothing_but_copies_ends_unless_returns_tie():
    def spent(returns):
        planner = Planner(3, 0, action_distances(np.ones((3, 4))))
        picked(planner, 80, lambda policy: returns[planner.counts[policy]])
        return len(planner.played)

    returns = np.random.default_rng(0).normal(size=80)
    assert spent(returns) < 60
    assert spent(np.sign(returns)) == 80


def test_one_fall_does_not_make_a_race_sure_that_its_policy_is_still_ahead():
    """The first falls on the seeds 2, 10, 18, ..., and so only ties the steady second."""
    planner = Planner(3, 0)

    def play(policy):
        return [10 - 80 * (planner.counts[0] % 8 == 2), 0, -5][policy]

    picked(planner, 60, play)
    assert len(planner.played) == 60
    assert standings(planner).chance_best[0] < 0.9
