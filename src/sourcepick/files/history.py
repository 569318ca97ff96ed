"""A history: a folder of races, each of which is the prior of the next.

    history.json          the format, each policy's latest fingerprint, and how alike they act
    races/*.json          one for each race: the task's attributes, and its episodes
    observations/*.npz    what the first races saw, on which later ones compare their policies

Every file is replaced whole, so a kill loses nothing that was stored, and each race writes only its own.
"""

import json
import logging
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

import filelock
import numpy as np
import pandas as pd
from pydantic import BaseModel, FiniteFloat, ValidationError

from sourcepick.core.errors import InputError
from sourcepick.core.policy import Observation
from sourcepick.core.table import TransferTable
from sourcepick.core.task import task_name
from sourcepick.files.archive import read_arrays
from sourcepick.files.outputs import replacing
from sourcepick.files.pickles import DAMAGE

log = logging.getLogger(__name__)

FORMAT = 1
INDEX = "history.json"
PARTS = INDEX, "races", "observations"
BATCHES = 8
"""How many batches of observations are kept."""
BEHAVIOUR = "behaviour_1", "behaviour_2", "behaviour_3"
"""The attributes of the policies in a history's table."""


class Episode(NamedTuple):
    source: str
    seed: int
    episode_return: FiniteFloat


class RaceRecord(BaseModel):
    task: str | None = None
    attributes: dict[str, bool | int | FiniteFloat | str | None]
    fingerprints: dict[str, str]
    """Of the policies that played."""
    episodes: list[Episode]

    def unchanged(self, fingerprints: Mapping[str, str]) -> list[Episode]:
        """The episodes of the policies that are still the same. One fingerprint may cover more observations."""
        same = {
            name
            for name, then in self.fingerprints.items()
            if name in fingerprints
            and (fingerprints[name].startswith(then) or then.startswith(fingerprints[name]))
        }
        return [episode for episode in self.episodes if episode.source in same]


class _Index(BaseModel):
    format: int = FORMAT
    kind: Literal["sourcepick history"]
    fingerprints: dict[str, str] = {}
    """Of every policy that was ever entered, as it was last."""
    latest: list[str] = []
    """The policies of the latest race."""
    behaviour: dict[str, list[FiniteFloat]] = {}
    """By policy, its place among the others, as of the latest race that saw them act."""


Stored = TypeVar("Stored", bound=BaseModel)


def is_history(folder: object) -> bool:
    return isinstance(folder, str | Path) and Path(folder, INDEX).is_file() and Path(folder, "races").is_dir()


