"""Models that plain Stable-Baselines3 saved, against its own ``predict``."""

import io
import json
import os
import pickle
import shutil
import subprocess
import sys
import zipfile

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import sourcepick as sp
from sourcepick.core.spaces import SpacesOnly
from sourcepick.policies.fit import fitted
from sourcepick.policies.folder import read_source, read_sources
from sourcepick.policies.save import save_source

sb3 = pytest.importorskip("stable_baselines3")
torch = pytest.importorskip("torch")
vec_env = pytest.importorskip("stable_baselines3.common.vec_env")

VECTOR, TORQUE = spaces.Box(-3, 3, (3,)), spaces.Box(np.float32([-2, 0]), np.float32([2, 5]))
MIXED = spaces.Dict(place=VECTOR, cell=spaces.Discrete(4), dials=spaces.MultiDiscrete([2, 3]))
IMAGE = spaces.Box(0, 255, (36, 36, 3), np.uint8)


class Noise(SpacesOnly):
    def reset(self, seed=None, options=None):
        self.observation_space.seed(0)
        return self.observation_space.sample(), {}

    def step(self, action):
        return self.observation_space.sample(), 1.0, False, False, {}


def model_of(
    algorithm, seen=VECTOR, actions=TORQUE, normalize=False, policy="MlpPolicy", sde=False, **network
):
    env = vec_env.DummyVecEnv([lambda: Noise(seen, actions)])
    if normalize:
        env = vec_env.VecNormalize(env, clip_obs=1.2, norm_obs_keys=["place"] if seen is MIXED else None)
    settings = {"PPO": {"n_steps": 8, "batch_size": 8, "n_epochs": 1}, "A2C": {}}.get(
        algorithm, {"buffer_size": 20}
    )
    settings |= {"use_sde": True} if sde else {}
    model = getattr(sb3, algorithm)(
        policy, env, policy_kwargs={"net_arch": [6, 5]} | network, seed=0, **settings
    )
    model.learn(8)
    for parameter in model.policy.parameters():
        parameter.data.normal_(0, 0.7)  # so that actions vary, and reach their bounds
    return model


def save(model, path, statistics=None):
    model.save(path)
    if normalizer := model.get_vec_normalize_env():
        normalizer.save(statistics or path.with_suffix(".vecnormalize.pkl"))
    return path


def rewrite(path, member, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, change(content) if name == member else content)


def assert_acts_as(policy, model, seen=VECTOR):
    seen.seed(1)
    observations, normalizer = [seen.sample() for _ in range(20)], model.get_vec_normalize_env()
    normalized = map(normalizer.normalize_obs, observations) if normalizer else observations
    expected = [model.predict(each, deterministic=True)[0] for each in normalized]
    np.testing.assert_allclose([policy.act(each) for each in observations], expected, atol=1e-4)
    np.testing.assert_allclose(policy.act_batch(observations), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("algorithm", "seen", "actions", "options"),
    [
        ("PPO", VECTOR, TORQUE, {"normalize": True}),
        ("PPO", VECTOR, TORQUE, {"sde": True, "squash_output": True, "activation_fn": torch.nn.SiLU}),
        ("PPO", MIXED, spaces.MultiDiscrete([3, 2]), {"normalize": True, "policy": "MultiInputPolicy"}),
        ("PPO", IMAGE, spaces.Discrete(3), {"policy": "CnnPolicy"}),
        ("PPO", VECTOR, TORQUE, {"net_arch": [np.int64(4)], "log_std_init": np.float32(-1)}),
        ("A2C", VECTOR, TORQUE, {"features_extractor_class": sb3.common.torch_layers.FlattenExtractor}),
        ("A2C", spaces.Box(-1, 1, (2, 2)), spaces.MultiBinary(3), {"activation_fn": torch.nn.LeakyReLU}),
        ("A2C", VECTOR, spaces.Discrete(3), {"net_arch": {"pi": [], "vf": [4]}}),
        ("DQN", spaces.Discrete(9), spaces.Discrete(3), {"activation_fn": torch.nn.ELU}),
        ("SAC", VECTOR, TORQUE, {"normalize": True}),
        ("SAC", VECTOR, TORQUE, {"sde": True}),
        ("SAC", VECTOR, spaces.Box(-0.1, 0.3, (2, 2), np.float64), {}),
        ("TD3", VECTOR, TORQUE, {"net_arch": [3] * 6}),
        ("DDPG", VECTOR, TORQUE, {"activation_fn": torch.nn.GELU, "normalize": True}),
    ],
)
def test_a_saved_or_live_model_acts_as_in_its_library(tmp_path, algorithm, seen, actions, options):
    model = model_of(algorithm, seen, actions, **options)
    policy = sp.load_policy(save(model, tmp_path / "moon.zip"))
    assert algorithm in repr(policy)
    for each in (policy, fitted(policy, Noise(seen, actions)), fitted(model, Noise(seen, actions))):
        assert_acts_as(each, model, seen)


