"""The plain data that a report is made from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from sourcepick.core.curve import Curve
from sourcepick.core.table import TransferTable
from sourcepick.report.statistics import standings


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


@dataclass(frozen=True)
class Contents:
    title: str
    table: TransferTable
    pairs: pd.DataFrame
    """The table's ``statistics.between_tasks``."""
    target: str
    """The one to show first."""
    benefit: str
    """What a benefit is, in a few words."""
    validation: Validation | str
    """Or the reason why there is none."""
    importance: pd.Series
    """Each attribute's share of influence on the choice of source, the largest first. May be empty."""
    versions: Mapping[str, Mapping[str, str]]
    """For each stage of the work, the versions of the libraries."""
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    caveat: str = ""
    """What the reader should know before the findings."""
    cost: Mapping[str, float] | None = None
    curves: Mapping[str, Mapping[str, Curve]] = field(default_factory=dict)
    """For each target, curves by label, the one from scratch first."""

    @cached_property
    def standings(self) -> pd.DataFrame:
        return standings(self.pairs)

    @cached_property
    def order(self) -> list[str]:
        """The attributes that vary, the most influential first."""
        varying = [name for name in self.table.attributes if self.table.tasks[name].nunique(dropna=False) > 1]
        # A group of attributes that change together is labelled "first + second".
        leading = (name for label in self.importance.index for name in (label, label.partition(" + ")[0]))
        return [name for name in dict.fromkeys([*leading, *varying]) if name in varying]
