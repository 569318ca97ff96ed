"""Ranking the sources of a table for new tasks."""

from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from sourcepick.core.errors import InputError
from sourcepick.core.table import TransferTable
from sourcepick.selection.advice import explanation
from sourcepick.selection.advice.forecast import TAILS, Forecast, Forecaster
from sourcepick.selection.advice.new_pairs import Tried, descriptors_by_pair, numbered, trials
from sourcepick.selection.advice.new_tasks import NewTasks, conform
from sourcepick.selection.advice.notices import REMOTE, already_known, unlike_measured, wild_notices
from sourcepick.selection.advice.tried import update
from sourcepick.selection.evidence import Evidence, weigh_evidence
from sourcepick.selection.models.ranker import TooLittleDataError, measured_pairs
from sourcepick.selection.models.registry import ModelLike, find_model


class Belief(NamedTuple):
    """The benefits of all sources on one new task, as a normal distribution."""

    sources: pd.Index
    mean: np.ndarray
    covariance: np.ndarray


class Selector:
    """Learns from a transfer table which source suits which target.

    ``model`` is auto, linear, m5p, best-average, nearest, nearest-raw or random; ``module:Class``; a
    scikit-learn regressor; or a ``Ranker``. ``encoding`` says how a regressor sees a pair: relative (the
    paper's), difference, ratio, absolute, squared or full.
    """

    def __init__(self, model: ModelLike = "auto", seed: int = 0, *, encoding: str | None = None) -> None:
        self.model, self.seed = find_model(model, encoding), seed

    def __repr__(self) -> str:
        fitted = f"fitted to {self.table!r}" if hasattr(self, "table") else "not fitted"
        return f"<Selector: {self.model.name}, {fitted}>"

    def fit(self, table: TransferTable) -> Self:
        pairs, benefit = measured_pairs(table, by_name=True)
        if len(pairs.targets) < 2 or np.bincount(pairs.target).max() < min(len(pairs.sources), 2):
            raise TooLittleDataError(
                f"Too little data: {len(pairs)} pairs on {len(pairs.targets)} targets, self-transfer aside. "
                "Measure at least two targets, and at least two sources on one of them."
            )
        self.table, self._forecaster = table, Forecaster(self.model, pairs, benefit, self.seed)
        return self

    @property
    def _fitted(self) -> Forecaster:
        if not hasattr(self, "_forecaster"):
            raise InputError("This selector has not been fitted. Call fit(table) first.")
        return self._forecaster

    def evidence(self) -> Evidence:
        """Whether the table gives reason to name any source. A ranking is made either way."""
        return weigh_evidence(self.table)

    def rank(
        self, new_tasks: NewTasks, tried: Tried | None = None, pairs: pd.DataFrame | None = None
    ) -> pd.DataFrame:
        """One row for each new task and source: target, source, rank (1 is best), benefit, low, high.

        ``low`` to ``high`` is an 80% interval. Where benefits are gains, ``chance_negative`` is the chance of
        negative transfer. ``pairs`` has source, target and the table's pair descriptors.

        ``tried`` gives, by source, an exact benefit or a list of episodes' returns, which moves the other sources too.
        It adds the columns ``tried`` and ``surprise``: how many standard deviations above its prediction a value
        lies. For a ``negated`` table it holds the errors or costs as measured.
        """
        grid = self._fitted.pairs.onto(self._conformed(new_tasks))
        if pairs is not None:
            grid = replace(grid, descriptors=descriptors_by_pair(grid, pairs, list(self.table.descriptors)))
        forecast = self._fitted.forecast(grid)
        low, high = forecast.interval()
        frame = grid.names()[["target", "source"]].assign(
            rank=0, benefit=forecast.benefit, low=low, high=high, chance_negative=forecast.chance_below(0)
        )
        told = np.zeros(0)
        if tried is not None:
            frame, played = frame.assign(tried=False, surprise=np.nan), trials(grid, tried)
            told = 0.0 - played["value"].to_numpy() if self.table.negated else played["value"].to_numpy()
            for target, own in played.assign(value=told).groupby("target"):
                rows = grid.target == target
                for name, values in self._updated(forecast.of(rows), own).items():
                    frame.loc[rows, name] = values
        ties = np.random.default_rng(self.seed).permutation(len(grid.sources))[grid.source]
        frame = frame.iloc[np.lexsort((ties, -frame["benefit"], grid.target))].assign(rank=grid.source + 1)
        if (
            not self.table.gains
        ):  # only now, since a source predicted further past a ceiling is surer to reach it
            shown = ["benefit", "low", "high"]
            frame[shown] = frame[shown].clip(*self._fitted.limits(told))
        return frame.drop(columns=[] if self.table.gains else "chance_negative").reset_index(drop=True)

    def _updated(self, forecast: Forecast, tried: pd.DataFrame) -> dict[str, np.ndarray]:
        """The columns of one target's ranking, after its ``trials``, in which higher is better."""
        offset = bool(self.table.gains and tried["is_return"].any())
        if offset and not tried["is_return"].all():
            raise InputError("A task's tried sources mix gains and plain returns. Give all in the same way.")
        source, values, episodes = (tried[name].to_numpy() for name in ("source", "value", "episodes"))
        covariance = forecast.covariance(self._fitted.errors.correlation)
        mean, spread, surprise = update(forecast.benefit, covariance, source, values, episodes, offset=offset)
        exact = np.isinf(episodes)
        mean[source[exact]], spread[source[exact]] = values[exact], 0
        low, high = mean + spread * ndtri(TAILS)[:, None]
        return {
            "benefit": mean,
            "low": low,
            "high": high,
            "chance_negative": np.where(spread > 0, ndtr(-mean / np.where(spread > 0, spread, 1)), mean < 0),
            "tried": np.isin(np.arange(len(mean)), source),
            "surprise": pd.Series(surprise).groupby(source).mean().reindex(range(len(mean))).to_numpy(),
        }

    def belief(self, new_task: NewTasks) -> Belief:
        """What ``rank`` rests on, as a prior for a race."""
        grid = self._fitted.pairs.onto(self._one(new_task))
        forecast = self._fitted.forecast(grid)
        return Belief(
            grid.sources.index, forecast.benefit, forecast.covariance(self._fitted.errors.correlation)
        )

    def notices(self, new_tasks: NewTasks) -> dict[Hashable, list[str]]:
        """For each new task: whether it is in the table already, how it is unlike the measured tasks, and any wild
        cell of the table."""
        fitted, tasks = self._fitted, self._conformed(new_tasks)
        known = fitted.pairs.tasks()
        of_targets = known.drop(columns=self.table.source_attributes)
        wild = wild_notices(known, fitted.pairs.names().assign(benefit=fitted.benefit), self.table.negated)
        return {
            str(name): already_known(task, known)
            + (unlike_measured(task, of_targets) or [REMOTE] * int(remoteness > 1))
            + wild
            for (name, task), remoteness in zip(
                tasks.iterrows(), fitted.errors.remoteness(tasks), strict=True
            )
        }

    def drivers(self, new_task: NewTasks, source: Hashable) -> pd.DataFrame:
        """attribute, effect: how much of the source's lead over the average source each attribute brings."""
        fitted = self._fitted
        pick = numbered(pd.Series([source]), fitted.pairs.sources.index, "source")[0]
        return explanation.drivers(fitted.ranker, fitted.pairs, self._one(new_task), pick, self.seed)

    def importance(self) -> pd.DataFrame:
        """attribute, importance (shares of 1), of_source, of_target (in the benefit's units), members (its names)."""
        return explanation.importance(self._fitted.ranker, self._fitted.pairs, self.seed)

    def _conformed(self, new_tasks: NewTasks) -> pd.DataFrame:
        return conform(new_tasks, self._fitted.pairs.tasks(), self.table.source_attributes)

    def _one(self, new_task: NewTasks) -> pd.DataFrame:
        if len(task := self._conformed(new_task)) != 1:
            raise InputError(f"Give one task at a time, not {len(task)}.")
        return task
