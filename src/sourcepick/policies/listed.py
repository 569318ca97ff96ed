"""Reading the policy files that a user lists, as a shell's ``models/*.zip`` does."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from sourcepick.core.errors import InputError
from sourcepick.policies.finding import files_of, names
from sourcepick.policies.folder import Found, read_source
from sourcepick.policies.formats.custom import Loader


def read_listed(paths: Iterable[Path], loader: Loader | str | None = None) -> Found:
    """Each is named as ``read_sources`` would name it in the folder that holds them all."""
    given = {Path(os.path.abspath(path)): path for path in paths}  # noqa: PTH100 (links keep their names)
    side_files = {file for path in given for file in files_of(path) if file != path}
    folder = Path(os.path.commonpath([path.parent for path in given]))
    read, passed_over = {}, {}
    for path, as_given in given.items():
        try:
            if path not in side_files:
                read[path] = read_source(as_given, loader)
        except InputError as error:
            passed_over[path.relative_to(folder).as_posix()] = str(error)
    return Found(
        [replace(read[path], name=name) for name, path in names(folder, read, read).items()], passed_over
    )
