"""Reading what a race is given as files and names."""

from __future__ import annotations

import inspect
import logging
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from sourcepick.core.errors import InputError
from sourcepick.core.runtime.plugins import names_code
from sourcepick.core.task import Attributes, parse_task, task_name
from sourcepick.workflows.tables import study_of

if TYPE_CHECKING:
    import gymnasium

    from sourcepick.core.learner import MakeEnv
    from sourcepick.policies.formats.custom import Loader
    from sourcepick.workflows.racing.entrants import Policies

log = logging.getLogger(__name__)

Playable: TypeAlias = "gymnasium.Env | MakeEnv | str"

LOGGED = 128
"""How many of a log's observations are used."""


def read_policies(
    policies: Policies | Iterable[str], attributes: Attributes | None, loader: Loader | str | None
) -> tuple[Policies | Iterable[str], dict[str, str]]:
    """The sources of a study, a folder or a list of paths, and the files that were passed over.

    Anything else is left as it is.
    """
    if study := study_of(policies):
        return study.sources(attributes or None), {}
    if isinstance(policies, str | PathLike):
        from sourcepick.policies.folder import read_sources

        if not Path(policies).is_dir():
            raise InputError(f"{policies} is not a folder. Give a folder of policy files, or a study.")
        return read_sources(Path(policies), loader)
    if isinstance(policies, Mapping) or not isinstance(policies, Iterable):
        return policies, {}
    listed: list[Any] = list(policies)
    if listed and all(isinstance(it, PathLike) for it in listed):
        from sourcepick.policies.listed import read_listed

        return read_listed(map(Path, listed), loader)
    return listed, {}


def task_of(name: str, values: Attributes, *, strict: bool = True) -> tuple[MakeEnv, Attributes]:
    """The environment of the family ``name`` with these parameters, and the task's attributes, defaults included.

    Unless ``strict``, a value that is no parameter of the family only describes the task.
    """
    from sourcepick.families.load import load_family

    family, given = load_family(name), parse_task(values)
    described = {"task": task_name(given)}
    parameters = {key: value for key, value in given.items() if key != "task"}
    for key in () if strict else list(parameters):
        try:
            family.complete({key: parameters[key]})
        except InputError as error:
            log.warning("%s only describes the task, and is not set in %s. %s", key, name, error)
            described[key] = parameters.pop(key)
    completed = family.complete(parameters)
    return partial(family.make, completed), {**completed, **described}


def set_to_task(env: Playable, attributes: Attributes | None) -> tuple[Playable, Attributes | None]:
    """The environment with the attributes as its parameters, as far as it takes them; and the task's attributes.

    A function gets those that it takes by name and that are not bound already. A made environment gets none.
    """
    import gymnasium

    if isinstance(env, str) and (attributes or names_code(env)):
        make_env, completed = task_of(env, attributes or {}, strict=False)
        return make_env, attributes and completed
    if attributes and callable(env) and not isinstance(env, gymnasium.Env):
        with suppress(ValueError):  # a compiled class has no signature
            free = inspect.signature(env).parameters.keys() - {"task", *getattr(env, "keywords", ())}
            env = partial(
                env, **{name: attributes[name] for name in free if attributes.get(name) is not None}
            )
    return env, attributes


def read_estimates(path: str | PathLike[str]) -> Mapping[str, float]:
    from sourcepick.files.sheets.sheet import read_sheet

    sheet = read_sheet(Path(path), expect=("source",), text=["source"])
    names, estimates = sheet.text(sheet.require("source")), sheet.numbers(sheet.require("estimate"))
    if (repeated := names.duplicated()).any():
        raise InputError(f"{path} has two estimates for {names[repeated].iloc[0]!r}. Keep one.")
    return dict(zip(names, estimates, strict=True))


def logged_observations(path: Path) -> list[np.ndarray]:
    from sourcepick.files.logs.formats import read_logs

    observations = read_logs(path).obs
    return list(observations[:: -(-len(observations) // LOGGED)].astype(np.float32))
