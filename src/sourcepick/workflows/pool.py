"""A policy for the target from its own few transitions and those of other tasks."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from sourcepick.core.errors import InputError
from sourcepick.core.simulator import Simulator
from sourcepick.core.statistics import Estimate
from sourcepick.core.transitions import Transitions
from sourcepick.files.logs.formats import Log, read_log
from sourcepick.files.logs.options import LogOptions
from sourcepick.pooling.account import Contribution
from sourcepick.pooling.fqi.fitting import Approximator
from sourcepick.pooling.fqi.regressor import Regressor
from sourcepick.pooling.methods import fit_policy
from sourcepick.pooling.policy import PooledPolicy
from sourcepick.pooling.settings import MIXTURES, Settings, require_count

if TYPE_CHECKING:
    import gymnasium
    from sklearn.base import RegressorMixin

    from sourcepick.core.learner import MakeEnv
    from sourcepick.workflows.tables import TableLike

log = logging.getLogger(__name__)

Given: TypeAlias = "Log | Simulator"
Progress = Callable[[str, float, float], None]


def pool(
    target: Given,
    sources: Mapping[str, Given] | Sequence[Given] = (),
    method: str = "auto",
    *,
    gamma: float,
    seed: int = 0,
    horizon: int | None = None,
    env: gymnasium.Env | MakeEnv | str | None = None,
    episodes: int = 20,
    study: TableLike | None = None,
    attributes: Mapping[str, object] | None = None,
    shortlist: int = 5,
    log_options: LogOptions | None = None,
    done: str | None = None,
    decimal: str | None = None,
    approximator: Approximator | RegressorMixin | None = None,
    iterations: int | None = None,
    samples: int | None = None,
    auxiliary: int | None = None,
    draws: int | None = None,
    proportions: Mapping[str, float] | None = None,
    with_target: bool = False,
    tau: float | None = None,
    limits: int | Mapping[str, int] | None = None,
    progress: Progress | None = None,
) -> PooledPolicy:
    """A policy for the target, from its own log and the sources'.

    Each is a Simulator, or anything that ``read_logs`` takes, read with ``log_options``, ``done`` and ``decimal``.
    ``method`` is "auto", "target-only", "ast", "bat" or "btt". The first two forecast the return of episodes of
    ``horizon`` steps, and given ``env`` they settle among their candidates in that many real ``episodes``.
    With a ``study`` or table whose tasks the sources are named after, only the ``shortlist`` sources of greatest
    predicted benefit for the target's ``attributes`` are read. Those are set in ``env`` as ``pick`` sets them.
    ``approximator`` is ``Linear(features)`` or a scikit-learn regressor, for fitted Q-iteration. The keywords after
    it are the paper's settings. ``progress(stage, done, total)`` is called as the fit goes on.
    """
    named, method = dict(sources) if isinstance(sources, Mapping) else name_sources(sources), method.lower()
    paper = {
        "samples": samples,
        "auxiliary": auxiliary,
        "draws": draws,
        "proportions": proportions,
        "tau": tau,
    }
    given = paper | {"limits": limits, "with_target": with_target or None, "horizon": horizon}
    settings = Settings.checked(method, given, named)
    if not 0 <= gamma < 1:
        raise InputError(
            f"gamma must be at least 0 and below 1, but is {gamma}. 0.99 looks about 100 steps ahead."
        )
    for name, count in {"iterations": iterations, "shortlist": shortlist, "episodes": episodes}.items():
        require_count(name, count)
    if own := [name for name, source in named.items() if _same_file(source, target)]:
        raise InputError(
            f"The source {own[0]} is the target's own log, {target}. Leave it out of the sources."
        )
    if (study is None) != (attributes is None):
        raise InputError("A shortlist needs both a study and the target's attributes. Give both, or neither.")
    if env is not None and (method in MIXTURES or approximator is not None):
        raise InputError("Only the default method has candidates to settle among. Leave out the environment.")
    if not isinstance(approximator, Approximator | None):
        approximator = Regressor(approximator)

    passed = (
        []
        if study is None or attributes is None
        else _passed_over(study, dict(attributes), list(named), shortlist, seed)
    )
    options = log_options or LogOptions()
    options = replace(options, done=done or options.done, decimal=decimal or options.decimal)
    with _opened(env, {} if attributes is None else dict(attributes)) as made:
        if made is not None and made.spec and (limit := made.spec.max_episode_steps):
            settings = replace(settings, horizon=min(settings.horizon or limit, limit))
        rows = _read(target, options)
        skipped = {each.source for each in passed}
        tasks = {str(name): _read(source, options) for name, source in named.items() if name not in skipped}
        policy = fit_policy(
            rows,
            tasks,
            method,
            settings,
            approximator,
            float(gamma),
            iterations and int(iterations),
            seed,
            progress,
        )
        policy = replace(policy, sources=(*policy.sources, *passed))
        return policy if made is None else _settled(policy, made, episodes, seed, progress)


def name_sources(sources: Sequence[Given]) -> dict[str, Given]:
    """Files are named by their stems, or by their whole paths where stems collide; the rest are numbered."""
    if isinstance(sources, Transitions | Simulator | str | os.PathLike) or hasattr(sources, "columns"):
        sources = [sources]
    paths = {i: Path(given) for i, given in enumerate(sources) if isinstance(given, str | os.PathLike)}
    if _same_file(*sources):
        raise InputError("The same file is given twice as a source. Give each once.")
    names = {i: path.name if path.is_dir() else path.stem for i, path in paths.items()}
    if len(set(names.values())) < len(names):
        names = {i: str(path) for i, path in paths.items()}
    return {names.get(i, f"source {i + 1}"): given for i, given in enumerate(sources)}


def _same_file(*given: Given) -> bool:
    paths = [Path(each).resolve() for each in given if isinstance(each, str | os.PathLike)]
    return len(set(paths)) < len(paths)


def _read(given: Given, options: LogOptions) -> Transitions | Simulator:
    return given if isinstance(given, Simulator) else read_log(given, options)


def _opened(
    env: gymnasium.Env | MakeEnv | str | None, attributes: dict[str, object]
) -> AbstractContextManager[gymnasium.Env | None]:
    """It is made before the fit, so that a mistake in it costs no time."""
    if env is None:
        return nullcontext()
    from sourcepick.families.gym.limits import environment
    from sourcepick.workflows.racing.inputs import set_to_task

    return environment(set_to_task(env, attributes)[0])


def _settled(
    policy: PooledPolicy, env: gymnasium.Env, episodes: int, seed: int, progress: Progress | None
) -> PooledPolicy:
    """The winner of a race in ``env``. The forecasts are the race's prior, and its result replaces the winner's."""
    from gymnasium.wrappers import TimeLimit

    from sourcepick.workflows.pick import pick

    assert policy.forecast
    env = TimeLimit(env, policy.forecast.horizon)  # or its returns could not stand beside the logger's
    candidates, returns = policy.candidates, dict(policy.forecast.returns)
    estimates = {name: forecast.mean for name, forecast in returns.items()}
    choice = pick(candidates, env, episodes, seed=seed, estimates=estimates, progress=progress)
    raced = Estimate(*choice.ranking.set_index("source").loc[choice.source, ["mean_return", "low", "high"]])
    if np.isfinite(raced).all():
        returns[choice.source] = raced
    played = int(choice.ranking["episodes"].sum())
    forecast = replace(policy.forecast, chosen=choice.source, returns=returns, played_episodes=played)
    return replace(candidates[choice.source], forecast=forecast)


def _passed_over(
    study: TableLike, attributes: dict[str, object], names: list[str], count: int, seed: int
) -> list[Contribution]:
    """The sources that the study ranks below the first ``count``."""
    from sourcepick.workflows.recommend import recommend  # loads pandas and scikit-learn

    (advice,) = recommend(study, attributes, seed=seed)
    ranked = advice.ranking[advice.ranking["source"].isin(names)]
    if ranked.empty:
        raise InputError(
            f"No source is named after a source task of the study, such as {advice.ranking['source'].iloc[0]!r}. "
            "Name each log after its task."
        )
    for notice in advice.notices:
        log.warning("%s", notice)
    if strangers := sorted(set(names) - set(ranked["source"])):
        log.warning("The study does not know %s, so they stay on the shortlist.", ", ".join(strangers))
    return [
        Contribution(name, 0, 0.0, f"not shortlisted: its predicted benefit is {benefit:.4g}")
        for name, benefit in zip(ranked["source"][count:], ranked["benefit"][count:], strict=True)
    ]
