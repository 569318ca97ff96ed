import pytest

from sourcepick.families.load import load_family
from sourcepick.learners.load import load_learner

pytest.importorskip("stable_baselines3")

_SMALL = {
    "ppo": {"n_steps": 32, "batch_size": 32, "n_epochs": 2},
    "sac": {"learning_starts": 20, "batch_size": 8, "train_freq": 8, "buffer_size": 999},
    "dqn": {"learning_starts": 20, "batch_size": 8, "exploration_steps": 50, "buffer_size": 999},
}


@pytest.fixture(params=_SMALL)
def name(request):
    return request.param


@pytest.fixture
def small():
    """Gives a learner with a tiny network, and a maker of an environment that suits it."""

    def small(name, **settings):
        learner = load_learner(name, {"policy_kwargs": {"net_arch": [8]}} | _SMALL[name] | settings)
        family = load_family("CartPole-v1" if name == "dqn" else "Pendulum-v1")
        return learner, lambda: family.make({"max_episode_steps": 25})

    return small
