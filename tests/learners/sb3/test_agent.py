"""Training and warm starts, against the real library."""

import gc
import json
import os
import random
import subprocess
import sys
import weakref

import gymnasium
import numpy as np
import pytest
import stable_baselines3 as sb3
import torch
from gymnasium import spaces
from gymnasium.wrappers import FilterObservation, FlattenObservation, TransformObservation, TransformReward

from sourcepick import Agent, Budget, InputError, check_learner, load_policy
from sourcepick.core.errors import DivergedError
from sourcepick.families.load import load_family
from sourcepick.learners.load import load_learner
from sourcepick.policies.stored import StoredPolicy


def trained(learner, make_env, steps=64, seed=0, weights=None):
    agent = learner.start(make_env, seed, weights)
    agent.train(Budget(steps=steps))
    return agent


def test_short_calls_amid_other_work_train_exactly_as_one_long_call(small, name):
    learner, make_env = small(name, normalize=True)
    agent = learner.start(make_env, 0)
    for steps in (1, 30, 1, 45, 23):
        assert agent.train(Budget(steps=steps)).steps == steps
        agent.evaluate(1, seed=0)
        trained(learner, make_env, steps=3, seed=1)
        torch.rand(1), np.random.rand(), random.random()  # noqa: NPY002
    np.testing.assert_equal(agent.weights(), trained(learner, make_env, 100).weights())


def test_training_is_exactly_plain_stable_baselines(small):
    learner, make_env = small("ppo")
    agent = trained(learner, make_env, steps=96)
    settings = {"n_steps": 32, "batch_size": 32, "n_epochs": 2, "policy_kwargs": {"net_arch": [8]}}
    plain = sb3.PPO("MlpPolicy", make_env(), seed=agent.model.seed, device="cpu", **settings).learn(96)
    assert agent.model.policy.parameters_to_vector() == pytest.approx(plain.policy.parameters_to_vector())


def test_the_callers_generators_and_threads_are_left_alone_and_training_uses_one_thread(small):
    learner, make_env = small("ppo")
    threads, before = set(), torch.get_num_threads()

    def watched():
        return TransformObservation(
            make_env(), lambda seen: threads.add(torch.get_num_threads()) or seen, None
        )

    torch.set_num_threads(2)
    states = torch.get_rng_state().numpy(), np.random.get_state(), random.getstate()  # noqa: NPY002
    trained(learner, watched).evaluate(1, seed=0)
    after = torch.get_num_threads()
    torch.set_num_threads(before)
    assert (threads, after) == ({1}, 2)
    np.testing.assert_equal((torch.get_rng_state().numpy(), np.random.get_state(), random.getstate()), states)  # noqa: NPY002


def test_an_environment_that_draws_from_the_global_generators_follows_the_evaluations_seed(small):
    learner, make_env = small("ppo")

    def draw(_=None):
        return random.random() + np.random.rand() + torch.rand(1).item()  # noqa: NPY002

    agent = learner.start(lambda: draw() and TransformReward(make_env(), draw), 0)
    assert agent.evaluate(2, seed=4) == agent.evaluate(2, seed=4) != agent.evaluate(2, seed=5)


def test_what_was_really_played_is_reported(small):
    learner, make_env = small("ppo", n_envs=4)
    agent = learner.start(make_env, 0)
    assert agent.train(Budget(steps=10)) == (0, 12)
    assert agent.train(Budget(episodes=1)) == (4, 88)
    assert agent.train(Budget(steps=0)) == (0, 0)


def test_each_algorithm_conforms(small, name):
    learner, make_env = small(name, normalize=True, **({} if name == "ppo" else {"train_freq": 32}))
    check_learner(learner, make_env)


def test_a_warm_start_has_all_that_the_source_learned_and_a_fresh_optimiser(small, name):
    learner, make_env = small(name, normalize=True)
    weights = trained(learner, make_env).weights()
    warm = learner.start(make_env, 1, weights)
    warm.evaluate(2, seed=0)
    np.testing.assert_equal(warm.weights(), weights)
    assert warm.model.get_vec_normalize_env().obs_rms.count == pytest.approx(65, abs=0.01)
    optimisers = [state for key, state in warm.model.get_parameters().items() if "optimizer" in key]
    assert optimisers
    assert not any(optimiser["state"] for optimiser in optimisers)
    if name == "sac":
        assert warm.model.log_ent_coef.item() < 0


