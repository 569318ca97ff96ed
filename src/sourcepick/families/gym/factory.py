"""Families that the user's own code makes."""

import inspect
import os
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

import gymnasium

from sourcepick.core.errors import InputError, unknown
from sourcepick.core.family import Family
from sourcepick.core.runtime.versions import libraries_behind, releases
from sourcepick.core.task import Attributes, Parameters, as_attributes
from sourcepick.families.gym.limits import bounded, limited
from sourcepick.families.gym.preflight import preflight
from sourcepick.families.parameters import TIME_LIMIT, is_plain, like_default


class Factory(Family):
    """The family of ``factory(**parameters)``. ``max_episode_steps`` sets the time limit of any factory."""

    def __init__(self, factory: Callable[..., gymnasium.Env], folder: Path = Path()) -> None:
        super().__init__(folder)
        self.factory = factory
        self.version = f"1, {releases(gymnasium, *libraries_behind(factory))}"
        signature = inspect.signature(factory).parameters.values()
        named = [each for each in signature if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)]
        self.arguments = [each.name for each in named]
        self.takes_any = any(each.kind is each.VAR_KEYWORD for each in signature)
        self.required = [each.name for each in named if each.default is each.empty]
        self.defaults = {each.name: each.default for each in named if is_plain(each.default)}

    def make(self, parameters: Parameters) -> gymnasium.Env:
        arguments = {name: self._locate(value) for name, value in parameters.items()}
        return bounded(self._build(arguments))

    def _build(self, arguments: dict[str, Any]) -> gymnasium.Env:
        if TIME_LIMIT in self.arguments or TIME_LIMIT not in arguments:
            return self.factory(**arguments)
        limit = arguments.pop(TIME_LIMIT)
        return limited(self.factory(**arguments), limit)

    def _names(self, parameters: Parameters) -> list[str]:
        """The parameters that the task may have."""
        return [*self.arguments, TIME_LIMIT]

    def complete(self, parameters: Parameters) -> Parameters:
        if missing := [name for name in self.required if name not in parameters]:
            # A misspelling is the likeliest reason, and the more useful message.
            self._refuse_unknown(parameters, [*self.arguments, TIME_LIMIT])
            raise InputError(f"The task {dict(parameters)} lacks {', '.join(missing)}, which has no default.")
        self._refuse_unknown(parameters, self._names(parameters))
        given = {
            name: like_default(self.defaults.get(name), name, value) for name, value in parameters.items()
        }
        return given | {name: value for name, value in self.defaults.items() if name not in given}

    def _refuse_unknown(self, parameters: Parameters, names: Sequence[str]) -> None:
        for name in parameters:
            if name not in names and not self.takes_any:
                hint = " The key for a task's name is task." * (name.casefold() in ("name", "id"))
                raise InputError(f"{unknown('parameter', name, names)}{hint}")

    def attributes(self, parameters: Parameters) -> Attributes:
        return as_attributes(parameters)

    def files(self, parameters: Parameters) -> Sequence[Path]:
        return [path for value in parameters.values() for path in self._files_in(value)]

    def preflight(self, tasks: Sequence[Parameters], vouched: Collection[str]) -> None:
        preflight(self, tasks, vouched, self.defaults)

    def _files_in(self, value: Any) -> Iterator[Path]:
        if isinstance(value, list | dict):
            for item in value.values() if isinstance(value, dict) else value:
                yield from self._files_in(item)
        # Unlike Path.is_file, os.path.isfile takes text that is too long to be a path.
        elif isinstance(value, str) and os.path.isfile(self.folder / value) and Path(value).suffix:  # noqa: PTH113
            yield self.folder / value

    def _locate(self, value: Any) -> Any:
        """A copy of the value, in which the study's files have paths that hold from any working directory."""
        if isinstance(value, list):
            return [self._locate(item) for item in value]
        if isinstance(value, dict):
            return {key: self._locate(item) for key, item in value.items()}
        return next((str(path.resolve()) for path in self._files_in(value)), value)


def with_preflight(kind: type[Family]) -> type[Family]:
    """The user's Family, with the checks that a factory gets as well as its own."""

    class Checked(kind):  # type: ignore[valid-type, misc]
        def __init__(self, folder: Path) -> None:
            super().__init__(folder)
            self.version: str = f"{self.version}, {releases(gymnasium, *libraries_behind(kind))}"

        def make(self, parameters: Parameters) -> gymnasium.Env:
            return bounded(super().make(parameters))

        def preflight(self, tasks: Sequence[Parameters], vouched: Collection[str]) -> None:
            super().preflight(tasks, vouched)
            # Its defaults are unknown, so any constant may be one.
            preflight(self, tasks, vouched, defaults=next(iter(tasks), None))

    return Checked
