"""The interface of a task family."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sourcepick.core.task import Attributes, Parameters

if TYPE_CHECKING:
    import gymnasium


class Family(ABC):
    """Environments that differ in a few parameters. Only ``make`` is required."""

    version: str = "1"
    """Raise it when results would change; a study then measures afresh."""

    def __init__(self, folder: Path = Path()) -> None:
        self.folder = folder
        """Where relative paths among the parameters start: the study's folder."""

    @abstractmethod
    def make(self, parameters: Parameters) -> gymnasium.Env:
        """A new environment for the task."""

    def complete(self, parameters: Parameters) -> Parameters:
        """The parameters as ``make`` takes them, with defaults filled in. Raises InputError for a bad one."""
        return parameters

    def attributes(self, parameters: Parameters) -> Attributes:
        """What is known of the task without playing it."""
        return parameters

    def files(self, parameters: Parameters) -> Sequence[Path]:
        """The user's files that the task is made from. An edit to one makes its results stale."""
        return ()

    def revision(self, parameters: Parameters) -> str:
        """Like ``version``, for a change that alters results only on some tasks: "" on all the others."""
        return ""

    def learner_defaults(self, learner: str) -> dict[str, Any]:
        """Settings of the named learner that suit this family better than the learner's own defaults."""
        return {}

    def preflight(self, tasks: Sequence[Parameters], vouched: Collection[str]) -> None:  # noqa: B027
        """Raise InputError if these tasks cannot make a sound study.

        ``vouched`` names parameters that the user says do matter, even if short rollouts cannot show it.
        """
