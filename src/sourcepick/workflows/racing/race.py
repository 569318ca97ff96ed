"""A race whose episodes the caller plays: it asks for one trial at a time, and is told its return."""

from __future__ import annotations

import logging
import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sourcepick.core.display import listed
from sourcepick.core.errors import InputError, unknown
from sourcepick.core.policy import Observation
from sourcepick.core.runtime.threads import one_thread
from sourcepick.core.task import Attributes, as_attributes, parse_task
from sourcepick.files.history import BEHAVIOUR, Episode, History, RaceRecord, new_race_name
from sourcepick.files.races import RaceState, read_race, write_race
from sourcepick.selection.racing.hypotheses import Prior
from sourcepick.selection.racing.likeness import places
from sourcepick.selection.racing.planner import Planner
from sourcepick.selection.racing.standings import standings
from sourcepick.workflows.racing.choice import Choice
from sourcepick.workflows.racing.entrants import Entrants, Policies
from sourcepick.workflows.racing.inputs import read_estimates, read_policies
from sourcepick.workflows.racing.priors import history_prior, table_prior
from sourcepick.workflows.tables import TableLike, study_of

if TYPE_CHECKING:
    import gymnasium

    from sourcepick.policies.formats.custom import Loader

log = logging.getLogger(__name__)


class Trial(NamedTuple):
    """Play one episode of ``source``, from ``env.reset(seed=seed)`` or the like."""

    number: int
    source: str
    seed: int


