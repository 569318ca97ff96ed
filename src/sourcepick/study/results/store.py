"""The results of a study: one SQLite file, written only by the coordinator."""

import io
import json
import sqlite3
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from sourcepick.core.errors import InputError
from sourcepick.study.runs import Kept, Result, Run

FORMAT = 2
"""Format 1 has the same tables, and differs only in its notes."""
FILE = "results.sqlite"
_BATCH = 10_000
"""A query takes 32,766 values, which is enough for this many sources and all targets."""

_SCHEMA = f"""
BEGIN;
CREATE TABLE runs (
    origin BLOB, stage BLOB, returns BLOB, training_steps INTEGER, steps INTEGER, seconds REAL,
    PRIMARY KEY (origin, stage)
) WITHOUT ROWID;
CREATE TABLE policies (run BLOB PRIMARY KEY, score REAL, steps TEXT, weights BLOB);
CREATE TABLE failures (origin BLOB, stage BLOB, message TEXT, PRIMARY KEY (origin, stage));
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class Store:
    """Kept in memory if there is no folder. Until it is opened for writing, it leaves nothing on disk."""

    def __init__(self, folder: Path | None) -> None:
        self.path = None if folder is None else folder / FILE
        self._db, self.notes_written = _in_memory(), 0
        self.open()

    def open(self, *, writing: bool = False) -> None:
        """Connect anew, since the file may have appeared or been replaced."""
        if self.path is None:
            return
        self._db.close()
        with self._explained():
            # A rollback journal, unlike WAL, works on network disks and in folders that can't be written.
            place = self.path if writing or self.path.exists() else ":memory:"
            self._db = sqlite3.connect(place, timeout=120, check_same_thread=False)
            found = self._db.execute("PRAGMA user_version").fetchone()[0]
            if found > FORMAT:
                self.close()
                raise InputError(
                    f"{self.path} has format {found}, and this sourcepick reads up to {FORMAT}. Upgrade sourcepick."
                )
            if found == 0 and writing:
                self._db.executescript(_SCHEMA)
            elif found == 0:
                self._db.close()
                self._db = _in_memory()
            elif found < FORMAT and writing:
                self._db.execute(f"PRAGMA user_version = {FORMAT}")

    @property
    def written_at(self) -> float:
        return self.path.stat().st_mtime if self.path and self.path.exists() else time.time()

    def close(self) -> None:
        self._db.close()

    def save(self, outcomes: Iterable[tuple[Run, Result | str]]) -> None:
        """Store results and failure messages, all or none."""
        with self._explained(), self._db as db:
            for run, outcome in outcomes:
                key = (run.origin, run.stage.key)
                if isinstance(outcome, str):
                    db.execute(
                        "INSERT OR REPLACE INTO failures VALUES (?, ?, ?)", (*key, f"{run}: {outcome}")
                    )
                    continue
                returns, training_steps, steps, seconds, kept, _ = outcome
                row = (*key, returns.astype("<f8").tobytes(), training_steps, steps, seconds)
                db.execute("INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?)", row)
                db.execute("DELETE FROM failures WHERE origin = ? AND stage = ?", key)
                if kept:
                    policy = (run.key, kept.score, json.dumps(kept.steps), _pack(kept))
                    db.execute("INSERT OR REPLACE INTO policies VALUES (?, ?, ?, ?)", policy)

    def check(self, runs: Iterable[Run]) -> Iterator[tuple[Run, bool]]:
        """Each run, and whether it is stored. Quickest when runs from one source come together."""
        stages = lru_cache(maxsize=256)(self._stages_from)
        return ((run, run.stage.key in stages(run.origin)) for run in runs)

    def _stages_from(self, origin: bytes) -> set[bytes]:
        return {stage for (stage,) in self._query("SELECT stage FROM runs WHERE origin = ?", origin)}

    def count(self, origins: Sequence[bytes], stages: Collection[bytes]) -> int:
        """How many runs start from one of ``origins`` and play one of ``stages``."""
        batches = (origins[first : first + _BATCH] for first in range(0, len(origins), _BATCH))
        # With the +, SQLite reads each origin's rows in order, instead of seeking every pair.
        query = "SELECT count(*) FROM runs WHERE origin IN ({}) AND +stage IN ({})"
        return sum(self._query(query.format(_marks(b), _marks(stages)), *b, *stages)[0][0] for b in batches)

    def result(self, run: Run) -> Result | None:
        query = "SELECT returns, training_steps, steps, seconds FROM runs WHERE origin = ? AND stage = ?"
        rows = self._query(query, run.origin, run.stage.key)
        return Result(np.frombuffer(rows[0][0], "<f8"), *rows[0][1:]) if rows else None

    def results_from(self, origin: bytes) -> list[tuple[bytes, bytes, int, float]]:
        """The stage, packed returns, steps and seconds of every run that starts from ``origin``."""
        return self._query("SELECT stage, returns, steps, seconds FROM runs WHERE origin = ?", origin)

    def returns_of(self, origin: bytes, stages: Collection[bytes]) -> dict[bytes, bytes]:
        """The packed returns of those of the stages that have been played from ``origin``."""
        query = f"SELECT stage, returns FROM runs WHERE origin = ? AND stage IN ({_marks(stages)})"
        return dict(self._query(query, origin, *stages))

    def has_policy(self, key: bytes) -> bool:
        return bool(self._query("SELECT 1 FROM policies WHERE run = ?", key))

    def checkpoint_steps(self, key: bytes) -> list[int] | None:
        """``kept(key).steps``, without unpacking the weights."""
        rows = self._query("SELECT steps FROM policies WHERE run = ?", key)
        return json.loads(rows[0][0]) if rows else None

    def kept(self, key: bytes) -> Kept | None:
        for score, steps, packed in self._query(
            "SELECT score, steps, weights FROM policies WHERE run = ?", key
        ):
            with np.load(io.BytesIO(packed), allow_pickle=False) as arrays:
                return Kept(dict(arrays), score, json.loads(steps))
        return None

    def failures(self) -> list[tuple[bytes, bytes, str]]:
        """The origin, stage and message of each run whose latest attempt failed."""
        return self._query("SELECT origin, stage, message FROM failures ORDER BY message")

    def write_notes(self, notes: dict[str, Any]) -> None:
        self.notes_written += 1
        with self._explained(), self._db as db:
            rows = ((key, json.dumps(value)) for key, value in notes.items())
            db.executemany("INSERT OR REPLACE INTO notes VALUES (?, ?)", rows)

    def note(self, key: str) -> Any:
        rows = self._query("SELECT value FROM notes WHERE key = ?", key)
        return json.loads(rows[0][0]) if rows else None

    def _query(self, query: str, *values: Any) -> list[Any]:
        with self._explained():
            return self._db.execute(query, values).fetchall()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise InputError(
                f"Cannot use {self.path}: {error}. Check that the disk has room and can be written, "
                "then run the command again. Finished runs are kept."
            ) from None
        except sqlite3.DatabaseError as error:
            raise InputError(
                f"{self.path} is not a sound store: {error}. Restore it or move it away."
            ) from None


def _marks(values: Collection[object]) -> str:
    return ",".join("?" * len(values))


def _in_memory() -> sqlite3.Connection:
    db = sqlite3.connect(":memory:", check_same_thread=False)
    db.executescript(_SCHEMA)
    return db


def unpack_returns(packed: Sequence[bytes]) -> np.ndarray:
    """[runs, points] from the packed returns of runs on one schedule."""
    return np.frombuffer(b"".join(packed), "<f8").reshape(len(packed), -1)


def _pack(kept: Kept) -> bytes:
    buffer = io.BytesIO()
    arrays: dict[str, Any] = dict(kept.weights)
    np.savez_compressed(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()
