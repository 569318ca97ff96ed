"""Task-level cross-validation of models against the baselines."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from joblib import cpu_count

from sourcepick.core.display import Part, Printable
from sourcepick.core.errors import InputError
from sourcepick.core.runtime.threads import one_thread
from sourcepick.core.table import TransferTable
from sourcepick.selection.advice.forecast import LEVEL, TAILS, Forecaster
from sourcepick.selection.advice.notices import wild_notices
from sourcepick.selection.models.ranker import TooLittleDataError, measured_pairs
from sourcepick.selection.models.registry import BASELINES, BUILT_IN, Model, ModelLike, find_model
from sourcepick.selection.validation.folds import Fold, task_folds
from sourcepick.selection.validation.metrics import interval_score
from sourcepick.selection.validation.printing import VERDICTS, figures
from sourcepick.selection.validation.scoring import compare, score_targets, summarise
from sourcepick.selection.validation.unmeasured import simulated_losses

DEFAULT_MODELS = ("auto", "linear", "m5p")
MOST_CELLS = 10_000_000
"""In the kernel matrices of the folds that run side by side, which take about 100 bytes of memory for each."""
EVEN, SIMULATED = ["even_low", "even_high"], ["simulated_loss", "simulated_random_loss"]


@dataclass(frozen=True, repr=False)
class Evaluation(Printable):
    summary: pd.DataFrame
    """One row a model: loss, loss_over_random, ndcg, correlation and within_correlation, each with an interval."""
    comparisons: pd.DataFrame
    """model, baseline (the best one), loss_saved, low, high, verdict (better, worse, equal or unproven)."""
    intervals: dict[str, str | float]
    """For the first model's 80% intervals: model, coverage, score, and the constant_score of even bands."""
    targets: pd.DataFrame
    """One row a model and target: candidates, pick, loss, random_loss, ndcg, correlation."""
    predictions: pd.DataFrame
    """One row a held-out pair: source, target, fold, benefit, a column a model, and the first's low and high."""
    notes: list[str]
    """What limits the figures."""
    all_sources: dict[str, str | float]
    """Where many pairs are unmeasured, a simulation of the choice among all sources: model, loss, loss_over_random."""

    def findings(self) -> list[str]:
        """The comparisons and the intervals in plain words."""
        lines = [
            f"{row.model} {VERDICTS[str(row.verdict)]} the best baseline, {row.baseline}."
            for row in self.comparisons.itertuples()
        ]
        if self.intervals:
            model, coverage = self.intervals["model"], self.intervals["coverage"]
            lines.append(f"The {LEVEL:.0%} intervals of {model} held for {coverage:.0%} of held-out pairs.")
        if self.all_sources:
            model, loss, ratio = (self.all_sources[key] for key in ("model", "loss", "loss_over_random"))
            lines.append(
                f"Choosing among all sources, measured or not, {model} would lose about {loss:.4g}, "
                f"or {ratio:.2f} of a random pick's loss."
            )
        return lines

    def _parts(self) -> list[Part]:
        return [*figures(self.summary, ["model"], self.targets), *self.findings(), *self.notes]


def find_models(models: ModelLike | Sequence[ModelLike], encoding: str | None) -> list[Model]:
    """One model or several, each under a name of its own."""
    found: dict[str, Model] = {}
    for given in models if isinstance(models, Sequence) and not isinstance(models, str) else [models]:
        model = find_model(given, encoding)
        if model.name in found and not isinstance(given, str):
            model = Model(f"{model.name} {len(found) + 1}", model.template)
        found[model.name] = model
    return list(found.values())


