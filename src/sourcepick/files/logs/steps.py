"""From a log's columns to its transitions."""

import logging
import re
from typing import NamedTuple

import numpy as np

from sourcepick.core.errors import InputError
from sourcepick.core.transitions import Transitions
from sourcepick.files.logs.arrays import one_row_a_step
from sourcepick.files.logs.columns import Columns, blank, is_text
from sourcepick.files.logs.endings import endings
from sourcepick.files.logs.episodes import breaks, spanning_resets
from sourcepick.files.logs.observations import categories_of, dimensions, observed
from sourcepick.files.logs.options import LogOptions
from sourcepick.files.logs.ordering import Ordering
from sourcepick.files.logs.roles import Roles, find_roles, matching
from sourcepick.files.logs.series import find_series

log = logging.getLogger(__name__)

MOST_BLANK = 0.2
"""Rows with a blank are left out, unless a column lacks more than this share of its values."""

_COSTLY = re.compile(r"(?i)cost|loss|penalt|error")


class _Rows(NamedTuple):
    """What becomes of the file's rows. All but ``order`` are in that order."""

    order: np.ndarray
    next_obs: np.ndarray
    """NaN where it is not known."""
    terminated: np.ndarray
    truncated: np.ndarray
    is_step: np.ndarray


def to_transitions(columns: Columns, options: LogOptions) -> Transitions:
    """Says which columns it uses and which it doesn't, and how many rows it leaves out."""
    ignored = matching(columns, options.named("ignore"))
    ordering, categories = _understood(columns, options, ignored)
    columns, roles, obs = ordering.columns, ordering.roles, ordering.obs
    log.info("%s has %s.", columns.log, str(roles).replace("; reward: ", "; cost: ", bool(options.cost)))
    if unused := [name for name in columns.names if name not in roles.used() and name not in ignored]:
        log.warning(
            "%s: left out %s. Name each with --observation or --ignore.", columns.log, ", ".join(unused)
        )

    actions = [columns[name] for name in roles.action]
    action = actions[0] if len(actions) == 1 else np.column_stack(actions)
    reward = _rewards(columns, roles.reward[0], options)
    if roles.next_observation:
        later = observed(columns, roles.next_observation, roles.observation, categories)
        rows = _as_logged(ordering, later)
        del later  # a large log should be in memory no more often than it must
    else:
        rows = _from_following_rows(ordering, reward, closing=blank(action) & blank(reward))

    complete, known = _complete(columns, roles, rows), ~blank(rows.next_obs)
    kept = complete & (known | rows.terminated)  # a step that terminates needs no next observation
    if not kept.any():
        raise InputError(f"{columns.log}: no step has a next observation. Name it with --next-observation.")
    if lost := np.count_nonzero(complete & ~kept):
        log.info("%s: steps with no next observation are left out: %d.", columns.log, lost)
    rows.next_obs[~known] = obs[rows.order[~known]]
    truncated = rows.truncated | (~rows.terminated & np.append(~kept[1:], False))
    chosen = rows.order[kept]
    obs = obs[chosen]
    return Transitions(
        obs,
        _whole_if_possible(action[chosen]),
        reward[chosen],
        rows.next_obs if kept.all() else rows.next_obs[kept],
        rows.terminated[kept],
        truncated[kept],
        name=columns.log,
        columns=dimensions(columns, roles.observation),
        categories=categories,
    )


def _rewards(columns: Columns, name: str, options: LogOptions) -> np.ndarray:
    values = columns.numbers(name).ravel()
    if options.cost:
        return 0.0 - values
    if _COSTLY.search(name) and (values > 0).any() and not (values < 0).any():
        log.warning(
            "%s: the policy will seek a high %s. If lower is better, name it with --cost.", columns.log, name
        )
    return values


