"""Finding the best of some policies for an environment, by playing a few episodes."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from sourcepick.core.episodes import steps
from sourcepick.core.errors import InputError
from sourcepick.core.learner import MakeEnv
from sourcepick.core.policy import Observation, PolicyError
from sourcepick.core.runtime.streams import GlobalStreams
from sourcepick.core.runtime.threads import one_thread
from sourcepick.core.task import Attributes
from sourcepick.families.gym.limits import bounded, environment
from sourcepick.policies.formats.custom import Loader
from sourcepick.policies.save import check_saving, save_source
from sourcepick.workflows.racing.choice import Choice
from sourcepick.workflows.racing.entrants import Policies
from sourcepick.workflows.racing.inputs import set_to_task
from sourcepick.workflows.racing.race import Race, Trial
from sourcepick.workflows.tables import TableLike, inputs_of, study_of

log = logging.getLogger(__name__)

WATCHED_AFTER = (1, 3, 6)
"""After these episodes, all policies act on a sample of what was seen since the last time."""
FURTHER = 2
"""They also do after an episode this many times as long as any watched, which reached states that those did not."""
WATCHED = 48
STORE_SECONDS = 1.0


def pick(
    policies: Policies,
    env: gymnasium.Env | MakeEnv | str | None = None,
    episodes: int = 30,
    *,
    seed: int = 0,
    attributes: Attributes | None = None,
    history: str | Path | None = None,
    table: TableLike | None = None,
    estimates: Mapping[str, float] | str | Path | None = None,
    loader: Loader | str | None = None,
    save_policy: str | Path | None = None,
    progress: Callable[[str, float, float], None] | None = None,
) -> Choice:
    """The best of ``policies`` for ``env``, in at most ``episodes`` episodes. Most keywords are those of ``Race``.

    ``attributes`` are also the parameters of an ``env`` that is an id or a function that takes them, and of a
    study's family if there is no ``env``. ``loader`` reads a folder's files of unknown formats. ``save_policy``
    names a file for the pick.
    """
    if study := study_of(policies):
        policies, env = study, study.environment(attributes or {}) if env is None else env
    if env is None:
        raise InputError("Name the environment to play in: --env NAME, or env= in Python.")
    env, attributes = set_to_task(env, attributes)
    read = [estimates if isinstance(estimates, str | Path) else None]
    read += [file for given in (study, table) if given is not None for file in inputs_of(given)]
    with environment(env) as made:
        race = _PlayedRace(
            bounded(made),
            policies,
            episodes,
            seed=seed,
            attributes=attributes,
            history=history,
            table=table,
            estimates=estimates,
            loader=loader,
        )
        if save_policy is not None:
            check_saving(race.sources.values(), save_policy, read)
        race.play(progress)
    choice = race.choice()
    if save_policy is not None:
        written = save_source(race.sources[str(choice.source)], save_policy, read)
        log.info("Saved %s to %s.", choice.source, " and ".join(map(str, written)))
    return choice


class _PlayedRace(Race):
    """A race that plays its own trials, and so sees observations."""

    _env: gymnasium.Env

    def __init__(self, env: gymnasium.Env, *arguments: Any, **options: Any) -> None:
        self._env = env
        super().__init__(*arguments, **options)
        self.sources, self._seen = self._entrants.sources, _Sample()
        self._longest_watched = 0

    def play(self, progress: Callable[[str, float, float], None] | None) -> None:
        stored = -np.inf
        with GlobalStreams(0) as streams:
            try:
                while trial := self.ask():
                    streams.restart(trial.seed)  # an environment that draws from np.random shares seeds too
                    self._record(trial, *self._episode(trial))
                    further = self._seen.longest >= FURTHER * self._longest_watched
                    if (trial.number in WATCHED_AFTER or further) and self._seen.observations:
                        self._watch()
                    if time.monotonic() - stored > STORE_SECONDS:
                        self._store()
                        stored = time.monotonic()
                    if progress:
                        progress("Racing", trial.number, self.episodes)
            finally:
                self._store()

    def _episode(self, trial: Trial) -> tuple[float, str | None]:
        """The return, or NaN and the policy's fault."""
        total, fault, length = 0.0, None, 0
        if trial.number > WATCHED_AFTER[-1]:
            self._seen = _Sample()
        try:
            for step in steps(self._entrants.policies[str(trial.source)], [self._env], [trial.seed]):
                total, length = total + step.reward, length + 1
                self._seen.add(step.observation)
        except PolicyError as error:
            total, fault = np.nan, str(error)
        self._seen.longest = max(self._seen.longest, length)
        if not np.isfinite(total):  # states that blew up are no test of other policies
            self._seen = _Sample()
        return total, fault

    @one_thread()
    def _watch(self) -> None:
        self._longest_watched = max(self._longest_watched, self._seen.longest)
        faults, self._seen = self._entrants.watch(self._seen.spread(), self._history), _Sample()
        for source in [it for it in faults if it not in self._state.set_aside]:
            self.set_aside(source, faults[source])
        self._planner.set_likeness(self._entrants.distances())
        self._state.fingerprints, self._entered = self._entrants.fingerprints(), False


class _Sample:
    """Evenly spaced observations of a stream of any length, in little memory."""

    def __init__(self) -> None:
        self.observations: list[Observation] = []
        self.longest = 0
        """The steps of the longest episode in it."""
        self._count, self._stride = 0, 1

    def add(self, observation: Observation) -> None:
        if self._count % self._stride == 0:
            self.observations.append(observation)
            if len(self.observations) == 4 * WATCHED:
                self.observations, self._stride = self.observations[::2], 2 * self._stride
        self._count += 1

    def spread(self) -> list[Observation]:
        places = np.unique(np.linspace(0, len(self.observations) - 1, WATCHED).astype(int))
        return [self.observations[place] for place in places]
