"""Building a learner from its name and settings."""

import sys

import pytest

from sourcepick import Family, InputError
from sourcepick.learners.load import load_learner

CODE = """
import sourcepick as sp

class Mine(sp.Learner):
    def __init__(self, rate=1, depth=1):
        if rate < 0:
            raise ValueError("rate is negative")
        self.rate, self.depth = rate, depth

    def start(self, make_env, seed, weights=None): ...

class Stranger: ...
"""


class Opinionated(Family):
    def make(self, parameters): ...

    def learner_defaults(self, learner):
        return {"rate": 2, "depth": 2}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "own_learners.py").write_text(CODE)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    return tmp_path


def test_the_users_settings_come_before_the_familys(folder):
    learner = load_learner("own_learners:Mine", {"rate": 3}, Opinionated(), folder)
    assert (learner.rate, learner.depth) == (3, 2)


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("PPo2", {}, "Unknown learner 'PPo2'"),
        ("own_learners:Stranger", {}, "subclass of sourcepick.Learner"),
        ("own_learners:Mine", {"rat": 1}, "Did you mean 'rate'"),
        ("own_learners:Mine", {"rate": -1}, "rate is negative"),
    ],
)
def test_a_mistake_is_named(folder, name, settings, message):
    with pytest.raises(InputError, match=message):
        load_learner(name, settings, folder=folder)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "stable_baselines3", None)
    with pytest.raises(InputError, match=r"extra 'sb3'"):
        load_learner("ppo", {})