@pytest.mark.parametrize(
    ("name", "bias"), [("dqn", "policy.q_net.q_net.2.bias"), ("sac", "policy.actor.mu.bias")]
)
def test_a_warm_start_acts_on_its_policy_from_the_first_step(small, name, bias):
    learner, make_env = small(name, learning_starts=200)
    weights = learner.start(make_env, 0).weights()
    weights[bias][-1] = 50  # It always pushes right.

    def share_to_the_right(agent):
        return (agent.model.replay_buffer.actions[:100] > 0).mean()

    assert share_to_the_right(trained(learner, make_env, 100, weights=weights)) > 0.9
    assert share_to_the_right(trained(learner, make_env, 100)) < 0.9


def test_dqn_from_scratch_anneals_over_its_exploration_steps(small):
    learner, make_env = small("dqn", exploration_final_eps=0)
    assert trained(learner, make_env, steps=10).model.exploration_rate == pytest.approx(0.8, abs=1e-4)


def test_ppo_learns_and_its_policy_transfers():
    family = load_family("CartPole-v1")
    learner = load_learner("ppo", {"n_envs": 8, "n_steps": 64, "batch_size": 256, "learning_rate": 0.003})
    weights = trained(learner, lambda: family.make({}), steps=4096).weights()
    warm, cold = (learner.start(lambda: family.make({"length": 0.7}), 1, each) for each in (weights, None))
    assert warm.evaluate(4, 0).mean_return > cold.evaluate(4, 0).mean_return + 100


def test_divergence_is_reported(small, name):
    learner, make_env = small(name)
    with pytest.raises(DivergedError, match="no longer finite"):
        trained(learner, lambda: TransformReward(make_env(), lambda _: np.nan))


def test_a_paused_agent_frees_its_model(small):
    model = weakref.ref(trained(*small("dqn")).model)
    gc.collect()
    assert model() is None


@pytest.mark.parametrize(
    "space",
    [
        spaces.Discrete(5),
        spaces.MultiBinary(3),
        spaces.Box(0, 255, (36, 36, 3), np.uint8),
        spaces.Box(0, 255, (7, 7, 3), np.uint8),
        spaces.Dict(view=spaces.Box(0, 255, (7, 7, 3), np.uint8), heading=spaces.Discrete(4)),
        spaces.Dict(place=spaces.Box(-1, 1, (2,)), goal=spaces.MultiDiscrete([2, 3])),
    ],
)
def test_other_observations_are_learned_from_exported_and_read_back(small, space, tmp_path):
    learner, make_env = small("ppo", normalize=True)

    def make_other():
        return TransformObservation(make_env(), lambda _: space.sample(), space)

    agent = trained(learner, make_other, steps=32)
    learner.export(agent.weights(), tmp_path / "policy.zip")
    again, seen = learner.start(make_other, 1, learner.read(tmp_path / "policy.zip")), space.sample()
    assert again.act(seen) == agent.act(seen)
    assert again.evaluate(2, seed=0).steps == 50


@pytest.mark.parametrize(
    ("name", "settings", "env", "message"),
    [
        ("dqn", {}, "Pendulum-v1", "dqn needs Discrete actions"),
        ("sac", {}, "CartPole-v1", "sac needs Box actions"),
        ("ppo", {}, "Blackjack-v1", "Tuple space.*FlattenObservation"),
        ("ppo", {"n_step": 8}, "CartPole-v1", "Did you mean 'n_steps'"),
        ("ppo", {"gamma": 1.5}, "CartPole-v1", "gamma = 1.5"),
        ("ppo", {"policy_kwargs": {"net_arc": [8]}}, "CartPole-v1", "net_arc"),
        ("ppo", {"policy_kwargs": {"activation_fn": "Relu"}}, "CartPole-v1", "activation_fn 'Relu'"),
    ],
)
def test_spaces_and_settings_that_do_not_suit_are_refused(name, settings, env, message):
    with pytest.raises(InputError, match=message):
        load_learner(name, settings).check(gymnasium.make(env))


