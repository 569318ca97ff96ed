"""Loading one policy as an Agent if it can be trained on, and otherwise as one that only acts."""

from functools import partial
from pathlib import Path

import gymnasium

from sourcepick.core.learner import Budget, Learner, MakeEnv
from sourcepick.core.policy import Adapted, Policy
from sourcepick.families.load import load_family
from sourcepick.files.archive import read_archive
from sourcepick.learners.sb3.algorithms import learner_of
from sourcepick.learners.sb3.frozen import FrozenModel
from sourcepick.policies.finding import format_of
from sourcepick.policies.folder import read_source
from sourcepick.policies.formats.archive import ArchiveFormat
from sourcepick.policies.formats.custom import Loader
from sourcepick.policies.formats.sb3 import LoadedModel
from sourcepick.policies.stored import StoredPolicy, no_environment


def load_trainable(
    path: Path,
    env: gymnasium.Env | MakeEnv | str | None,
    learner: Learner | None,
    loader: Loader | str | None,
    seed: int,
) -> Policy:
    """What ``load_policy`` does, for a file of any kind."""
    make_env = _maker(env)
    if learner is not None:
        policy: Policy = _for_learner(path, learner)
    else:
        source = read_source(path, loader)
        policy, path = source.policy, source.path or path
        if isinstance(policy, Adapted) and hasattr(policy.given, "act"):
            return policy.given
        if isinstance(policy, FrozenModel) and not make_env and not loader:
            return LoadedModel(policy.weights, source.files)
    if isinstance(policy, StoredPolicy):
        make_env = make_env or _own_task(policy)
        if make_env is None:
            return _WithoutTask.from_header(policy.header, policy.weights, learner)
        return policy.start(make_env, seed)
    if make_env is None:
        return policy
    if isinstance(policy, FrozenModel) and (trainer := learner_of(path)):
        return trainer.start(make_env, seed, policy.weights)
    made = make_env()
    return policy.for_spaces(made.observation_space, made.action_space)


class _WithoutTask(StoredPolicy):
    """It can be raced. Asked for what an Agent does, it says what it lacks."""

    def train(self, budget: Budget) -> None:
        no_environment()

    def evaluate(self, episodes: int, seed: int) -> None:
        no_environment()


def _maker(env: gymnasium.Env | MakeEnv | str | None) -> MakeEnv | None:
    if isinstance(env, str):
        return partial(load_family(env).make, {})
    return (lambda: env) if isinstance(env, gymnasium.Env) else env


def _for_learner(path: Path, learner: Learner) -> Policy:
    """An .npz archive holds weights for any learner. Any other file is the learner's to read."""
    known = format_of(path)
    archived = isinstance(known, ArchiveFormat) if known else path.suffix.lower() == ".npz"
    header, weights = read_archive(path) if archived else ({}, learner.read(path))
    if header.get("kind") == "pooled":
        return read_source(path).policy
    unnamed = {"learner": f"{type(learner).__module__}:{type(learner).__name__}", "settings": {}}
    return StoredPolicy.from_header(unnamed | header, weights, learner)


def _own_task(policy: StoredPolicy) -> MakeEnv | None:
    family, parameters = policy.header.get("family"), policy.header.get("parameters")
    if not (isinstance(family, str) and isinstance(parameters, dict)) or ":" in family:
        return None
    return partial(load_family(family).make, parameters)
