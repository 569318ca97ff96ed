import gymnasium
import pytest

import sourcepick as sp


def test_rows_follow_each_other_and_never_span_a_reset():
    rows = sp.collect(gymnasium.make("CartPole-v1", max_episode_steps=15), 400, seed=3)
    ended = (rows.terminated | rows.truncated)[:-1]
    assert ((rows.next_obs[:-1] == rows.obs[1:]).all(axis=1) == ~ended).all()
    assert (rows.terminated == (abs(rows.next_obs[:, 2]) > 0.20944)).all()
    assert (rows.truncated & ~rows.terminated).sum() > 5
    assert (
        sp.collect(gymnasium.make("CartPole-v1", max_episode_steps=15), 400, seed=3).obs == rows.obs
    ).all()


def test_a_policy_is_followed_except_for_epsilon():
    rows = sp.collect("MountainCar-v0", 900, lambda obs: 0, epsilon=0.3)
    assert (rows.action == 0).mean() == pytest.approx(0.8, abs=0.05)
    assert sp.collect("MountainCar-v0", 5, lambda obs: 0).actions == 3


def test_continuous_actions_are_refused():
    with pytest.raises(sp.InputError, match="must be discrete"):
        sp.collect("Pendulum-v1", 10)
