"""What a study's code made of its settings. It is stored, so that reading a study runs no code."""

import glob
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from sourcepick.core.task import Task
from sourcepick.study.provenance.fingerprints import Files, Listings, bytes_hashes
from sourcepick.study.provenance.reads import Reads
from sourcepick.study.runs import digest
from sourcepick.study.spec.settings import Settings
from sourcepick.study.spec.tasks import TaskSpec


@dataclass(frozen=True)
class Setup:
    """What all runs of a study share: the learner, the user's code, and the files that this reads."""

    digest: str
    """Its name in the runs' keys. It stays while ``reads`` grows, as runs come upon further files."""
    learner: dict[str, Any]
    """The learner's settings, defaults included."""
    reads: Reads
    modules: Files
    """Fingerprints of the user's modules that lie outside the study's folder, by the modules' names."""
    versions: dict[str, str]
    basis: list[Any] | None
    """The family's name, and the learner's name, version and settings. Format 1 did not store this."""
    first_task: str | None = None
    """The digest of the task that was made first, to see which files making a task reads."""
    root: str | None = None
    """Where the study lay."""

    def reads_from(self, root: Path, read_now: Collection[str] = ()) -> Reads:
        """``reads`` for a study that now lies at ``root``."""
        return (
            self.reads
            if self.root in (None, str(root))
            else self.reads.moved(Path(self.root), root, read_now)
        )

    @classmethod
    def from_note(cls, note: dict[str, Any], declared: list[str]) -> Self:
        if "reads" in note:
            return cls(**{**note, "reads": Reads(**note["reads"])})
        inside = {
            name: [file for file in note["files"] if Path(name) in Path(file).parents] for name in declared
        }
        listings = {
            f"{glob.escape(Path(name).as_posix())}/**": files for name, files in inside.items() if files
        }
        reads = Reads(note["files"] | note.get("module_files", {}), listings)
        return cls(note["digest"], note["learner"], reads, note["modules"], note["versions"], None)


def setup_digest(basis: list[Any], files: Files, modules: Files) -> str:
    """``files`` are those that the study declares, and the modules in its folder."""
    return digest(*basis, bytes_hashes(files), bytes_hashes(modules))


@dataclass(frozen=True)
class Entry:
    """What the family made of one task."""

    parameters: dict[str, Any]
    attributes: dict[str, Any]
    digest: str
    files: Files
    """Those that the task alone is made from."""
    listings: Listings = field(default_factory=dict)
    versions: list[str] = field(default_factory=list)
    """The family's, and any revision of the family or the learner that concerns this task."""

    def task(self, spec: TaskSpec) -> Task:
        return Task(spec.name, self.parameters, {**self.attributes, **spec.described}, self.digest)

    def changes(self, root: Path) -> list[str]:
        return Reads(self.files, self.listings).changes(root)


def task_digest(versions: list[str], parameters: dict[str, Any], files: Files) -> str:
    return digest(versions[0], parameters, bytes_hashes(files), *versions[1:])


@dataclass(frozen=True)
class GivenPolicy:
    """A source that the user brings."""

    location: str
    """A path from the study's folder, or ``module:object``."""
    files: Files
    digest: str
    task: str | None
    """The one that it was trained on, if that is among the study's."""
    learns: bool
    """Whether the study's learner starts from it. If not, it only acts."""

    def changes(self, root: Path) -> list[str]:
        """Unlike a whole folder of policies, which a shared study may lack, one that is taken out counts."""
        path = root / self.location
        removed = self.files and not path.exists() and path.parent != root and path.parent.is_dir()
        return [self.location] if removed else Reads(self.files).changes(root)


def policy_digest(files: Files, code: str | None = None) -> str:
    """``code`` names the loader, or the policy itself."""
    return digest([*bytes_hashes(files).values(), *filter(None, [code])])


def setup_key(settings: Settings) -> str:
    return digest("setup", settings.family.name, settings.family.files, settings.learner.model_dump())


def entry_keys(settings: Settings, tasks: list[TaskSpec]) -> list[str]:
    setup, policies = setup_key(settings), settings.measure.policies
    return [digest(setup, task.parameters, policies and [policies, task.name]) for task in tasks]