def test_a_fitted_model_acts_the_same_alone_in_a_batch_and_after_pickling():
    policy = fitted(model_of("SAC", normalize=True, net_arch=[35, 18]), Noise(VECTOR, TORQUE))
    observations = list(np.random.default_rng(0).normal(size=(9, 3)))
    together = policy.act_batch(observations)
    assert len(np.unique(together, axis=0)) > 1
    for each in (policy, pickle.loads(pickle.dumps(policy))):
        np.testing.assert_equal([each.act(observation) for observation in observations], together)


def test_a_live_model_whose_network_was_altered_is_played_as_it_is():
    model = model_of("PPO")
    model.policy.mlp_extractor.policy_net[1] = torch.nn.Identity()
    assert_acts_as(fitted(model, Noise(VECTOR, TORQUE)), model)


def test_reading_and_playing_import_neither_torch_nor_the_library(tmp_path):
    save(model_of("SAC", normalize=True), tmp_path / "moon.zip")
    script = (
        "import sys, sourcepick; sourcepick.load_policy('moon').act([0, 0, 0]);"
        "assert not {'torch', 'stable_baselines3'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


@pytest.mark.parametrize("zipped", [True, False])
def test_tensors_are_read_in_both_of_torchs_formats_and_run_no_code(tmp_path, zipped):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    model, tensors = model_of("PPO"), io.BytesIO()
    torch.save({**model.policy.state_dict(), "trap": Trap()}, tensors, _use_new_zipfile_serialization=zipped)
    rewrite(save(model, tmp_path / "a.zip"), "policy.pth", lambda _: tensors.getvalue())
    assert_acts_as(sp.load_policy(tmp_path / "a.zip"), model)
    assert not (tmp_path / "ran").exists()


def test_the_layouts_of_the_zoo_and_of_checkpoints_find_their_statistics(tmp_path):
    model, run = model_of("SAC", normalize=True), tmp_path / "sac" / "Env-v1_1"
    (run / "Env-v1").mkdir(parents=True)
    (run / "Env-v1" / "config.yml").write_text("  - - normalize\n    - true\n")
    for name in ("Env-v1.zip", "best_model.zip"):
        save(model, run / name, run / "Env-v1" / "vecnormalize.pkl")
    shutil.copytree(run, run.with_name("Env-v1_2"))
    (tmp_path / "hub").mkdir()
    save(model, tmp_path / "hub" / "sac-Env-v1.zip", tmp_path / "hub" / "vec_normalize.pkl")
    zipfile.ZipFile(tmp_path / "hub" / "train_eval_metrics.zip", "w").close()
    save(model, tmp_path / "rl_model_8_steps.zip", tmp_path / "rl_model_vecnormalize_8_steps.pkl")

    sources, passed_over = read_sources(tmp_path)
    assert [each.name for each in sources] == ["hub", "rl_model_8_steps", "sac/Env-v1_1", "sac/Env-v1_2"]
    assert not passed_over
    in_run = read_sources(run).sources
    assert [each.name for each in in_run] == ["Env-v1", "best_model"]
    for source in (*sources, *in_run, read_source(tmp_path / "hub" / "sac-Env-v1.zip")):
        assert_acts_as(source.policy, model)
    (run / "Env-v1" / "vecnormalize.pkl").unlink()
    with pytest.raises(sp.InputError, match="needs its VecNormalize"):
        read_source(run)


def test_an_old_off_policy_model_needs_no_statistics(tmp_path):
    def older(data):
        return json.dumps(
            {k: v for k, v in json.loads(data).items() if k not in ("replay_buffer_class", "use_sde")}
        )

    model = model_of("DQN", actions=spaces.Discrete(2))
    rewrite(save(model, tmp_path / "a.zip"), "data", older)
    assert_acts_as(sp.load_policy(tmp_path / "a.zip"), model)


def test_a_convolutional_model_from_before_1_7_loads(tmp_path):
    model, tensors = model_of("PPO", IMAGE, policy="CnnPolicy"), io.BytesIO()
    torch.save({k: v for k, v in model.policy.state_dict().items() if k[:3] not in ("pi_", "vf_")}, tensors)
    rewrite(save(model, tmp_path / "a.zip"), "policy.pth", lambda _: tensors.getvalue())
    assert_acts_as(sp.load_policy(tmp_path / "a.zip"), model, IMAGE)


@pytest.mark.parametrize(("algorithm", "seen"), [("A2C", VECTOR), ("TD3", spaces.Box(-3, 3, (3,), float))])
def test_a_model_that_shows_it_was_normalised_is_passed_over_without_statistics(tmp_path, algorithm, seen):
    model_of(algorithm, seen, normalize=True).save(tmp_path / "a.zip")
    assert "a.vecnormalize.pkl" in read_sources(tmp_path).passed_over["a.zip"]


def test_a_model_that_does_not_fit_is_named_with_both_spaces(tmp_path):
    policy = sp.load_policy(save(model_of("PPO"), tmp_path / "a.zip"))
    with pytest.raises(sp.InputError, match=r"observations are Box\(3,\).*Box\(4,\)"):
        fitted(policy, gymnasium.make("CartPole-v1"))
    with pytest.raises(sp.InputError, match=r"actions are Box\(2,\).*Box\(1,\)"):
        fitted(policy, gymnasium.make("Pendulum-v1"))


def test_a_small_file_cannot_declare_a_huge_network(tmp_path):
    def huge(data):
        return json.dumps(json.loads(data) | {"policy_kwargs": {"net_arch": [10**5] * 2}})

    rewrite(save(model_of("PPO"), tmp_path / "a.zip"), "data", huge)
    with pytest.raises(sp.InputError, match="declares over 10,000,100,000 parameters"):
        sp.load_policy(tmp_path / "a.zip")


def test_with_an_environment_a_model_trains_on_with_its_own_settings(tmp_path):
    path = save(model_of("PPO", normalize=True), tmp_path / "a.zip")
    agent = sp.load_policy(path, lambda: Noise(VECTOR, TORQUE))
    before = agent.weights()["policy.action_net.bias"]
    agent.train(sp.Budget(steps=9))
    assert agent.model.n_steps == 8
    assert (agent.weights()["policy.action_net.bias"] != before).all()


def test_winners_are_handed_over_in_turn_and_never_meet_anothers_statistics(tmp_path):
    models = {"scaled": model_of("TD3", normalize=True), "plain": model_of("SAC")}
    best = tmp_path / "out" / "best.zip"
    for name in ("scaled", "plain", "scaled"):
        source = read_source(save(models[name], tmp_path / f"{name}.zip"))
        assert len(save_source(source, best)) == len(source.files)
        assert_acts_as(sp.load_policy(best), models[name])
    assert_acts_as(fitted(sb3.TD3.load(best, models["scaled"].env), Noise(VECTOR, TORQUE)), models["scaled"])
    with pytest.raises(sp.InputError, match="being read"):
        save_source(source, source.path)


def test_saving_touches_no_file_that_was_not_named(tmp_path):
    source = read_source(save(model_of("A2C", normalize=True), tmp_path / "a.zip"))
    theirs = tmp_path / "model.vecnormalize.pkl"
    theirs.write_text("mine")
    assert [path.name for path in save_source(source, tmp_path / "model.v2")] == [
        "model.v2",
        "model.v2.vecnormalize.pkl",
    ]
    with pytest.raises(sp.InputError, match="which exists"):
        save_source(source, tmp_path / "model.zip")
    assert theirs.read_text() == "mine"
    assert not (tmp_path / "model.zip").exists()


def test_a_loaded_model_is_handed_over_as_it_was_read(tmp_path):
    model = model_of("A2C", normalize=True)
    policy = sp.load_policy(save(model, tmp_path / "a.zip"))
    save(model_of("SAC", normalize=True), tmp_path / "a.zip")
    assert len(save_source(sp.Source("a", policy), tmp_path / "best.zip")) == 2
    assert_acts_as(sp.load_policy(tmp_path / "best.zip"), model)


def test_weights_put_into_a_new_model_come_with_a_doubt_about_their_statistics(tmp_path, caplog):
    trained, fresh = (
        model_of("PPO"),
        sb3.PPO("MlpPolicy", Noise(VECTOR, TORQUE), policy_kwargs={"net_arch": [6, 5]}),
    )
    for model in (trained, fresh):
        sp.load_policy(save(model, tmp_path / "model.zip"))
    assert not caplog.text
    fresh.policy.load_state_dict(trained.policy.state_dict())
    assert_acts_as(sp.load_policy(save(fresh, tmp_path / "model.zip")), trained)
    assert "put them beside it as model.vecnormalize.pkl" in caplog.text