def test_stored_settings_rebuild_the_learner(small, name):
    learner, _ = small(name)
    assert load_learner(name, json.loads(json.dumps(learner.settings()))) == learner


@pytest.mark.parametrize(
    ("name", "activation"),
    [
        ("ppo", "Tanh"),
        ("sac", "ReLU"),
        ("dqn", "ReLU"),
        ("ppo", "ELU"),
        ("ppo", "SiLU"),
        ("ppo", "LeakyReLU"),
        ("ppo", "GELU"),  # these two are not compiled
        ("dqn", "GELU"),
    ],
)
def test_evaluating_gives_what_predict_gives(small, name, activation):
    network = {"net_arch": [8, 5], "activation_fn": activation}
    learner, make_env = small(name, normalize=True, policy_kwargs=network)
    agent = trained(learner, make_env)
    expected = Agent.evaluate(agent, 18, seed=5)  # one call of the library's predict for each step
    score = agent.evaluate(18, seed=5)
    assert score == learner.start(make_env, 1, agent.weights()).evaluate(18, 5)
    assert score == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("activation", ["Tanh", "GELU"])
def test_an_agent_that_is_given_one_environment_plays_its_episodes_in_turn(small, activation, tmp_path):
    learner, make_env = small("ppo", policy_kwargs={"net_arch": [8], "activation_fn": activation})
    agent = learner.start(make_env, 0)
    learner.export(agent.weights(), tmp_path / "policy.zip")
    loaded = load_policy(tmp_path / "policy.zip", make_env())
    assert loaded.evaluate(3, seed=0) == pytest.approx(agent.evaluate(3, seed=0), rel=1e-5)


@pytest.mark.parametrize("name", ["ppo", "sac"])
def test_evaluating_keeps_actions_within_bounds_that_float32_cannot_hold(small, name):
    class PaidForValidActions(gymnasium.Wrapper):
        action_space = spaces.Box(-0.1, 0.1, (1,), np.float64)

        def step(self, action):
            return self.env.step(action)[0], action in self.action_space and action[0] == 0.1, True, False, {}

    learner, make_env = small(name)
    weights = learner.start(lambda: PaidForValidActions(make_env()), 0).weights()
    weights["policy.action_net.bias" if name == "ppo" else "policy.actor.mu.bias"][:] = 50
    assert learner.start(lambda: PaidForValidActions(make_env()), 0, weights).evaluate(2, 0).mean_return == 1


def test_an_export_is_refused_without_its_statistics_and_loads_under_any_name(small, name, tmp_path):
    learner, make_env = small(name, normalize=True)
    weights, seen = trained(learner, make_env).weights(), make_env().reset(seed=0)[0]
    expected = learner.start(make_env, 0, weights).act(seen)
    for file in ("p.npz", "p.zip"):
        StoredPolicy(name, learner.settings(), weights).save(tmp_path / file)
        assert load_policy(tmp_path / file).act(seen) == pytest.approx(expected, abs=1e-5)
    (tmp_path / "p.vecnormalize.pkl").unlink()
    with pytest.raises(InputError, match="needs its VecNormalize"):
        load_policy(tmp_path / "p.zip")


def test_the_remedy_for_observations_that_are_partly_text_works(small):
    class Mission(gymnasium.Space): ...

    image = spaces.Box(0, 255, (7, 7, 3), np.uint8)
    space = spaces.Dict(image=image, mission=Mission())
    learner, make_env = small("ppo")
    env = TransformObservation(make_env(), lambda _: {"image": image.sample(), "mission": "go"}, space)
    with pytest.raises(InputError, match=r"FlattenObservation\(FilterObservation\(env, \['image'\]\)\)"):
        learner.check(env)
    trained(learner, lambda: FlattenObservation(FilterObservation(env, ["image"])), steps=2)


def test_the_actor_loads_where_numba_is_told_not_to_compile():
    command = [sys.executable, "-c", "import sourcepick.learners.sb3.compiled"]
    subprocess.run(command, env={**os.environ, "NUMBA_DISABLE_JIT": "1"}, check=True)
