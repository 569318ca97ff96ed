"""Policy files: named arrays and a JSON header in one .npz archive, with no pickles."""

import json
import math
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from sourcepick.core.errors import InputError
from sourcepick.files.outputs import replacing
from sourcepick.files.pickles import DAMAGE

FORMAT = 1
HEADER = "sourcepick.json"
MAX_BYTES = 2 * 10**9
"""What a policy's file may unpack to."""


def write_archive(path: Path, header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
    """``header["kind"]`` tells a reader which sort of policy the arrays make."""
    entries: dict[str, Any] = {**arrays, HEADER: np.array(json.dumps({**header, "format": FORMAT}))}
    with replacing(path, "policy") as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **entries)


def read_archive(path: Path, *, header_only: bool = False) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The header and the arrays. A plain .npz file has an empty header."""
    try:
        arrays = read_arrays(path, only=HEADER if header_only else "")
        header = dict(json.loads(str(arrays.pop(HEADER, "{}"))))
        newer = header.get("format", FORMAT) > FORMAT
    except DAMAGE as error:
        raise InputError(f"Cannot read {path} as an .npz policy file: {error}") from error
    if newer:
        raise InputError(f"{path} was saved by a newer sourcepick. Upgrade sourcepick to open it.")
    return header, arrays


def read_arrays(path: Path, limit: int = MAX_BYTES, only: str = "") -> dict[str, np.ndarray]:
    """The arrays of an .npz file, or ``only`` one. Sizes are checked first. Raises one of ``DAMAGE``."""
    with zipfile.ZipFile(path) as archive:
        refuse_huge(archive, limit)
        members = (member for member in archive.infolist() if member.filename.endswith(f"{only}.npy"))
        return {member.filename.removesuffix(".npy"): _read_array(archive, member) for member in members}


def refuse_huge(archive: zipfile.ZipFile, limit: int = MAX_BYTES) -> None:
    if (size := sum(member.file_size for member in archive.infolist())) > limit:
        raise InputError(f"it would unpack to {size / 1e9:,.1f} GB, and the limit is {limit / 1e9:g} GB.")


def _read_array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> np.ndarray:
    with archive.open(member) as file:
        first = npy.read_magic(file) == (1, 0)
        shape, _, dtype = (npy.read_array_header_1_0 if first else npy.read_array_header_2_0)(file)
        if math.prod(shape) * max(dtype.itemsize, 1) > member.file_size and not dtype.hasobject:
            raise InputError(
                f"{member.filename} declares the shape {shape}, but has {member.file_size:,} bytes."
            )
        file.seek(0)
        return npy.read_array(file, allow_pickle=False)