def evaluate(
    table: TransferTable,
    models: ModelLike | Sequence[ModelLike] = DEFAULT_MODELS,
    folds: int = 10,
    seed: int = 0,
    *,
    encoding: str | None = None,
) -> Evaluation:
    """The first model's intervals are checked too. All models share the folds, so comparisons are paired."""
    if folds < 2:
        raise InputError(f"Cross-validation needs at least 2 folds, not {folds}.")
    chosen = find_models(models, encoding)
    chosen += [find_model(name) for name in BASELINES if name not in [model.name for model in chosen]]
    pairs, benefit = measured_pairs(table)
    splits = list(task_folds(pairs, folds, np.random.default_rng(seed)))
    if not any(np.bincount(fold.test.target).max() > 1 for fold in splits):
        raise TooLittleDataError(
            f"Too little data to cross-validate: {len(pairs)} pairs on {len(pairs.targets)} targets, and no "
            "held-out target has two sources to choose from. Measure more pairs, or use more folds."
        )
    sparse = table.sparse
    test = partial(_test, benefit=benefit, models=chosen, seed=seed, sparse=sparse)
    # The user's own models may not be safe in threads, and a big table's folds would not fit in memory together.
    if all(model.name in BUILT_IN for model in chosen) and (room := MOST_CELLS // max(pairs.shape) ** 2) > 1:
        with one_thread(), ThreadPoolExecutor(min(cpu_count(), 4, room)) as threads:
            tested = list(threads.map(test, splits))
    else:
        tested = list(map(test, splits))
    parts = [part.assign(fold=number) for number, part in enumerate(tested)]
    predictions = pd.concat(parts, ignore_index=True)
    targets = score_targets(predictions, [model.name for model in chosen])
    if targets.empty:
        raise TooLittleDataError(
            "On every target all sources have the same benefit, so there is nothing to choose."
        )
    return Evaluation(
        summarise(predictions, targets),
        compare(targets, BASELINES),
        _judge_intervals(predictions, chosen[0].name),
        targets,
        predictions.drop(columns=EVEN + SIMULATED, errors="ignore"),
        _notes(targets, pairs.shape, sparse)
        + wild_notices(pairs.tasks(), pairs.names().assign(benefit=benefit), table.negated),
        _among_all_sources(predictions, chosen[0].name),
    )


def _test(fold: Fold, benefit: np.ndarray, models: list[Model], seed: int, sparse: bool) -> pd.DataFrame:
    test = fold.test
    frame = test.names().assign(benefit=benefit[fold.test_rows])
    for model in models:
        fitted = Forecaster(model, fold.train, benefit[fold.train_rows], seed)
        if model is not models[0] or len(fold.train.targets) < 2:
            frame[model.name] = fitted.predict(test)
            continue
        forecast = fitted.forecast(test)
        frame[model.name], frame[["low", "high"]] = forecast.benefit, forecast.interval().T
        frame[EVEN] = forecast.benefit[:, None] + np.quantile(fitted.errors.errors, TAILS)
        if sparse:
            frame[SIMULATED] = simulated_losses(fitted, test, seed)
    return frame


def _among_all_sources(predictions: pd.DataFrame, model: str) -> dict[str, str | float]:
    if SIMULATED[0] not in predictions:
        return {}
    loss, chance = predictions[SIMULATED].mean()
    return {"model": model, "loss": loss, "loss_over_random": loss / chance if chance > 0 else np.nan}


def _judge_intervals(predictions: pd.DataFrame, model: str) -> dict[str, str | float]:
    if "low" not in predictions:
        return {}
    columns = predictions[["benefit", "low", "high", *EVEN]].dropna().to_numpy().T
    benefit, low, high, even_low, even_high = columns
    return {
        "model": model,
        "coverage": float(np.mean((low <= benefit) & (benefit <= high))),
        "score": float(interval_score(benefit, low, high, LEVEL).mean()),
        "constant_score": float(interval_score(benefit, even_low, even_high, LEVEL).mean()),
    }


def _notes(targets: pd.DataFrame, shape: tuple[int, int], sparse: bool) -> list[str]:
    notes = []
    scored, candidates = targets["target"].nunique(), targets["candidates"].mean()
    if scored < shape[1]:
        notes.append(
            f"{shape[1] - scored} of {shape[1]} targets offered no choice of source, and are left out."
        )
    if scored < 20:
        notes.append(f"The figures rest on {scored} targets, so one of them can decide a comparison.")
    if sparse:
        notes.append(
            f"A target had {candidates:.0f} of {shape[0]} sources measured on average. The figures are for the "
            "choice among those, and understate the loss of choosing among all."
        )
    return notes
