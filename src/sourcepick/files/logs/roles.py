"""Which of a log's columns is what, by the names that logs really use."""

import re
from collections.abc import Collection
from dataclasses import dataclass, fields
from fnmatch import fnmatchcase

import numpy as np

from sourcepick.core.errors import InputError, unknown
from sourcepick.files.logs.columns import Columns, is_text
from sourcepick.files.logs.options import LogOptions

_SPELLINGS = {
    "action": ("action", "actions", "act", "acts", "a"),
    "reward": ("reward", "rewards", "rew", "rews", "r"),
    "terminated": (
        "terminated",
        "terminateds",
        "terminations",
        "termination",
        "terminal",
        "terminals",
        "isterminal",
    ),
    "truncated": ("truncated", "truncateds", "truncations", "truncation", "timeout", "timeouts"),
    "done": ("done", "dones"),
    "start": ("episodestart", "episodestarts", "isfirst"),
}
"""For each role its names, the likeliest first, as ``key`` writes them."""
_CLOCKS = "step", "timestep", "timestamp", "datetime", "time", "t", "date"

_EPISODE = re.compile(
    r"(ep|eps|episodes?|traj|trajectory|trajectories|rollout|run|env|worker|agent)(id|ids|idx|index|num|number|no)?"
)
_ID = re.compile(r"(?i:(.*[\W_])?id)|.*[a-z](Id|ID)")
_ACTION = re.compile(r"(?i)\s*((actions?|acts?)([\W_].*|\d+)|a[\W_]*\d+\W*)")
_OBSERVATION = re.compile(r"(?i)\s*((observations?|obs)([^a-z].*)?|states?[\W_]*\d*\W*)")
_STATE = re.compile(r"(?i)\s*states?[\W_](?!of[\W_]).*")
_LETTER = re.compile(r"(?i)\s*[so][\W_]*\d*\W*")
_LATER = ("next{}", "{}next", "new{}", "{}new", "{}prime", "{}tp1")
_BOOKKEEPING = re.compile(
    r"(info|metadata|prev(ious)?(action|reward)|action(logp|prob|dist|mask|name)|vfpred|advantage|valuetarget|unrollid"
    r"|(episode|cumulative|total)(return|reward)).*|(logp|(log)?prob(s|ability|abilities)?)\d*"
    r"|weights|returns?|index|notes?|remarks?|comments?"
)
"""What libraries log beside the transitions."""


@dataclass
class Roles:
    """The columns of each part of a transition."""

    observation: list[str]
    next_observation: list[str]
    action: list[str]
    reward: list[str]
    terminated: list[str]
    truncated: list[str]
    done: list[str]
    start: list[str]
    episode: list[str]
    time: list[str]

    def used(self) -> set[str]:
        return {name for part in fields(self) for name in getattr(self, part.name)}

    def __str__(self) -> str:
        parts = ((part.name.replace("_", " "), getattr(self, part.name)) for part in fields(self))
        return "; ".join(f"{part}: {', '.join(names)}" for part, names in parts if names)


def key(name: str) -> str:
    """A name without its letter case and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def is_episode_name(name: str) -> bool:
    return bool(_EPISODE.fullmatch(key(name)))


def find_roles(columns: Columns, options: LogOptions, misnomers: Collection[str] = ()) -> Roles:
    """What the options say comes first, then what the names say. ``misnomers`` are neither clocks nor labels."""
    parts = (
        "observation",
        "next_observation",
        "action",
        "reward",
        "terminated",
        "truncated",
        "episode",
        "time",
    )
    roles = Roles(**{part: matching(columns, options.named(part)) for part in parts}, done=[], start=[])
    ignored = matching(columns, options.named("ignore"))
    roles.reward += matching(columns, options.named("cost"))

    def free() -> list[str]:
        taken = roles.used().union(ignored)
        return [name for name in columns.names if name not in taken]

    if not roles.action and not {"action", "actions", "act", "acts"} & set(map(key, free())):
        several = (
            name for name in free() if _ACTION.fullmatch(name) and not _BOOKKEEPING.fullmatch(key(name))
        )
        roles.action = _in_order(sorted(several))
    radii = [name for name in _partners(free()) if key(name) == "r"]  # a reward has no next value
    for part, spellings in _SPELLINGS.items():
        if not getattr(roles, part):
            setattr(roles, part, [name for name in _spelt(free(), spellings) if name not in radii][:1])
    for part in ("action", "reward"):
        if not getattr(roles, part):
            option = "--reward, or with --cost if lower is better" if part == "reward" else "--action"
            raise InputError(
                f"{columns.log} has no column {part!r}. Name it with {option}. {columns.listing()}"
            )
    paired = _partners([*roles.time, *free()])
    clocks = [
        name
        for name in _spelt(free(), _CLOCKS)
        if name not in misnomers and _could_be_clock(columns, name, paired.get(name), roles.reward[0])
    ]
    roles.time = roles.time or (clocks if list(map(key, clocks)) == ["time", "date"] else clocks[:1])
    labels = [n for n in free() if n not in (*paired, *paired.values(), *misnomers) and _is_label(n)]
    # A label that never repeats only numbers the rows.
    roles.episode = roles.episode or [n for n in labels if len(np.unique(columns[n])) < len(columns[n])]
    if not roles.observation:
        about = _about(free(), [*roles.used(), *clocks, *labels, "action", "reward"], paired)
        roles.observation = _observation(columns, [name for name in free() if name not in about], paired)
    if (
        not roles.next_observation
        and (paired := _partners([*roles.observation, *free()])).keys() & roles.observation
    ):
        _require_counterparts(columns, [name for name in roles.observation if name not in paired])
        roles.next_observation = [paired[name] for name in roles.observation]
    _check_counts(columns, roles)
    return roles


def matching(columns: Columns, patterns: list[str]) -> list[str]:
    """The columns that the user names, in the user's order. Commas separate names, unless a column has them."""
    found: list[str] = []
    for pattern in (
        part for given in patterns for part in ([given] if given in columns.names else given.split(","))
    ):
        wanted = pattern.strip().casefold()
        exact = [name for name in columns.names if name == pattern]
        alike = [name for name in columns.names if name.strip().casefold() == wanted]
        if not (
            names := exact
            or alike
            or _in_order([n for n in columns.names if fnmatchcase(n.casefold(), wanted)])
        ):
            raise unknown(f"column of {columns.log}", pattern, columns.names)
        found += names
    return list(dict.fromkeys(found))


