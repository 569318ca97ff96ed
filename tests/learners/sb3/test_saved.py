"""Files that plain Stable-Baselines3 writes and reads."""

import base64
import json
import pickle
import zipfile
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import stable_baselines3 as sb3
import torch
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

from sourcepick import Budget, InputError


def train_plainly(name, make_env, normalize=False, **network):
    env = DummyVecEnv([make_env])
    env = VecNormalize(env, clip_obs=1.5) if normalize else env
    settings = {"n_steps": 32} if name == "ppo" else {"learning_starts": 28, "buffer_size": 99}
    network = {"net_arch": [5, 4], "activation_fn": torch.nn.ELU} | network
    algorithm = getattr(sb3, name.upper())
    model = algorithm("MlpPolicy", env, lambda left: 1e-3, batch_size=16, policy_kwargs=network, **settings)
    return model.learn(32), env


def assert_same_actions(agent, model, normalizer, space):
    space.seed(0)
    seen = np.array([space.sample() for _ in range(50)])
    expected, _ = model.predict(normalizer.normalize_obs(seen) if normalizer else seen, deterministic=True)
    np.testing.assert_array_equal(agent.act(seen), expected)


def test_an_export_loads_acts_and_keeps_training_in_plain_stable_baselines(small, name, tmp_path):
    learner, make_env = small(name, normalize=True)
    agent = learner.start(make_env, 0)
    agent.train(Budget(steps=64))
    learner.export(agent.weights(), tmp_path / "policy.zip")

    env = VecNormalize.load(tmp_path / "policy.vecnormalize.pkl", DummyVecEnv([make_env]))
    model = getattr(sb3, name.upper()).load(tmp_path / "policy.zip", env)
    assert (env.training, model.seed) == (False, None)
    assert_same_actions(agent, model, env, env.observation_space)
    before = model.policy.parameters_to_vector()
    assert (model.learn(32).policy.parameters_to_vector() != before).any()
    with zipfile.ZipFile(tmp_path / "policy.zip") as archive:
        entries = [v for v in json.loads(archive.read("data")).values() if isinstance(v, dict)]
    assert not any(b"sourcepick" in base64.b64decode(entry.get(":serialized:", "")) for entry in entries)


def test_an_export_without_normalisation_leaves_no_older_statistics_behind(small, tmp_path):
    for normalize in (True, False):
        learner, make_env = small("ppo", normalize=normalize)
        learner.export(learner.start(make_env, 0).weights(), tmp_path / "policy.zip")
    assert [file.name for file in tmp_path.iterdir()] == ["policy.zip"]


@pytest.mark.parametrize("statistics", [None, "a.pkl"])
def test_a_users_model_is_read_with_its_own_network_and_statistics(small, name, statistics, tmp_path):
    learner, make_env = small(name)
    model, env = train_plainly(name, make_env, normalize=bool(statistics))
    model.save(tmp_path / "a.zip")
    if statistics:
        env.save(tmp_path / statistics)
    for path in (tmp_path / "a.zip", tmp_path):
        agent = learner.start(make_env, 0, learner.read(path))
        assert_same_actions(agent, model, statistics and env, env.observation_space)
    if name == "sac":
        assert agent.model.log_ent_coef.item() == model.log_ent_coef.item() != 0


def test_statistics_are_never_silently_left_out(small, tmp_path):
    learner, make_env = small("ppo")
    model, env = train_plainly("ppo", make_env, normalize=True)
    model.save(tmp_path / "a.zip")
    with pytest.raises(InputError, match=r"a\.vecnormalize\.pkl"):
        learner.read(tmp_path / "a.zip")
    env.save(tmp_path / "stats.pkl")
    with pytest.raises(InputError, match=r"Cannot tell whether .*stats\.pkl"):
        learner.read(tmp_path / "a.zip")


def test_reading_runs_no_code(small, tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    learner, make_env = small("ppo")
    model, env = train_plainly("ppo", make_env, normalize=True)
    model.extra = env.extra = model.observation_space.extra = Touch()
    model.save(tmp_path / "a.zip")
    env.save(tmp_path / "a.pkl")
    assert "returns.var" in learner.read(tmp_path / "a.zip")
    assert not (tmp_path / "ran").exists()
    sb3.PPO.load(tmp_path / "a.zip")
    assert (tmp_path / "ran").exists()


def test_a_model_that_cannot_serve_is_refused_with_the_reason(small, tmp_path):
    (ppo, pendulum), (sac, _) = small("ppo"), small("sac")
    path = tmp_path / "a.zip"
    train_plainly("ppo", pendulum)[0].save(path)
    with pytest.raises(InputError, match="not one of SAC's own"):
        sac.read(path)
    with pytest.raises(InputError, match="does not fit the spaces"):
        ppo.start(lambda: gymnasium.make("CartPole-v1"), 0, ppo.read(path))

    (tmp_path / "a.pkl").write_bytes(pickle.dumps([1, 2]))
    with pytest.raises(InputError, match="not a saved VecNormalize"):
        ppo.read(path)
    (tmp_path / "a.pkl").unlink()

    class Own(FlattenExtractor): ...

    train_plainly("ppo", pendulum, features_extractor_class=Own)[0].save(path)
    with pytest.raises(InputError, match="features_extractor_class is code"):
        ppo.read(path)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(InputError, match=r"Cannot read .*a\.zip"):
        ppo.read(path)
