"""What a user says about their own curves."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Format = Literal["monitor", "tensorboard", "evaluations", "csv"]


@dataclass(frozen=True)
class CurveOptions:
    """The options of ``import_curves`` that say how files are read. docs/curves.md describes each."""

    patterns: Sequence[str] = ()
    format: Format | None = None
    tag: str | None = None
    source_column: str | None = None
    target_column: str | None = None
    seed_column: str | None = None
    step_column: str | None = None
    return_column: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8"
