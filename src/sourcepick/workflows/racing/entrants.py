"""The policies of a race: their names, how alike they act, and whether a history still knows them."""

from __future__ import annotations

import logging
import secrets
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from sourcepick.core.errors import InputError, unknown
from sourcepick.core.policy import Observation, PolicyError, PolicyLike, as_policy
from sourcepick.core.source import Source
from sourcepick.files.history import History
from sourcepick.selection.racing.behaviour import Behaviour, action_distances

if TYPE_CHECKING:
    from pathlib import Path

    import gymnasium

    from sourcepick.study.study import Study

log = logging.getLogger(__name__)

Policies: TypeAlias = (
    "Mapping[str, PolicyLike | Source] | Iterable[Source | Path] | Study | str | PathLike[str]"
)
"""Policies by name, their files, a folder of those, or a study."""

BY_NAME = "name"
"""The fingerprint of a policy of which only the name was ever known."""


class Entrants:
    """With ``env``, a policy that does not fit its spaces is set aside at once."""

    def __init__(
        self,
        policies: Policies | Iterable[str],
        passed_over: Mapping[str, str] | None = None,
        env: gymnasium.Env | None = None,
    ) -> None:
        named = _named(policies)
        self.keys: dict[str, Any] = {str(key): key for key, _ in named}
        """By name, the caller's own key, which need not be text."""
        self.sources = {str(key): _source(str(key), it) for key, it in named if it is not None}
        self.given = {str(key): it.policy if isinstance(it, Source) else it for key, it in named}
        self.set_aside = dict(passed_over or {})
        self.policies = {name: source.policy for name, source in self.sources.items()}
        if env is not None:
            self._fit(env)
        self.names = list(self.policies if self.sources else self.keys)
        if not self.names:
            raise self.none_left(self.set_aside)
        for line in _by_reason(self.set_aside):
            log.warning("Set aside %s", line)
        self.numbers = {name: number for number, name in enumerate(self.names)}
        self._behaviour = Behaviour(list(self.policies.values()))
        self._remembered: dict[str, str] = {}
        self._digested = 0

    def _fit(self, env: gymnasium.Env) -> None:
        from sourcepick.policies.fit import fitted

        if len(self.policies) < len(self.keys):
            raise InputError(
                "pick plays the policies, so give them by name: {'a': policy}. Race needs only names."
            )
        for name in self.sources:
            try:
                self.policies[name] = fitted(self.policies[name], env)
                if self.sources[name].path:  # read from a file, it may need the spaces to act
                    self.given[name] = self.policies[name]
            except PolicyError as fault:
                self.set_aside[name] = str(fault)
                del self.policies[name]

    def recall(self, history: History) -> None:
        """Have the policies act on the history's observations."""
        self._remembered = history.fingerprints()
        for batch in history.observations() if self.policies else ():
            self._behaviour.watch(batch, digest=True)
            self._digested += 1

    def watch(self, observations: Sequence[Observation], history: History | None) -> dict[str, str]:
        """Have the policies act on observations of this task. Returns, by name, why any could not."""
        if not self.policies:
            raise InputError(
                "Names cannot act on observations. Give the policies by name, or give their actions."
            )
        if not len(observations):
            raise InputError("There are no observations. Give a list of some, or leave them out.")
        place = history.add_observations(observations) if history else None
        if history and place is not None:
            for batch in history.observations()[self._digested : place]:  # another race's, just now
                self._behaviour.watch(batch, digest=True)
            self._digested = place + 1
        faults = self._behaviour.watch(observations, digest=place is not None)
        # A table may hold only the states that its own policy reaches.
        return {
            self.names[number]: str(fault) if isinstance(fault, InputError) else f"It raised {fault!r}."
            for number, fault in faults.items()
            if not isinstance(fault.__cause__ or fault, KeyError)
        }

    def distances(self, actions: Mapping[str, ArrayLike] | None = None) -> np.ndarray | None:
        if actions is None:
            return self._behaviour.distances()
        actions = {str(name): it for name, it in dict(actions).items()}
        if missing := [name for name in self.names if name not in actions]:
            raise InputError(
                f"actions has none for {missing[0]!r}. Give every policy's, on the same observations."
            )
        try:
            rows = np.array([np.atleast_1d(actions[name]) for name in self.names])
            if rows.size and np.isfinite(rows).all():
                return action_distances(rows)
        except (TypeError, ValueError):
            pass
        raise InputError("actions must hold, for each policy, an array of finite numbers of the same shape.")

    def estimates(self, estimates: Mapping[str, float]) -> np.ndarray:
        """[policies], NaN where there is none."""
        try:
            given = {str(name): np.nan if it is None else float(it) for name, it in estimates.items()}
        except (AttributeError, TypeError, ValueError):
            raise InputError("estimates must be a dictionary from policies' names to numbers.") from None
        for name in given.keys() - self.keys.keys():
            raise unknown("policy among the estimates", name, self.names)
        return np.array([given.get(name, np.nan) for name in self.names])

    def fingerprints(self) -> dict[str, str]:
        """A policy is known by its file, or else by its actions. A bare name stands for what it last stood for."""
        if not self.sources:
            return {name: self._remembered.get(name, BY_NAME) for name in self.names}
        return {name: self._fingerprint(name) or f"unseen:{secrets.token_hex(8)}" for name in self.names}

    def unseen(self) -> list[str]:
        """The policies that nothing vouches for yet."""
        return [name for name in self.policies if not self._fingerprint(name)]

    def _fingerprint(self, name: str) -> str | None:
        if of_file := self.sources[name].fingerprint:
            return f"{of_file};"  # closed, so that it is no other's beginning
        return self._behaviour.fingerprint(self.numbers[name])

    @staticmethod
    def none_left(set_aside: Mapping[str, str]) -> InputError:
        reasons = "".join(f"\n  {line}" for line in _by_reason(set_aside)[:10])
        return InputError(
            f"There is no policy to pick from. {'All were set aside:' if reasons else 'Give some.'}{reasons}"
        )


def _by_reason(set_aside: Mapping[str, str]) -> list[str]:
    names: dict[str, list[str]] = {}
    for name, reason in set_aside.items():
        names.setdefault(reason, []).append(name)
    return [f"{', '.join(some)}: {reason}" for reason, some in names.items()]


def _named(policies: Policies | Iterable[str]) -> list[tuple[Any, Any]]:
    """Each policy with its key. A bare name has None for its policy."""
    if isinstance(policies, Mapping):
        named = list(policies.items())
        for key in (key for key, policy in named if policy is None):
            raise InputError(
                f"The policy {key!r} is None. Give a function, or an object with act or predict."
            )
    elif not isinstance(policies, Iterable):
        raise InputError(f"Give the policies by name, as in {{'a': policy}}, not as {policies!r}.")
    else:
        named = [(it.name, it) if isinstance(it, Source) else (it, None) for it in policies]
        if not all(np.isscalar(key) for key, _ in named):
            raise InputError("Policies need names. Give a dictionary, such as {'a': policy, 'b': other}.")
    for name, count in Counter(str(key) for key, _ in named).items():
        if count > 1:
            raise InputError(f"{count} policies are named {name!r}. Give each a name of its own.")
    return named


def _source(name: str, given: PolicyLike | Source) -> Source:
    if isinstance(given, Source):
        return given
    try:
        return Source(name, as_policy(given), fingerprint=getattr(given, "fingerprint", None))
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