def _understood(
    given: Columns, options: LogOptions, ignored: list[str], misnomers: tuple[str, ...] = ()
) -> tuple[Ordering, dict[str, list[str]]]:
    """The roles, and the observation's categories. They are found anew whenever a column's name proves to mislead."""
    roles = find_roles(given, options, misnomers)
    columns = one_row_a_step(given, roles)
    if not (roles.next_observation or options.environments):
        _find_series(columns, roles, ignored, guessed=not options.observation)
    categories = categories_of(columns, roles)
    obs = observed(columns, roles.observation, roles.observation, categories)
    ordering = Ordering(columns, roles, options, obs)
    if mistaken := set(ordering.mistaken()) - set(misnomers):
        return _understood(given, options, ignored, (*misnomers, *mistaken))
    return ordering, categories


def _find_series(columns: Columns, roles: Roles, ignored: list[str], guessed: bool) -> None:
    """A column that labels the systems is no part of an observation that was only guessed to include it."""
    taken = roles.used().union(ignored) - set(
        roles.observation if guessed and len(roles.observation) > 1 else ()
    )
    found = find_series(columns, roles, [name for name in columns.names if name not in taken])
    roles.episode += found
    roles.observation = [name for name in roles.observation if name not in found]


def _as_logged(ordering: Ordering, next_obs: np.ndarray) -> _Rows:
    order = ordering.sequence.order
    next_obs = next_obs[order]
    terminated, truncated = endings(ordering, lambda: breaks(ordering.obs[order], next_obs))
    return _Rows(order, next_obs, terminated, truncated, np.ones(len(order), bool))


def _from_following_rows(ordering: Ordering, reward: np.ndarray, closing: np.ndarray) -> _Rows:
    """A ``closing`` row holds only an observation: that after its episode's last step."""
    ordering.refuse_doubtful()
    order, last = ordering.sequence
    obs, closing = ordering.obs[order], closing[order]
    next_obs, closed = np.roll(obs, -1, axis=0), np.roll(closing, -1) & ~last
    # The log's very last row may be anywhere in its episode. A closing row's ending is that of the step before.
    flags = endings(ordering, lambda: closing | np.append(last[:-1], False))
    terminated, truncated = (flag | (closed & np.roll(flag, -1)) for flag in flags)
    # A vectorised environment spends the step after an episode's last on its reset, which closes it likewise.
    ended = terminated | truncated
    idle = spanning_resets(obs, next_obs, reward[order], ended & ~last & ~closed) & ~ended
    closed |= np.roll(idle, -1)
    next_obs[last | ordering.gaps() | (ended & ~closed)] = np.nan
    # Where logs were appended to each other, a later episode may have the same number.
    resumed = (np.roll(order, -1) != order + 1) & ~last & ~ended
    if resumed.mean() < 0.2:
        next_obs[spanning_resets(obs, next_obs, np.ones(len(obs)), resumed)] = np.nan
    return _Rows(order, next_obs, terminated, truncated, ~closing & ~idle)


def _whole_if_possible(action: np.ndarray) -> np.ndarray:
    """Several columns of whole numbers, such as switches, make one discrete choice."""
    whole = not is_text(action) and np.isfinite(action).all() and (action == action.round()).all()
    return action.astype(np.int64) if whole else action


def _complete(columns: Columns, roles: Roles, rows: _Rows) -> np.ndarray:
    """[rows] whether the row is a step that has its observation, action and reward."""
    complete = rows.is_step.copy()
    for name in (*roles.observation, *roles.action, *roles.reward):
        missing = blank(columns[name])[rows.order] & rows.is_step
        if missing.any():
            problem = f"{columns.where(rows.order[missing].min())}: {name} is blank or NaN"
            if missing.mean() > MOST_BLANK:
                raise InputError(
                    f"{problem}, as in {missing.mean():.0%} of the rows. Fill it, or --ignore it."
                )
            log.warning("%s. Rows like it are left out: %d.", problem, missing.sum())
        complete &= ~missing
    return complete
