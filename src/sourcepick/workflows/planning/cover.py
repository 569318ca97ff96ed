"""Training a few specialists that serve the whole family, and setting them beside one generalist."""

import logging
from collections.abc import Sequence
from typing import Literal

import pandas as pd

from sourcepick.core.effects import average_benefits
from sourcepick.core.errors import InputError, unknown
from sourcepick.core.table import TransferTable
from sourcepick.selection.planning.cover import Cover
from sourcepick.selection.planning.routing import ROUTED, SINGLE, compare, route
from sourcepick.study.execution.coordinator import Coordinator, Progress
from sourcepick.study.execution.trials import Trials
from sourcepick.study.results.notes import note_comparison
from sourcepick.study.study import StudyLike
from sourcepick.workflows.planning.coverage import Comparison, Coverage

log = logging.getLogger(__name__)

GENERALISTS = ("auto", "blind", "informed", "none")


def cover_study(
    folder: StudyLike,
    sources: int,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    *,
    generalist: Literal["auto", "blind", "informed", "none"] = "auto",
    unseen: int = 30,
) -> Coverage:
    """Train ``sources`` tasks one after another, try each policy on every task, and compare them with a generalist.

    A score is the study's benefit measure with nothing subtracted: by default, the mean return. The generalist trains
    as long as all the specialists together; "auto" informs it of the task's parameters if its learner can take them.
    Both are judged on ``unseen`` tasks.
    """
    if generalist not in GENERALISTS:
        raise unknown("generalist", generalist, GENERALISTS)
    if not 3 <= unseen <= 10_000:
        raise InputError(f"The number of unseen tasks is 3 to 10,000, not {unseen}.")
    with Coordinator(folder, workers, scheduler, progress) as coordinator:
        trials, seed = Trials(coordinator), coordinator.settings.seed
        if not trials.trainable:
            raise InputError(
                "cover chooses among tasks, and none of the study's policies belongs to one. Name each after the task "
                "it was trained on, or give trained_on. Or use measure and then recommend, which need neither."
            )
        if not 1 <= sources <= len(trials.trainable):
            raise InputError(
                f"The study has {len(trials.trainable)} tasks to train, so --sources is 1 to that, not {sources}."
            )
        rival = None if generalist == "none" else trials.prepare_generalist(generalist, sources, unseen)
        seen, specialists = trials.tasks[trials.tasks["task"].isin(trials.seen)], list[str]()
        for number in range(1, sources + 1):
            cover = Cover(seen, seed, sources=trials.trainable, count=sources)
            specialists.append(str(_told(cover, trials, specialists, trials.seen).ask()))
            trials.play(f"source {number}", specialists[-1])
        comparison = _comparison(trials, specialists, rival, seed) if rival else None
        if comparison:  # for the report
            found = {
                "specialists": specialists,
                "unseen": len(comparison.routes),
                "options": comparison.options.to_dict("records"),
                "summary": comparison.summary(),
            }
            note_comparison(coordinator.plan, found, coordinator.store)

        served = [
            _told(Cover(trials.tasks), trials, specialists[:count], trials.tasks["task"]).assignment()
            for count in range(1, sources + 1)
        ]
        means = [each["score"].astype(float).mean() for each in served]
        rounds = pd.DataFrame({"sources": range(1, sources + 1), "source": specialists, "mean_return": means})
        return Coverage(rounds, served[-1], coordinator.tally, comparison)


def _told(cover: Cover, trials: Trials, sources: Sequence[str], targets: Sequence[str]) -> Cover:
    for source, scores in trials.mean_scores(sources, targets).iterrows():
        cover.tell(source, scores)
    return cover


def _comparison(trials: Trials, specialists: list[str], generalist: str, seed: int) -> Comparison | None:
    """Routes are chosen from the tasks that were seen, before any policy's score on an unseen one is read."""
    trials.play("the generalist", generalist)
    known = trials.mean_scores(specialists, trials.seen).stack().rename("benefit").reset_index()
    if known["benefit"].isna().all() or trials.mean_scores([generalist], trials.seen).isna().all(axis=None):
        log.warning("All runs of one side failed, so specialists and generalist are not compared.")
        return None
    table = TransferTable(trials.tasks[trials.tasks["task"].isin(trials.seen)], known)
    routes, single = route(table, trials.unseen, seed), average_benefits(table.pairs()).index[0]
    options = {
        ROUTED: routes,
        SINGLE: pd.Series(single, routes.index),
        generalist: pd.Series(generalist, routes.index),
    }
    return Comparison(
        generalist,
        routes.rename_axis("task").rename("source").reset_index(),
        compare(trials.judge(options)),
        trials.repeats,
    )
