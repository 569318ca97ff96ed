"""What a history and a table say of a race's policies, before it starts."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from sourcepick.core.display import listed
from sourcepick.core.errors import InputError, unknown
from sourcepick.core.task import Attributes
from sourcepick.files.history import RaceRecord
from sourcepick.selection.attributes import Coder, plain_attributes
from sourcepick.selection.racing.hypotheses import Prior, prior_from_belief
from sourcepick.selection.racing.settings import SETTINGS
from sourcepick.workflows.tables import TableLike, read_table, study_of

log = logging.getLogger(__name__)


def history_prior(
    races: Sequence[RaceRecord],
    fingerprints: Mapping[str, str],
    attributes: Attributes,
    apart: np.ndarray | None,
) -> Prior | None:
    """``fingerprints`` are those of the race's policies, in their order."""
    from sourcepick.selection.racing.earlier import prior_from_races

    numbers = {name: number for number, name in enumerate(fingerprints)}
    kept = [race.unchanged(fingerprints) for race in races]
    played = {name for race in races for name in race.fingerprints if name in numbers}
    if changed := sorted(played - {episode.source for episodes in kept for episode in episodes}):
        log.info("Changed since the history's races, so starting afresh: %s.", listed(changed))
    tasks = pd.DataFrame([race.attributes for race in races])
    for name in attributes.keys() - set(tasks) if len(tasks.columns) else ():
        log.warning("No earlier race has the attribute %s. They have: %s.", name, listed(list(tasks)))
    tasks = plain_attributes(pd.DataFrame([*(race.attributes for race in races), dict(attributes)]))
    tasks = tasks.loc[:, tasks.iloc[-1].notna()]
    results = [
        (
            np.array([numbers[it.source] for it in episodes], int),
            np.array([it.episode_return for it in episodes]),
        )
        for episodes in kept
    ]
    return prior_from_races(results, Coder(tasks).code(tasks).scaled, apart, len(numbers), SETTINGS)


def table_prior(given: TableLike, names: Sequence[str], attributes: Attributes, seed: int) -> Prior | None:
    """The table's sources are matched to the policies by name. Attributes that are left out are unknown."""
    from sourcepick.selection.models.ranker import TooLittleDataError
    from sourcepick.selection.selector import Selector

    table = read_table(given)
    if attributes and (study := study_of(given)):
        with suppress(InputError):  # they may be its attributes already, or only some of its parameters
            attributes = study.describe(attributes).iloc[0].to_dict()
    if not set(known := list(table.transfers["source"].unique())) & set(names):
        raise InputError(
            f"None of the policies is a source in the table, which has {listed(known)}. "
            "Name the policies as the table does."
        )
    if table.attributes and attributes and not attributes.keys() & set(table.attributes):
        raise unknown("attribute", next(iter(attributes)), table.attributes)
    try:
        selector = Selector(seed=seed).fit(table)
    except TooLittleDataError as error:
        log.warning("The race does without the table. %s", error)
        return None
    sources, mean, covariance = selector.belief({name: attributes.get(name) for name in table.attributes})
    return prior_from_belief(mean, covariance, sources.get_indexer(pd.Index(names)))
