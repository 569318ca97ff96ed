"""The plain data that a report is made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from sourcepick.core.curve import Curve
from sourcepick.core.table import TransferTable
from sourcepick.report.facets import Facets
from sourcepick.report.statistics import between_tasks, standings
from sourcepick.selection.evidence import Evidence
from sourcepick.study.results.cost import Cost


@dataclass(frozen=True)
class Validation:
    """How well sources were picked for held-out tasks."""

    scores: pd.DataFrame
    """One row a model, the default first: model, baseline (bool), loss, low, high, ndcg and the correlations."""
    losses: pd.DataFrame
    """[held-out targets, models] the best source's benefit less that of the model's pick."""
    picked: pd.Series
    """[held-out targets] the benefit of the default model's pick."""
    method: str
    """A sentence on the folds."""
    remarks: list[str]
    """The comparisons and the limits of the figures, in words."""


class ShownCurve(NamedTuple):
    kind: str
    """scratch, best, worst or median."""
    source: str | None
    curve: Curve

    @property
    def label(self) -> str:
        return "from scratch" if self.source is None else f"{self.kind} source: {self.source}"


@dataclass(frozen=True)
class Contents:
    title: str
    table: TransferTable
    target: str
    """The one to show first."""
    evidence: Evidence
    validation: Validation | str
    """Or the reason why there is none."""
    facets: Facets
    measure: str | None = None
    """The benefit measure, where the table was worked out from curves."""
    facts: Mapping[str, Mapping[str, object]] = field(default_factory=dict)
    """Settings and versions, under their headings."""
    caveats: Sequence[str] = ()
    """What the reader should know before the findings."""
    cost: Cost | None = None
    comparison: Mapping[str, object] | None = None
    """`cover`'s latest: its specialists, the number of unseen tasks, the options' rows, and the summary."""
    curves: Mapping[str, Sequence[ShownCurve]] = field(default_factory=dict)
    """By target."""

    @cached_property
    def pairs(self) -> pd.DataFrame:
        return between_tasks(self.table)

    @cached_property
    def standings(self) -> pd.DataFrame:
        return standings(self.pairs)
