from dataclasses import replace

import numpy as np
import pytest

from sourcepick.selection.racing.behaviour import action_distances
from sourcepick.selection.racing.hypotheses import Prior
from sourcepick.selection.racing.planner import Planner
from sourcepick.selection.racing.settings import SETTINGS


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
