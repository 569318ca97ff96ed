"""The default method from end to end: try each source, learn the model, plan, and judge the plans."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
from joblib import cpu_count

from sourcepick.core.statistics import mean_interval
from sourcepick.core.transitions import Transitions
from sourcepick.pooling.account import CLONE, LEVEL, RANDOM_CLONE, Contribution, Forecast
from sourcepick.pooling.columns import Columns
from sourcepick.pooling.model_based import evidence
from sourcepick.pooling.model_based.actor import Actor
from sourcepick.pooling.model_based.episodes import Course, course_of
from sourcepick.pooling.model_based.model import Lessons
from sourcepick.pooling.model_based.planning import Plan, improve
from sourcepick.pooling.model_based.rows import Rows
from sourcepick.pooling.model_based.settings import TUNING
from sourcepick.pooling.model_based.sources import Trial, adapted, described, try_source
from sourcepick.pooling.model_based.world import World, imagine

MOST_ROWS = 200_000
"""The networks could learn from no more in the batches that they get, so longer logs are sampled."""
FEWEST_EPISODES = 5
"""Whole ones in the target's log, for the logger's return to be measured and not modelled."""

T = TypeVar("T")


class ModelBased:
    """Making one does the whole fit. The logs are lined up."""

    def __init__(
        self,
        target: Transitions,
        sources: Mapping[str, Transitions],
        gamma: float,
        rounds: int | None,
        horizon: int | None,
        seed: int,
        progress: Callable[[str, float, float], None] | None,
    ) -> None:
        self.sources, self.gamma, self.seed = sources, gamma, seed
        self.rounds, self.progress = rounds or TUNING.rounds, progress or (lambda *_: None)
        # Separate streams, so that a fit which keeps no source is exactly the target's own.
        trying, modelling, planning, self.rng = np.random.default_rng(seed).spawn(4)
        own = _sampled(target, MOST_ROWS // 2, modelling)
        self.trials, self.notes, self.kept = self._try_sources(own, trying) if sources else ([], {}, {})
        self.rows = Rows(
            [own, *self.kept.values()], [True, *(self._trial(name).ends_alike for name in self.kept)]
        )
        self.world = self._learn(modelling)
        self.plans = self._plan(planning)
        self.candidates = {name: self._actor(name, plan) for name, plan in self.plans.items()}
        self.forecast = self._judge(course_of([target, *map(sources.__getitem__, self.kept)], gamma, horizon))

    def contributions(self) -> list[Contribution]:
        def worth(name: str, rows: int) -> float:
            return (
                self._trial(name).worth(self.trials[0], self.rows.sizes[0], rows)
                if name in self.kept
                else 0.0
            )

        return [
            Contribution(name, len(log), worth(name, len(log)), self.notes[name])
            for name, log in self.sources.items()
        ]

    def replayed(self, rng: np.random.Generator) -> Iterator[Transitions]:
        """The sources that were kept, with the outcomes that the target's model gives to their states and actions."""
        coding = self.rows.coding
        for member, log in zip(itertools.cycle(range(TUNING.members)), self.kept.values()):
            states, actions = coding.observations.states(log.obs), coding.actions.features(log.action)
            following, reward, ending = self.world.model(member).step(
                coding, states, actions, self.world.luck((len(log),), rng)
            )
            next_obs, ended = coding.observations.obs(following), rng.random(len(log)) < ending
            yield log.replace(
                next_obs=next_obs, reward=self.rows.unit * reward.astype(float), terminated=ended
            )

    def _trial(self, name: str) -> Trial:
        return self.trials[1 + list(self.sources).index(name)]

    def _try_sources(
        self, target: Transitions, rng: np.random.Generator
    ) -> tuple[list[Trial], dict[str, str], dict[str, Transitions]]:
        """The trials, the target's own first; a note on each source; and the sources to keep, adapted."""
        logs = [
            _sampled(log, (MOST_ROWS - len(target)) // len(self.sources), rng)
            for log in self.sources.values()
        ]
        lessons, streams = Lessons(Rows([target, *logs])), rng.spawn(1 + len(logs))
        effort = TUNING.trial_effort * min(lessons.rows.effort, 2)
        trials = self._each(
            "Trying the sources",
            lambda task: try_source(lessons, task, effort, streams[task]),
            range(len(streams)),
        )
        notes, kept, worth = {}, {}, 0.0
        for name, log, trial in zip(self.sources, logs, trials[1:], strict=True):
            log, on_rewards = adapted(log, trial)
            notes[name] = described(trial, Columns.of(target).shown, on_rewards)
            if trial.is_useful(trials[0], rewards_kept=not np.isnan(log.reward[~log.terminated]).any()):
                kept[name] = log
                worth += trial.worth(trials[0], len(target), len(log))
        # Told that nothing is worth transferring, the user must get the target's own policy.
        return trials, notes, kept if worth else {}

    def _learn(self, rng: np.random.Generator) -> World:
        lessons, rows, streams = Lessons(self.rows), self.rows, rng.spawn(TUNING.members)
        members = self._each(
            "Learning the model",
            lambda number: lessons.fit_member(number, rows.effort, streams[number]),
            range(TUNING.members),
        )
        clone = lessons.fit_clone(rng)
        return imagine(lessons, members, clone, rng)

    def _plan(self, rng: np.random.Generator) -> dict[str, Plan]:
        """The plan behind each candidate. A clone takes its values from the first."""
        logged, plans = self.rows.states[self.rows.drawn(self.rows.task >= 0, 20_000, rng)], {}
        self.progress("Planning", 0, len(TUNING.temperatures))
        for number, plan in enumerate(improve(self.world, logged, self.gamma, self.rounds, rng), 1):
            plans[f"plan {number}"] = plan
            self.progress("Planning", number, len(TUNING.temperatures))
        return dict.fromkeys((RANDOM_CLONE, CLONE), plans["plan 1"]) | plans

    def _actor(self, name: str, plan: Plan) -> Actor:
        coding, unit = self.rows.coding, self.rows.unit
        weight = 1.0 if coding.actions.continuous else 1 / float(plan.temperature)
        extremes = unit * np.append(coding.reward_range, 0) / (1 - self.gamma)
        return Actor(
            coding.observations,
            coding.actions,
            self.world.clone,
            added=plan.actor.rescaled(0.0 if name in (CLONE, RANDOM_CLONE) else weight),
            value=plan.critic.rescaled(unit * float(plan.spread), unit * float(plan.centre)),
            advantage=plan.actor.rescaled(unit * float(plan.advantage)),
            bounds=(float(extremes.min()), float(extremes.max())),
            draws=name == RANDOM_CLONE,
            seed=self.seed,
        )

    def _judge(self, course: Course) -> Forecast:
        world, rows, luck = self.world, self.rows, int(self.rng.integers(2**31))
        found = self._each(
            "Judging the policies",
            lambda actor: evidence.record(world, rows, course, actor, luck),
            list(self.candidates.values()),
        )
        records, returns = dict(zip(self.candidates, found, strict=True)), {}
        base = evidence.fallback(records, rows.coding.actions.continuous)
        for name, record in records.items():
            errors = evidence.backup_errors(world, rows, self.plans[name], self.gamma, self.rng)
            returns[name] = evidence.expected_return(
                record, records[base], errors, len(course.starts), len(rows.task)
            )
        gains = {name: evidence.shown_gain(record, records[base]) for name, record in records.items()}
        chosen = max(gains, key=gains.__getitem__) if max(gains.values()) > 0 else base
        if len(course.returns) < FEWEST_EPISODES:
            return Forecast(chosen, course.horizon, returns, returns[RANDOM_CLONE], 0)
        return Forecast(
            chosen, course.horizon, returns, mean_interval(course.returns, LEVEL), len(course.returns)
        )

    def _each(self, stage: str, work: Callable[..., T], items: Sequence[object]) -> list[T]:
        """JAX lets go of the interpreter while it computes, so threads share the work among cores."""
        results: list[T] = []
        self.progress(stage, 0, len(items))
        with ThreadPoolExecutor(min(cpu_count(), TUNING.members)) as threads:
            for result in threads.map(work, items):
                results.append(result)
                self.progress(stage, len(results), len(items))
        return results


def _sampled(log: Transitions, most: int, rng: np.random.Generator) -> Transitions:
    return log if len(log) <= most else log[np.sort(rng.choice(len(log), most, replace=False))]
