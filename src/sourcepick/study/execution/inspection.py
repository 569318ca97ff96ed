"""Checking a study before any training, in a worker, and working out its attributes and digests."""

import json
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from sourcepick.core.episodes import random_steps
from sourcepick.core.errors import InputError
from sourcepick.core.learner import Budget
from sourcepick.core.runtime.plugins import names_code
from sourcepick.core.task import Parameters
from sourcepick.study.execution.worker import Worker
from sourcepick.study.plan import uses_learner
from sourcepick.study.provenance.fingerprints import fingerprint, fingerprints, folder_listings, versions
from sourcepick.study.provenance.manifest import Entry, Setup, setup_digest, task_digest
from sourcepick.study.provenance.reads import Reads
from sourcepick.study.provenance.reuse import Inspection
from sourcepick.study.spec.tasks import TaskSpec, leaves

_LIBRARIES = ("sourcepick", "numpy", "numba", "gymnasium", "stable_baselines3", "torch", "mujoco")


def inspect(worker: Worker, tasks: Sequence[TaskSpec]) -> Inspection:
    settings, root, watch = worker.spec.settings, worker.spec.root, worker.watch
    entries = [_entry(worker, tasks[0])]
    first = _first_step(worker, entries[0].parameters)
    entries += (_entry(worker, task) for task in tasks[1:])
    worker.family.preflight([entry.parameters for entry in entries], settings.family.vouch)
    makers = {
        task.name: partial(worker.family.make, e.parameters) for task, e in zip(tasks, entries, strict=True)
    }
    policies, passed_over = worker.given.find(makers) if settings.measure.policies else ({}, {})
    if uses_learner(settings, policies):
        _try_learner(worker, entries[0].parameters)
        entries = [_revised(worker, entry) for entry in entries]

    # A file of one task or policy is in that one's digest, and concerns no other run unless loading reads it.
    own = {*passed_over}.union(*(e.files for e in entries), *(each.files for each in policies.values()))
    for path in filter(Path.is_file, (root / name for name in (*own, *settings.family.files))):
        watch.follow_file(path)  # a model may include others
    values = (value for entry in entries for value in leaves(entry.parameters).values())
    watch.follow({value for value in values if isinstance(value, str)} - own, root)
    seen = watch.report().without(own - {*worker.read_in_loading}, root)
    with watch.paused():
        paths = [root / name for name in settings.family.files]
        declared = Reads(fingerprints(paths, root), folder_listings(paths, root))
        setup = _setup(worker, seen, declared, entries[0].digest)
    essential = [*declared.files, *first]
    return Inspection(setup, entries, essential, policies, passed_over)


def _entry(worker: Worker, task: TaskSpec) -> Entry:
    family, root = worker.family, worker.spec.root
    try:
        parameters = _plain(family.complete(task.parameters))
        attributes, paths = _plain(family.attributes(parameters)), family.files(parameters)
        revised = [family.version, *filter(None, [family.revision(parameters)])]
        with worker.watch.paused():
            files, listings = fingerprints(paths, root), folder_listings(paths, root)
    except InputError as error:
        raise InputError(f"Task [{task.name}]: {error}") from None
    return Entry(parameters, attributes, task_digest(revised, parameters, files), files, listings, revised)


def _first_step(worker: Worker, parameters: Parameters) -> list[str]:
    """What has been read by the end of one step. A fault is for the checks that follow to explain."""
    with suppress(Exception), worker.family.make(parameters) as env:
        next(random_steps(env, 1))
    return worker.watch.surely_read()


def _try_learner(worker: Worker, parameters: Parameters) -> None:
    with worker.family.make(parameters) as env:
        worker.learner.check(env)
    if names_code(worker.spec.settings.learner.name):
        # A taste of training loads what the learner imports late. Its faults are for the runs to report.
        with worker.open_envs, suppress(Exception, SystemExit):
            worker.learner.start(worker.env_maker(parameters), 0).train(Budget(1, 2))


def _revised(worker: Worker, entry: Entry) -> Entry:
    with worker.open_envs:
        if not (revision := worker.learner.revision(worker.env_maker(entry.parameters))):
            return entry
    revised = [*entry.versions, revision]
    return replace(entry, versions=revised, digest=task_digest(revised, entry.parameters, entry.files))


def _setup(worker: Worker, seen: Reads, declared: Reads, first_task: str) -> Setup:
    root, given, code = worker.spec.root, worker.spec.settings, worker.watch.modules()
    outside: dict[str, Path] = {name: path for name, path in code.items() if not path.is_relative_to(root)}
    beside = fingerprints((path for name, path in code.items() if name not in outside), root)
    modules = {name: fingerprint(path) for name, path in outside.items()}
    learner = _plain({**given.learner.given, **worker.learner.settings()})
    basis = [given.family.name, given.learner.name, worker.learner.version, learner]
    digest = setup_digest(basis, {**beside, **declared.files}, modules)
    reads = declared.plus(Reads(fingerprints(code.values(), root))).plus(seen)
    libraries = versions(tuple(name for name in _LIBRARIES if name in sys.modules))
    return Setup(digest, learner, reads, modules, libraries, basis, first_task, str(root))


def _plain(values: Mapping[str, Any]) -> dict[str, Any]:
    """As the values will read back from the store."""
    return json.loads(
        json.dumps(dict(values), default=lambda v: v.tolist() if hasattr(v, "tolist") else str(v))
    )
