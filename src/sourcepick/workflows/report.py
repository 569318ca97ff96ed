"""Gathering what a report says, from a study, a table or a folder."""

from __future__ import annotations

import platform
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING

import pandas as pd

from sourcepick.core.errors import InputError, unknown
from sourcepick.core.table import TransferTable
from sourcepick.files.outputs import check_output, replacing
from sourcepick.report.contents import Contents, ShownCurve
from sourcepick.report.facets import find_facets
from sourcepick.report.page import render
from sourcepick.report.statistics import between_tasks
from sourcepick.selection.advice.notices import wild_notices
from sourcepick.selection.attributes import plain_attributes
from sourcepick.selection.evidence import weigh_evidence
from sourcepick.selection.models.registry import ModelLike
from sourcepick.study.results.notes import stored_comparison
from sourcepick.workflows.predictability import predictability
from sourcepick.workflows.tables import TableLike, curves_of, inputs_of, read_table, study_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from sourcepick.study.results.imported import Curves
    from sourcepick.study.study import Study

LIBRARIES = ("sourcepick", "numpy", "pandas", "scipy", "scikit-learn")


def write_report(
    folder: TableLike,
    out: str | PathLike[str] | None = None,
    *,
    benefit: str | None = None,
    target: str | None = None,
    models: Sequence[ModelLike] = (),
) -> Path:
    """Write the page of a study, a table or a folder: to ``out``, or else to report.html in its folder.

    ``benefit`` picks the measure of a learning curve, and ``models`` are compared beside the usual ones.
    ``target`` is shown first. By default it is the one where the choice of source matters most.
    """
    given = study_of(folder) or folder
    path = page_path(given, out)
    return write_page(gather(given, benefit=benefit, target=target, models=models), path)


def report_figures(
    folder: TableLike,
    *,
    benefit: str | None = None,
    target: str | None = None,
    models: Sequence[ModelLike] = (),
) -> dict[str, Figure]:
    """The page's figures by name: matrix, histogram and, where there are any, curves, models and attributes."""
    from sourcepick.report.figures import page_figures

    return page_figures(gather(folder, benefit=benefit, target=target, models=models))


def page_path(given: TableLike, out: str | PathLike[str] | None) -> Path:
    """Where the page goes. Raises InputError if it cannot."""
    if out is None:
        if (folder := _folder(given)) is None:
            raise InputError('This has no folder to put its report in. Give a file, as in out="report.html".')
        out = folder / "report.html"
    if Path(out).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report is a web page, so give it a name that ends in .html, not {out}.")
    check_output(out, "report", inputs_of(given))
    return Path(out)


def write_page(contents: Contents, path: Path) -> Path:
    with replacing(path, "report") as scratch:
        scratch.write_text(render(contents), encoding="utf-8")
    return path


def gather(
    given: TableLike,
    *,
    benefit: str | None = None,
    target: str | None = None,
    models: Sequence[ModelLike] = (),
) -> Contents:
    study, curves = study_of(given), curves_of(given)
    table = read_table(study or curves or given, benefit=benefit)
    pairs = between_tasks(table)
    if pairs.empty:
        raise InputError("There is no pair of two different tasks to report on. Measure some.")
    stakes = pairs.groupby("target", sort=False)["edge"].max()
    if target is not None and str(target) not in stakes:
        raise unknown("target", target, stakes.index)
    validation, importance = predictability(table, pairs, models)
    folder = _folder(given)
    contents = Contents(
        title=study.name if study else folder.resolve().name if folder else "Transfer between tasks",
        table=table,
        target=str(stakes.idxmax() if target is None else target),
        evidence=weigh_evidence(table),
        validation=validation,
        facets=find_facets(table, importance, study.parameters() if study else None),
        facts={"Table": _table_facts(table)},
        caveats=[
            *_failures(pairs),
            *wild_notices(plain_attributes(table.tasks.set_index("task")), pairs, table.negated),
        ],
    )
    if study:
        contents = _with_study(contents, study, benefit)
    elif curves:
        contents = _with_curves(contents, curves, benefit)
    versions = {"python": platform.python_version(), **{name: version(name) for name in LIBRARIES}}
    return replace(contents, facts={**contents.facts, "Reported with": versions})


def _folder(given: TableLike) -> Path | None:
    return Path(given) if isinstance(given, str | PathLike) else getattr(given, "folder", None)


def _table_facts(table: TransferTable) -> dict[str, object]:
    return {
        "rows": f"{len(table.transfers):,}",
        "attributes": shorten(", ".join(table.attributes), 500, placeholder=" …") or "none",
        "pair descriptors": ", ".join(table.descriptors) or "none",
    }


def _failures(pairs: pd.DataFrame) -> list[str]:
    by_source = pairs.groupby("source")["failures"].sum()
    if not by_source.any():
        return []
    return [
        f"Failed runs: {by_source.sum():,.0f}, of which {by_source.max():,.0f} started from “{by_source.idxmax()}”. "
        "They count against their source."
    ]


def _with_study(contents: Contents, study: Study, benefit: str | None) -> Contents:
    facts, own_measure = study.facts(benefit), benefit in (None, study.settings.measure.benefit)
    return replace(
        contents,
        measure=str(facts["Measure"]["benefit"]),
        facts={**facts, "Measured with": study.versions()},
        caveats=[*contents.caveats, *_unplayed(contents, study)],
        cost=study.cost(),
        comparison=stored_comparison(study.plan, study.store) if own_measure else None,
        curves=_shown_curves(contents.pairs, study),
    )


def _unplayed(contents: Contents, study: Study) -> list[str]:
    """Nothing is lacking if each source on the page was tried on all the other tasks, as `cover` leaves them."""
    status, runs = study.status(), contents.table.transfers.groupby("source")["repeats"].sum()
    missing = status.transfers.planned - status.transfers.done - contents.pairs["failures"].sum()
    if missing <= 0 or runs.min() >= (status.tasks - 1) * study.settings.measure.repeats:
        return []
    return [f"{missing:,} of the study's {status.transfers.planned:,} transfer runs have not been played."]


def _with_curves(contents: Contents, curves: Curves, benefit: str | None) -> Contents:
    facts = {
        "runs": f"{len(curves.runs):,}",
        "points": f"{len(curves.points):,}",
        "compared over": curves.span,
    }
    return replace(
        contents,
        measure=benefit or curves.benefit,
        facts={"Curves": facts, **contents.facts},
        curves=_shown_curves(contents.pairs, curves),
    )


def _shown_curves(pairs: pd.DataFrame, runs: Study | Curves) -> dict[str, list[ShownCurve]]:
    """On each target: from scratch, and from its best, worst and median source."""
    shown: dict[str, list[ShownCurve]] = {}
    for target, rows in pairs.sort_values("benefit", ascending=False, kind="stable").groupby("target"):
        ranked = list(rows["source"])
        starts = {"scratch": None, "best": ranked[0], "worst": ranked[-1], "median": ranked[len(ranked) // 2]}
        for kind, source in starts.items():
            if source not in [one.source for one in shown.get(str(target), ())]:
                with suppress(InputError):  # no such run was played, or all of them failed
                    curve = runs.curve(str(target), source)
                    shown.setdefault(str(target), []).append(ShownCurve(kind, source, curve))
    return shown