class History:
    """The folder is made when it is first written to."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        if self.folder.exists() and not self.folder.is_dir():
            raise InputError(f"{folder} is a file, but a history is a folder. Give a new folder's name.")
        others = [it.name for it in self.folder.glob("[!.]*") if it.name not in PARTS]
        if others and not is_history(folder):
            raise InputError(f"{folder} is not a history: it holds {others[0]}. Give a new or empty folder.")

    def files(self) -> list[Path]:
        """What it consists of. That is not the whole folder, which may hold its report too."""
        return [self.folder / name for name in PARTS]

    def fingerprints(self) -> dict[str, str]:
        return self._index().fingerprints

    def races(self) -> dict[str, RaceRecord]:
        """By their names, oldest first."""
        races = {}
        for path in sorted(self.folder.glob("races/[!.]*.json")):
            try:
                races[path.stem] = _read(path, RaceRecord)
            except InputError as error:
                log.warning("%s That race is left out.", error)
        return races

    def observations(self) -> list[list[Observation]]:
        return [_unpacked(path) for path in sorted(self.folder.glob("observations/[!.]*.npz"))]

    def enter(self, fingerprints: Mapping[str, str], places: np.ndarray | None = None) -> None:
        """Note that these are the policies now. ``places`` [policies, up to 3] say how they act."""
        with self._locked():
            index = self._index()
            index.fingerprints, index.latest = {**index.fingerprints, **fingerprints}, list(fingerprints)
            if places is not None:
                index.behaviour = dict(zip(fingerprints, places.tolist(), strict=True))
            _write(self.folder / INDEX, index)

    def store(self, name: str, race: RaceRecord) -> None:
        _write(self.folder / "races" / f"{name}.json", race)

    def add_observations(self, batch: Sequence[Observation]) -> int | None:
        """Keep them, if there is room and they are made of arrays. Returns their place among the batches."""
        arrays: dict[str, Any] = {}
        try:
            arrays["layout"] = json.dumps(_packed(batch, arrays))
        except (ValueError, TypeError, KeyError):
            return None
        with self._locked():
            if (count := len(list(self.folder.glob("observations/[!.]*.npz")))) >= BATCHES:
                return None
            with replacing(self.folder / "observations" / f"{count}.npz", None) as scratch:
                np.savez_compressed(scratch, allow_pickle=False, **arrays)
        return count

    def table(self) -> TransferTable:
        """Mean returns, as raw scores, of the latest race's policies as they are now.

        A race plays few of them. So their attributes say how they act, and each tells of those that act like it.
        """
        index, tasks, rows = self._index(), {}, []
        latest = set(index.latest)
        fingerprints = {name: it for name, it in index.fingerprints.items() if name in latest}
        for number, race in enumerate(self.races().values(), 1):
            target = race.task or (task_name(race.attributes) if race.attributes else f"race {number}")
            while target in fingerprints:  # a pair of like names would count as self-transfer
                target += " (task)"
            for episode in race.unchanged(fingerprints):
                tasks[target] = race.attributes
                rows.append((episode.source, target, episode.episode_return))
        if not rows:
            raise InputError(f"{self.folder} holds no episodes of its policies yet. Add some with `pick`.")
        episodes = pd.DataFrame(rows, columns=["source", "target", "benefit"])
        pairs = episodes.groupby(["source", "target"], sort=False)["benefit"]
        named = [{"task": name, **attributes} for name, attributes in tasks.items()]
        named += [
            {"task": name, **dict(zip(BEHAVIOUR, index.behaviour.get(name, ()), strict=False))}
            for name in episodes["source"].unique()
        ]
        return TransferTable(pd.DataFrame(named), pairs.agg(benefit="mean", episodes="size").reset_index())

    def _index(self) -> _Index:
        path = self.folder / INDEX
        index = _read(path, _Index) if path.exists() else _Index(kind="sourcepick history")
        if index.format > FORMAT:
            raise InputError(f"{self.folder} was written by a newer sourcepick. Upgrade to open it.")
        return index

    @contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            (self.folder / "races").mkdir(parents=True, exist_ok=True)
            with filelock.FileLock(self.folder / ".lock"):
                yield
        except OSError as error:
            raise InputError(f"Cannot write the history {self.folder}: {error.strerror}.") from error


def new_race_name() -> str:
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{secrets.token_hex(4)}"


def _read(path: Path, kind: type[Stored]) -> Stored:
    try:
        return kind.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except ValidationError as error:
        raise InputError(f"{path} is damaged, or not of a history: {error.errors()[0]['msg']}.") from error
    except (OSError, UnicodeError) as error:
        raise InputError(f"Cannot read {path}: {error}.") from error


def _write(path: Path, content: BaseModel) -> None:
    with replacing(path, None) as scratch:
        scratch.write_text(content.model_dump_json(), encoding="utf-8")


def _packed(batch: Sequence[Observation], arrays: dict[str, Any]) -> Any:
    """The layout of the observations' dictionaries and tuples, which names the ``arrays`` at its leaves."""
    if isinstance(batch[0], dict):
        return {key: _packed([each[key] for each in batch], arrays) for key in batch[0]}
    if isinstance(batch[0], tuple):
        return [_packed(parts, arrays) for parts in zip(*batch, strict=True)]
    if (array := np.array(batch)).dtype == object:
        raise TypeError
    arrays[name := f"part{len(arrays)}"] = array
    return name


def _unpacked(path: Path) -> list[Observation]:
    def batch(layout: Any) -> list[Observation]:
        if isinstance(layout, str):
            return arrays[layout].tolist() if arrays[layout].ndim == 1 else list(arrays[layout])
        if isinstance(layout, list):
            return list(zip(*map(batch, layout), strict=True))
        return [dict(zip(layout, parts, strict=True)) for parts in batch(list(layout.values()))]

    try:
        arrays = read_arrays(path)
        return batch(json.loads(str(arrays["layout"])))
    except DAMAGE as error:
        raise InputError(f"{path} is damaged. Restore it, or start a new history.") from error
