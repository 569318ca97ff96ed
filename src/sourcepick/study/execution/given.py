"""The user's own policies as a study's sources: finding them, and playing those that no learner takes up."""

import re
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, suppress
from functools import lru_cache, partial
from pathlib import Path

import gymnasium
import numpy as np

from sourcepick.core.episodes import mean_score
from sourcepick.core.errors import DivergedError, InputError, unknown
from sourcepick.core.learner import Learner, MakeEnv, Weights
from sourcepick.core.policy import as_policy
from sourcepick.core.runtime.plugins import names_code
from sourcepick.core.source import Source
from sourcepick.core.vectorised import vector_score
from sourcepick.files.archive import read_archive
from sourcepick.policies.finding import files_of, find_policies, format_of
from sourcepick.policies.fit import fitted
from sourcepick.policies.folder import read_source, read_sources
from sourcepick.policies.formats.custom import Loader
from sourcepick.study.provenance.fingerprints import fingerprints, name_of
from sourcepick.study.provenance.manifest import GivenPolicy, policy_digest
from sourcepick.study.runs import Result, Stage
from sourcepick.study.spec.spec import Spec


class GivenPolicies:
    """Those that ``policies`` under [measure] names. Reading them runs the user's loader, if there is one."""

    def __init__(self, spec: Spec, learner: Learner) -> None:
        self.spec, self.measure, self.learner = spec, spec.settings.measure, learner
        self.loader: Loader | None = spec.load(self.measure.loader) if self.measure.loader else None
        self._read_once = lru_cache(maxsize=8)(read_source)

    def find(self, tasks: Mapping[str, MakeEnv]) -> tuple[dict[str, GivenPolicy], dict[str, str]]:
        """By name, all that fit the tasks; and for each other file, the reason why it is passed over."""
        found: dict[str, GivenPolicy] = {}
        passed_over = {}
        in_folder = isinstance(self.measure.policies, str)
        for name, location, paths, frozen in self._candidates():
            task = self._task_of(name, tasks)
            own = name == task or (in_folder and Path(name).stem == task and task not in found)
            try:
                with ExitStack() as open_envs:
                    make_env = partial(_entered, open_envs, tasks[task or next(iter(tasks))])
                    learns = self._learns(location, frozen, make_env, own=own)
            except InputError as error:
                if not in_folder or (name == task and format_of(paths[0])):
                    raise InputError(
                        f"Cannot use the policy {location if paths else name}. {error}"
                    ) from None
                passed_over[location] = str(error)
                continue
            files = fingerprints(paths, self.spec.root)
            by_loader = paths and not learns and not format_of(paths[0])
            digest = policy_digest(files, (self.measure.loader if by_loader else None) if paths else location)
            found[task if task and own and learns else name] = GivenPolicy(
                location, files, digest, task, learns
            )
        for name in self.measure.trained_on.keys() - found.keys():
            raise unknown("policy in trained_on", name, found)
        if not found:
            reasons = "".join(f"\n{name}: {reason}" for name, reason in passed_over.items())
            raise InputError(
                f"{self.spec.root / str(self.measure.policies)} holds no policy to use.{reasons}"
            )
        return found, passed_over

    def source(self, location: str) -> Source:
        """A policy that only acts. The user's code makes its own anew, so that no run leaves it any state."""
        if names_code(location):
            return Source(location, as_policy(self.spec.load(location)))
        path = self.spec.root / location
        return (read_source if self.loader else self._read_once)(path, self.loader)

    def weights(self, location: str, learner: Learner | None = None) -> Weights:
        if names_code(location):
            raise InputError("A function or an object has no weights to train on.")
        path = self.spec.root / location
        return read_archive(path)[1] if path.suffix == ".npz" else (learner or self.learner).read(path)

    def play(self, location: str, stage: Stage, make_env: MakeEnv) -> Result:
        """A zero-shot run, on the games that a learner's agent would meet."""
        started, games, envs = time.perf_counter(), stage.schedule.games, [make_env()]
        if stage.schedule.length:
            raise InputError(f"The policy {location} only acts, and cannot be trained on.")
        policy = fitted(self.source(location).policy, envs[0])
        if not (score := vector_score(policy, envs[0], games, seed := stage.seed_for("evaluate"))):
            envs += [make_env() for _ in range(1, min(games, policy.side_by_side) if policy.batched else 1)]
            score = mean_score(policy, envs, games, seed)
        if not np.isfinite(score.mean_return):
            raise DivergedError(f"an evaluation returned {score.mean_return}")
        return Result(np.array([score.mean_return]), 0, score.steps, time.perf_counter() - started)

    def _candidates(self) -> Iterator[tuple[str, str, tuple[Path, ...], Callable[[], Source]]]:
        """Each one's name, its location, its files, and what reads it as a policy that only acts."""
        root, given = self.spec.root, self.measure.policies
        if isinstance(given, dict):
            for name, location in given.items():
                paths = () if names_code(location) else _with_side_files(root / location)
                yield name, location, paths, partial(self.source, location)
            return
        if not (folder := root / str(given)).is_dir():
            raise InputError(f"measure.policies names {folder}, which is not a folder.")
        sources, reasons = read_sources(folder, self.loader)
        read = {source.path: source for source in sources}
        listed = {paths[0]: (name, paths) for name, paths in find_policies(folder).items()}
        for path in sorted(filter(None, {*read, *(folder / name for name in reasons)})):
            source = read.get(path)
            name, paths = listed.get(path, (path.relative_to(folder).as_posix(), (path,)))
            if source:
                name, paths = source.name, tuple(dict.fromkeys([path, *source.files]))
            reason = reasons.get(path.relative_to(folder).as_posix(), "")
            yield name, name_of(path, root), paths, partial(_given_or_refused, source, reason)

    def _task_of(self, name: str, tasks: Collection[str]) -> str | None:
        """The task in ``trained_on``, or else the longest one that the name, or a folder in it, begins with."""
        if (task := self.measure.trained_on.get(name)) is not None:
            if task not in tasks:
                raise unknown("task in trained_on", task, tasks)
            return task
        starts = [0, *(slash.end() for slash in re.finditer("/", name))]
        ends = [mark.start() for mark in re.finditer(r"[-_ /]|\.(?!\d)|$", name)]
        return max((name[a:b] for a in starts for b in ends if name[a:b] in tasks), key=len, default=None)

    def _learns(self, location: str, frozen: Callable[[], Source], make_env: MakeEnv, *, own: bool) -> bool:
        """Whether the learner takes the policy up, or else it only acts. Raises InputError if it can do neither.

        The learner comes first if targets train, and for a file that is named as a task.
        """
        trains = self.measure.target.length > 0
        if trains or own:
            if (refusal := self._refusal(location, make_env, self.learner)) is None:
                return True
            if trains:
                with suppress(InputError):
                    frozen()
                    refusal += f" To try policies as they are, set target_{self.measure.target.unit} = 0."
                raise InputError(refusal)
            with suppress(TypeError):  # it has settings with no default
                if self._refusal(location, make_env, type(self.learner)()) is None:
                    raise InputError(refusal)  # the learner's own kind of policy, which its settings rule out
        try:
            fitted(frozen().policy, make_env())
        except InputError as error:
            if names_code(location) or not self.spec.settings.names_learner:
                raise
            if (refusal := self._refusal(location, make_env, self.learner)) is None:
                return True
            raise InputError(refusal if own else str(error)) from None
        return False

    def _refusal(self, location: str, make_env: MakeEnv, learner: Learner) -> str | None:
        try:
            learner.start(make_env, 0, self.weights(location, learner))
        except Exception as error:
            return (
                f"The learner cannot start from it: {error if isinstance(error, InputError) else repr(error)}"
            )
        return None


def _entered(open_envs: ExitStack, make_env: MakeEnv) -> gymnasium.Env:
    return open_envs.enter_context(make_env())


def _with_side_files(path: Path) -> tuple[Path, ...]:
    return tuple(dict.fromkeys([path, *files_of(path)]))


def _given_or_refused(source: Source | None, reason: str) -> Source:
    if source is None:
        raise InputError(reason)
    return source
