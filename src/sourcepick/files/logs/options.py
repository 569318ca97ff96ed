"""What a user says about their own logs, and how large a log may be."""

from collections.abc import Sequence
from dataclasses import dataclass

from sourcepick.core.errors import InputError, unknown

MAX_ROWS, MAX_COLUMNS, MAX_VALUES = 10_000_000, 512, 200_000_000
MAX_BYTES = 4 * 10**9
"""Of a file, or of one array in it."""

Names = str | Sequence[str]
"""One column or several. A name may hold the wildcard *."""


@dataclass(frozen=True)
class LogOptions:
    """Which column is what, wherever the names don't tell. docs/logs.md describes each option."""

    observation: Names = ()
    next_observation: Names = ()
    action: Names = ()
    reward: Names = ()
    terminated: Names = ()
    truncated: Names = ()
    episode: Names = ()
    time: Names = ()
    ignore: Names = ()
    categorical: Names = ()
    done: str | None = None
    environments: int | None = None
    decimal: str | None = None
    encoding: str = "utf-8"
    cost: Names = ()

    def __post_init__(self) -> None:
        if self.reward and self.cost:
            raise InputError("A cost stands in place of a reward. Name only one of the two.")
        if self.done not in (None, "terminated", "truncated"):
            raise unknown("meaning of done", self.done, ("terminated", "truncated"))
        if self.environments is not None and self.environments < 1:
            raise InputError(f"environments must be at least 1, but is {self.environments}.")

    def named(self, part: str) -> list[str]:
        names = getattr(self, part)
        return [names] if isinstance(names, str) else list(names)


def check_size(log: str, rows: int, columns: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns > MAX_VALUES:
        raise InputError(
            f"{log} has {rows:,} rows of {columns:,} numbers. The limits are {MAX_ROWS:,} rows, {MAX_COLUMNS} "
            f"observed numbers, and {MAX_VALUES:,} of them in all. Give a part of it."
        )
