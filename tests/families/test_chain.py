import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import sourcepick as sp
from sourcepick.families.chain import MODELS, Chain


def test_the_environment_passes_gymnasiums_checker():
    check_env(Chain().make({"model": "M9"}).unwrapped, skip_render_check=True)


@pytest.mark.parametrize(
    ("model", "mean", "longest"), [("M1", 0.8, 1.1), ("M2", 1.6, 2.1), ("M7", -0.8, 1.1), ("M9", 0.4, 1.5)]
)
def test_environment_and_generative_model_move_as_the_papers_tables_say(model, mean, longest):
    played = sp.collect(Chain().make({"model": model}), 3000)
    rng = np.random.default_rng(0)
    for rows in (
        played,
        MODELS[model].explore(3000, rng),
        MODELS[model].sample(played.obs, played.action, rng),
    ):
        rows = rows[np.abs(rows.obs[:, 0]) < 17]
        intended = (rows.next_obs - rows.obs)[:, 0] * (2 * rows.action - 1)
        assert intended.mean() == pytest.approx(mean, abs=0.08)
        assert longest - 0.01 < np.abs(intended).max() <= longest
    assert np.flatnonzero(played.truncated)[:2].tolist() == [99, 199]
    assert not played.terminated.any()


def test_the_reward_is_for_the_state_left_and_the_ends_hold():
    rows = MODELS["M2"].sample(
        np.array([[-10.5], [8.9], [9.0], [20.0]]), np.ones(4), np.random.default_rng(0)
    )
    assert rows.reward.tolist() == [-5, 0, -5, 0]
    assert rows.next_obs[3] == 20


def test_walking_to_the_nearer_reward_scores_the_optimum():
    class Best:
        def act(self, obs):
            return (obs[:, 0] < np.copysign(10, obs[:, 0])).astype(int)

    assert MODELS["M1"].reward_per_step(Best(), np.random.default_rng(0), 2000) == pytest.approx(
        0.77, abs=0.02
    )


def test_parameters_override_the_model_and_may_be_text():
    complete = Chain().complete({"model": "m6", "reward": "2"})
    assert complete == {"p": 0.7, "step": 1, "noise": 0.1, "reward": 2, "centre": 10}
    assert Chain().complete(complete) == complete


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"model": "M10"}, "chain model"),
        ({"center": 3}, "centre"),
        ({"p": 2}, "0 to 1"),
        ({"step": "far"}, "'far'"),
    ],
)
def test_bad_parameters_are_named(bad, cause):
    with pytest.raises(sp.InputError, match=cause):
        Chain().complete(bad)