class Race:
    """Finds the best of ``policies`` in at most ``episodes`` episodes. They may be just names.

    ``attributes`` describe the task. ``history`` is a folder of earlier races, to which this one is added, and
    ``table`` a study or table whose sources have the policies' names; a study that gives the policies is one.
    ``estimates`` are offline guesses at the returns, by name, in any unit. To tell how alike
    the policies are, give ``observations`` for them to act on, or by name their ``actions`` on the same ones.
    """

    _env: gymnasium.Env | None = None
    """Known only to a race that plays its own trials."""

    @one_thread()
    def __init__(
        self,
        policies: Policies | Iterable[str],
        episodes: int = 30,
        *,
        seed: int = 0,
        attributes: Attributes | None = None,
        history: str | Path | None = None,
        table: TableLike | None = None,
        estimates: Mapping[str, float] | str | Path | None = None,
        observations: Sequence[Observation] | None = None,
        actions: Mapping[str, ArrayLike] | None = None,
        loader: Loader | str | None = None,
    ) -> None:
        for name, value in (("episodes", episodes), ("seed", seed)):
            if not isinstance(value, Integral) or value < 0:
                raise InputError(f"{name} must be a whole number from 0 up, not {value!r}.")
        policies = study_of(policies) or policies
        table = study_of(policies) if table is None else table
        self._history = None if history is None else History(history)
        earlier = list(self._history.races().values()) if self._history else []
        if episodes == 0 and not earlier and table is None and estimates is None:
            raise InputError(
                "With no episodes there is nothing to go on. Give some, or a table, or a history that holds races."
            )
        self._entrants = entrants = Entrants(*read_policies(policies, attributes, loader), self._env)
        if isinstance(estimates, str | Path):
            estimates = read_estimates(estimates)
        guesses = None if estimates is None else entrants.estimates(estimates)
        task, described = _task(attributes or {})
        if self._history:
            entrants.recall(self._history)
        if observations is not None:
            entrants.watch(observations, self._history)
        if self._history and self._env is None and (unseen := entrants.unseen()):
            log.warning(
                "A history knows a policy without a file by its actions, so it cannot use those of %s. "
                "Give observations=, or only the policies' names.",
                listed(unseen),
            )
        apart = entrants.distances(actions)
        priors = [
            history_prior(earlier, entrants.fingerprints(), described, apart) if earlier else None,
            None if table is None else table_prior(table, entrants.names, described, seed),
        ]
        self._state = RaceState(
            name=new_race_name(),
            task=task,
            attributes=described,
            history=self._history.folder.resolve() if self._history else None,
            fingerprints=entrants.fingerprints(),
            episodes=int(episodes),
            seed=[int(seed), len(earlier)],  # a task that is raced again gets new episodes
            set_aside=entrants.set_aside,
        )
        self._planner = Planner(
            len(entrants.names), self._state.seed, apart, list(filter(None, priors)), guesses
        )
        self._entered = False

    @property
    def episodes(self) -> int:
        """The budget. Raise it to go on."""
        return self._state.episodes

    @episodes.setter
    def episodes(self, episodes: int) -> None:
        self._state.episodes = episodes

    @one_thread()
    def ask(self) -> Trial | None:
        """The same trial until it is told. None once the budget is spent, or the race is sure of its pick."""
        if len(self._state.trials) >= self.episodes or (policy := self._planner.ask()) is None:
            return None
        seeds = np.random.SeedSequence([*self._state.seed, self._planner.counts[policy]])
        seed = int(seeds.generate_state(1)[0]) % 10**9
        return Trial(len(self._state.trials) + 1, self._entrants.keys[self._entrants.names[policy]], seed)

    def tell(self, trial: Trial, episode_return: float) -> None:
        """Give the return of the trial that was asked for. NaN sets its policy aside."""
        asked = self.ask()  # a loaded race knows its policies' names as text
        if not (isinstance(trial, Trial) and asked) or list(map(str, trial)) != list(map(str, asked)):
            raise InputError(
                f"{trial} is not waiting for its return. Tell each trial once, after asking for it."
            )
        self._record(trial, episode_return)
        self._store()

    def _record(self, trial: Trial, episode_return: float, fault: str | None = None) -> None:
        """``tell``, but the history is not written yet. ``fault`` says why a return is NaN."""
        try:
            value = float(np.asarray(episode_return).item())
        except (TypeError, ValueError):
            raise InputError(f"A return must be one number, not {episode_return!r}.") from None
        name = str(trial.source)
        self._state.trials.append((name, trial.seed, value if math.isfinite(value) else None))
        if math.isfinite(value):
            self._planner.tell(self._entrants.numbers[name], value)
        else:
            self.set_aside(name, fault or f"An episode returned {value}.")

    def set_aside(self, source: str, reason: str) -> None:
        """Take a policy out of the race, such as one that is unsafe."""
        if (source := str(source)) not in self._entrants.numbers:
            raise unknown("policy", source, self._entrants.names)
        log.warning("Set aside %s: %s", source, reason)
        self._state.set_aside[source] = reason
        self._planner.set_aside(self._entrants.numbers[source])

    def _store(self) -> None:
        """Write the race so far to its history."""
        state = self._state
        episodes = [
            Episode(name, seed, value)
            for name, seed, value in state.trials
            if value is not None and name not in state.set_aside
        ]
        if self._history and state.trials:
            if not self._entered:
                apart = self._planner.apart
                self._history.enter(
                    state.fingerprints, None if apart is None else places(apart, len(BEHAVIOUR))
                )
                self._entered = True
            played = {episode.source: state.fingerprints[episode.source] for episode in episodes}
            record = RaceRecord(
                task=state.task, attributes=state.attributes, fingerprints=played, episodes=episodes
            )
            self._history.store(state.name, record)

    @one_thread()
    def choice(self) -> Choice:
        """The pick and the ranking as they stand now."""
        state, planner = self._state, self._planner
        if not planner.running.any():
            raise self._entrants.none_left(state.set_aside)
        found = standings(planner)
        trials = pd.DataFrame(state.trials, columns=["source", "seed", "return"]).astype({"return": float})
        order, keys = found.order, self._entrants.keys
        names = pd.Series(self._entrants.names)[order]
        ranking = pd.DataFrame(
            {
                "source": [keys[name] for name in names],
                "episodes": planner.counts[order],
                "mean_return": found.estimate[order],
                "low": found.low[order],
                "high": found.high[order],
                "chance_best": found.chance_best[order],
                "observed": trials.groupby("source")["return"].mean().reindex(names).to_numpy(),
            }
        )
        source, policy = keys[names.iloc[0]], self._entrants.given[names.iloc[0]]
        trials["source"] = trials["source"].map(keys)
        return Choice(source, policy, ranking, trials, dict(state.set_aside), found.regret, found.worth_more)

    def save(self, path: str | Path) -> None:
        """Write the race to a file of arrays and JSON, from which ``Race.load`` takes it up."""
        planner = self._planner
        self._state.queue = planner.queue
        arrays = {"apart": planner.apart, "estimates": planner.estimates}
        for number, prior in enumerate(planner.priors):
            arrays |= {f"{field}{number}": array for field, array in vars(prior).items()}
        write_race(Path(path), self._state, {name: it for name, it in arrays.items() if it is not None})

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """A saved race, with its prior as it was. It knows its policies by name."""
        race, (state, arrays) = cls.__new__(cls), read_race(Path(path))
        race._state, race._entrants = state, Entrants(list(state.fingerprints))
        race._history, race._entered = History(state.history) if state.history else None, bool(state.trials)
        priors = [
            Prior(arrays[f"mean{it}"], arrays[f"covariance{it}"], arrays.get(f"noise{it}"))
            for it in range(sum(name.startswith("mean") for name in arrays))
        ]
        numbers = race._entrants.numbers
        race._planner = planner = Planner(
            len(numbers), state.seed, arrays.get("apart"), priors, arrays.get("estimates")
        )
        for source, _, value in state.trials:
            if value is not None:
                planner.tell(numbers[source], value)
        for source in state.set_aside.keys() & numbers.keys():
            planner.set_aside(numbers[source])
        planner.queue = state.queue
        return race

    def __repr__(self) -> str:
        return f"<Race of {len(self._entrants.names)} policies: {len(self._state.trials)} of {self.episodes} episodes>"


def _task(attributes: Attributes) -> tuple[str | None, dict[str, object]]:
    """The task's name, if it has one, and its attributes as plain numbers and text."""
    if not isinstance(attributes, Mapping):
        raise InputError(f"attributes must be a dictionary, such as {{'g': 3.7}}, not {attributes!r}.")
    values = parse_task({str(key): value for key, value in attributes.items()})
    name = values.pop("task", None)
    plain: dict[str, object] = {}
    for key, value in as_attributes({key: it for key, it in values.items() if it is not None}).items():
        finite = isinstance(value, int | float) and math.isfinite(value)
        plain[key] = value if finite else str(value)
    return None if name is None else str(name), plain
