"""Advice on what to start from, for tasks known only by their attributes or parameters."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from sourcepick.core.errors import InputError, unknown
from sourcepick.core.table import TransferTable
from sourcepick.files.outputs import check_output
from sourcepick.files.sheets.sheet import read_sheet
from sourcepick.selection.advice.new_pairs import Tried
from sourcepick.selection.advice.new_tasks import NewTasks, conform
from sourcepick.selection.advice.notices import ranking_notices
from sourcepick.selection.advice.recommendation import Recommendation, advise
from sourcepick.selection.models.registry import ModelLike
from sourcepick.selection.selector import Selector
from sourcepick.workflows.selecting import described, takes_parameters, with_given_names
from sourcepick.workflows.tables import TableLike, inputs_of, is_study, read_table

log = logging.getLogger(__name__)


def recommend(
    folder: TableLike,
    targets: NewTasks | str | Path,
    *,
    model: ModelLike = "auto",
    encoding: str | None = None,
    benefit: str | None = None,
    descriptors: Sequence[str] | None = None,
    tried: Tried | None = None,
    pairs: pd.DataFrame | str | Path | None = None,
    save_policy: str | Path | None = None,
    seed: int = 0,
) -> list[Recommendation]:
    """One recommendation for each of ``targets``: a dictionary for one task, or a frame or a file of many.

    For a study they hold the family's parameters, and for a table its attributes. ``tried`` is as for
    ``Selector.rank``. ``pairs`` is what is known of the new tasks' own pairs, shaped like transfers.csv: what was
    tried, and the columns named in ``descriptors``. ``save_policy`` names a file for the source ranked first.
    """
    selector = Selector(model, seed, encoding=encoding)
    table = read_table(folder, benefit=benefit, descriptors=descriptors)
    tasks = _new_tasks(folder, table, targets)
    if save_policy is not None:
        if not is_study(folder):
            raise InputError(f"{folder} holds tables but no policies. Only a study's policies can be saved.")
        if len(tasks) > 1:
            raise InputError(
                f"One file holds one policy, but there are {len(tasks)} new tasks. Give only one."
            )
        files = [given for given in (targets, pairs) if isinstance(given, str | Path)]
        check_output(save_policy, "policy", [*inputs_of(folder), *files])
    tried, pairs = _own_pairs(table, tried, pairs)

    ranking = selector.fit(table).rank(tasks, tried, pairs)
    moved = None if tried is None and pairs is None else _leads(ranking) - _leads(selector.rank(tasks))
    named = with_given_names(ranking, table, targets)
    evidence, notices, found = selector.evidence(), selector.notices(tasks), []
    for row, (target, own) in enumerate(ranking.groupby("target", sort=False)):
        first = own["source"].iloc[0]
        drivers = selector.drivers(tasks.iloc[[row]], first)
        if moved is not None:
            drivers.loc[len(drivers)] = ["(this task's own pairs)", moved[target, first]]
            drivers = drivers.sort_values("effect", key=abs, ascending=False, ignore_index=True)
        remarks = notices[str(target)] + ranking_notices(own, table)
        own = named.loc[own.index].reset_index(drop=True)
        found.append(
            Recommendation(
                own["target"].tolist()[0], *advise(own, evidence), own, drivers, remarks, table.negated
            )
        )
    if save_policy is not None:
        if isinstance(targets, str | Path):
            targets = _read_targets(Path(targets), table.tasks.set_index("task"), parameters=True)
        _save(folder, found[0], Path(save_policy), targets)
    return found


def _own_pairs(
    table: TransferTable, tried: Tried | None, pairs: pd.DataFrame | str | Path | None
) -> tuple[Tried | None, pd.DataFrame | None]:
    """What was tried on the new tasks, and the rows that hold their descriptors."""
    if isinstance(pairs, str | Path):
        pairs = read_sheet(pairs, expect=("source",)).without_summaries().frame()
    if isinstance(pairs, pd.DataFrame) and ({"benefit", "return"} & set(pairs) or not table.descriptors):
        if tried is not None:
            raise InputError(
                "Benefits are given both as tried sources and in the pairs. Give them in one place."
            )
        tried = pairs
    if table.descriptors and pairs is None:
        log.warning(
            "The new pairs' %s is not given, so the ranking does without it.", ", ".join(table.descriptors)
        )
    return tried, pairs if table.descriptors else None


def _leads(ranking: pd.DataFrame) -> pd.Series:
    """By target and source, the benefit over that of the target's average source."""
    benefit = ranking.set_index(["target", "source"])["benefit"]
    return benefit - benefit.groupby("target").transform("mean")


def _new_tasks(holder: TableLike, table: TransferTable, targets: NewTasks | str | Path) -> pd.DataFrame:
    """A checked frame shaped like the table's tasks."""
    known = table.tasks.set_index("task")
    if isinstance(targets, str | Path):
        targets = _read_targets(Path(targets), known, takes_parameters(holder))
    if takes_parameters(holder):
        targets = described(holder, table, targets)
    elif isinstance(targets, Mapping) and (extra := [key for key in targets if key not in table.tasks]):
        raise unknown("attribute", extra[0], known.columns.drop(table.source_attributes))
    return conform(targets, known, table.source_attributes).reset_index()


def _read_targets(path: Path, known: pd.DataFrame, parameters: bool) -> pd.DataFrame:
    categories = [] if parameters else list(known.select_dtypes(exclude=["number", "bool"]).columns)
    sheet = read_sheet(path, expect=known.columns[:1].tolist(), text=["task", *categories])
    frame = sheet.without_summaries().frame(mixed=True)
    spellings = {name.casefold(): name for name in ["task", *known.columns]}
    return frame.rename(columns=lambda name: name if name in known else spellings.get(name.casefold(), name))


def _save(study: TableLike, found: Recommendation, path: Path, task: NewTasks) -> None:
    from sourcepick.workflows.policies import save_policy  # loads Gymnasium

    source = found.ranking["source"].iloc[0]
    save_policy(study, source, path, task)  # type: ignore[arg-type]
    log.info("Saved the policy of %s to %s.", source, path)
    if found.source is None:
        log.warning(
            "That source is ranked first, but the advice is: %s, since %s.", found.advice, found.reason
        )