def _partners(names: list[str]) -> dict[str, str]:
    """For each column that has one, the column of its value after the step."""
    spelt = {name: key(name.replace("'", "prime")) for name in names}
    by_key = {spelling: name for name, spelling in spelt.items()}
    found = {}
    for name, own in spelt.items():
        later = [form.format(own) for form in _LATER]
        if own in ("s", "o", "obs", "state"):
            later += [f"{own}p", *([f"{own}2"] if f"{own}1" not in by_key else [])]
        if partner := next((by_key[spelling] for spelling in later if spelling in by_key), None):
            found[name] = partner
    return found


def _spelt(names: list[str], spellings: tuple[str, ...]) -> list[str]:
    return [name for spelling in spellings for name in names if key(name) == spelling]


def _could_be_clock(columns: Columns, name: str, later: str | None, reward: str) -> bool:
    """It has a value for each step, which no step sets back, as one does a temperature T or the hour of the day."""
    if columns[name].size != columns[reward].size:
        return False
    return later is None or is_text(columns[name]) or not (columns.numbers(later) < columns[name]).any()


def _about(names: list[str], others: list[str], paired: dict[str, str]) -> list[str]:
    """The names that are bookkeeping, or one of ``others``, which are no observations, or the next value of one."""
    taken = {form.format(key(other)) for other in others for form in ("{}", *_LATER)}
    return [n for n in names if key(n) in taken or (n not in paired and _BOOKKEEPING.fullmatch(key(n)))]


def _is_label(name: str) -> bool:
    if _BOOKKEEPING.fullmatch(key(name)) or _STATE.fullmatch(name):
        return False
    return is_episode_name(name) or bool(_ID.fullmatch(name.strip()))


def _observation(columns: Columns, free: list[str], paired: dict[str, str]) -> list[str]:
    here = [name for name in free if name not in paired.values()]
    _require_counterparts(columns, [name for name in here if re.match(r"(?i)\s*next(obs|state|[\W_])", name)])
    named = [
        name
        for name in here
        if name in paired or any(form.fullmatch(name) for form in (_OBSERVATION, _STATE, _LETTER))
    ]
    if any(map(_OBSERVATION.fullmatch, named)) and not _is_lone_word(columns, named):
        return _in_order([name for name in named if name in paired or not _LETTER.fullmatch(name)])
    others = [name for name in here if name not in named and _is_measurement(columns, name)]
    if named and len(others) < len(named):
        return _in_order(named)
    if paired.keys() & named:
        raise InputError(
            f"{columns.log}: {', '.join(named)} may be the whole observation, or {', '.join(others)} may be part of "
            "it. Name its columns with --observation, or the others with --ignore."
        )
    if not here:
        raise InputError(
            f"{columns.log} has no observations. Name them with --observation. {columns.listing()}"
        )
    return here


def _is_lone_word(columns: Columns, named: list[str]) -> bool:
    """A lone "state" that is "on" or "off" is more likely one thing observed among others."""
    return len(named) == 1 and is_text(columns[named[0]])


def _is_measurement(columns: Columns, name: str) -> bool:
    try:
        values = columns[name]
    except InputError:
        return False
    return not is_text(values) and len(np.unique(values)) > 1


def _in_order(names: list[str]) -> list[str]:
    """If they are numbered, by number: obs_2 comes before obs_10."""
    numbered = len({re.sub(r"\d+$", "", key(name)) for name in names}) == 1
    return sorted(names, key=lambda name: (len(key(name)), key(name))) if numbered else names


def _require_counterparts(columns: Columns, unpaired: list[str]) -> None:
    if unpaired:
        raise InputError(
            f"{columns.log}: {unpaired[0]!r} has no counterpart. Each observed column X needs a next_X, or none "
            "does. Rename it, or name the columns with --observation and --next-observation."
        )


def _check_counts(columns: Columns, roles: Roles) -> None:
    for part in ("reward", "terminated", "truncated"):
        if len(names := getattr(roles, part)) > 1:
            raise InputError(f"{columns.log}: the {part} is one column, not {', '.join(names)}.")
    if roles.next_observation and len(roles.next_observation) != len(roles.observation):
        raise InputError(
            f"{columns.log}: give as many columns for the next observation as for the observation."
        )
