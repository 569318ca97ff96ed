"""What the path of a run's file says of its source, target and seed."""

import re
from collections.abc import Sequence
from itertools import product
from urllib.parse import quote, unquote

from sourcepick.core.curve import RUN, SCRATCH
from sourcepick.core.errors import InputError, unknown

Names = tuple[str, str, str | None]
"""The source, the target, and the seed if the path gives one."""

_LABELLED = re.compile(r"(?:^|/)(source|target|seed)=([^/]+)(?=/)")
_RUN_NUMBER = r"_\d+"
"""What Stable-Baselines3 adds to the name of each run's TensorBoard folder."""


def run_folder(source: str, target: str, seed: object) -> str:
    """The relative path that ``read_path`` understands with no pattern."""
    start = "scratch" if source == SCRATCH else f"source={folder_name(source)}"
    return f"target={folder_name(target)}/{start}/seed={folder_name(str(seed))}"


def folder_name(name: str) -> str:
    """With what some file system would refuse written as in a web address."""
    return re.sub(
        r'[\x00-\x1f%/\\:*?"<>|]|[. ]$', lambda found: quote(found[0], safe="").replace(".", "%2E"), name
    )


def read_path(path: str, patterns: Sequence[str], tasks: Sequence[str]) -> tuple[Names, str] | None:
    """The run's names and the rest of the path, by the first pattern that fits its beginning. None if none does.

    With no patterns, folders must be named as ``source=a/target=b/seed=0``, in any order.
    ``tasks`` settle where one name ends and the next begins, as in ``big_ant_small_ant``.
    """
    if not patterns:
        fields = {role: unquote(name) for role, name in _LABELLED.findall(path)}
        return (_names(fields), _LABELLED.sub("", path)) if "target" in fields else None
    for pattern, seed in product(patterns, (r"\d+", "[^/]+?")):
        shortest, longest = (re.match(_expression(pattern, name, seed), path) for name in ("[^/]+?", "[^/]+"))
        if not (shortest and longest):
            continue
        found, vague = shortest, shortest.groups() != longest.groups()
        if vague or not set(_names(found.groupdict())[:2]) <= {SCRATCH, *tasks}:
            known = "|".join(map(re.escape, sorted(tasks, key=len, reverse=True)))
            ends = ("", _RUN_NUMBER) if "tfevents" in path else ("",)
            ways = (re.match(_expression(pattern, known, seed, end), path) for end in ends)
            if by_task := next(filter(None, ways), None):
                found = by_task
            elif vague:
                raise InputError(
                    f"{path} fits {pattern} in two ways: {_told(shortest)}, or {_told(longest)}. "
                    "List the tasks' names in TASKS, or give a closer --pattern."
                )
        return _names(found.groupdict()), path[found.end() :]
    return None


def _expression(pattern: str, task: str, seed: str, end: str = "") -> str:
    """A regular expression in which ``task`` matches a source or a target.

    It ends where a part of a path does, or just before that part's ``end``.
    """
    pieces = re.split(r"\{([^{}]*)\}", pattern.replace("\\", "/").removeprefix("./").strip("/"))
    fields = pieces[1::2]
    if strange := [field for field in fields if field not in RUN]:
        raise unknown("field of a pattern", strange[0], RUN)
    if "target" not in fields:
        raise InputError(
            f"The pattern {pattern} must hold {{target}}, as in {{source}}_to_{{target}}/{{seed}}."
        )
    pieces[::2] = [re.escape(text).replace(r"\*", "[^/]*?") for text in pieces[::2]]
    pieces[1::2] = [
        f"(?P={field})" if field in fields[:place] else f"(?P<{field}>{seed if field == 'seed' else task})"
        for place, field in enumerate(fields)
    ]
    return "".join(pieces) + f"(?={end}(?:/|$))"


def _names(fields: dict[str, str]) -> Names:
    return fields.get("source", SCRATCH), fields["target"], fields.get("seed")


def _told(found: re.Match[str]) -> str:
    return " and ".join(f"{role} {name!r}" for role, name in found.groupdict().items())
