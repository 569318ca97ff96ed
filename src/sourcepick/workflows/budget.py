"""Measuring only some pairs, chosen in rounds."""

from collections.abc import Sequence

import pandas as pd

from sourcepick.selection.pairs import PairPlanner
from sourcepick.study.benefit import parse_benefit
from sourcepick.study.lab import Lab
from sourcepick.study.plan import Pair, planned_pairs
from sourcepick.study.results import read_gains, task_frame
from sourcepick.study.runs import digest


def measure_on_budget(lab: Lab) -> None:
    """A round is noted in the store before it is played, so an interrupted study finishes the same round.

    All stored pairs count towards the budget, however they came to be measured.
    """
    plan, settings = lab.plan, lab.settings
    planner = planner_for(lab)
    note = digest("round", plan.setup.digest, settings.seed, plan.source_schedule, plan.target_schedule)
    noted = [(s, t) for s, t in lab.store.note(note) or () if s in plan.sources and t in plan.tasks]
    pairs = sorted({*noted, *_benefits(lab).index})
    trained: set[str] = set()
    learned: set[str] = set()
    chosen: list[Pair] = []
    while True:
        chosen += pairs
        lab.store.write_notes({note: chosen})
        sources, targets = {s for s, _ in pairs} - trained, {t for _, t in pairs} - learned
        lab.measure(pairs.__iter__, sorted(sources), sorted(targets))
        trained, learned = trained | sources, learned | targets
        if pairs:
            planner.tell(_told(lab, pairs))
        asked = planner.ask()
        if asked.empty:
            return
        pairs = sorted(zip(asked["source"], asked["target"], strict=True))


def planner_for(lab: Lab) -> PairPlanner:
    plan, settings = lab.plan, lab.settings
    return PairPlanner(
        task_frame(plan),
        planned_pairs(settings, len(plan.sources), len(plan.tasks)),
        settings.seed,
        sources=plan.sources,
        self_transfer=settings.measure.self_transfer,
    )


def _benefits(lab: Lab) -> pd.Series:
    measure = parse_benefit(lab.settings.measure.benefit, lab.plan.target_schedule.points)
    return (
        read_gains(lab.plan, lab.store, measure)
        .groupby(["source", "target"], observed=True)["benefit"]
        .mean()
    )


def _told(lab: Lab, pairs: Sequence[Pair]) -> pd.DataFrame:
    """NaN for a pair whose runs all failed."""
    wanted = pd.MultiIndex.from_tuples(pairs, names=["source", "target"])
    return _benefits(lab).reindex(wanted).reset_index()
