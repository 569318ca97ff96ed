"""What the benchmarks of whole commands share."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

PACMAN = {
    "maze": [1, 2, 3, 4],
    "ghost_type": ["standard", "random", "chaser"],
    "slowdown": [1, 2, 3, 4],
    "ghosts": [1, 2, 3, 4],
}


class Timed(NamedTuple):
    seconds: float
    megabytes: float
    """Peak memory of the largest process."""
    output: str


def command(*arguments, env=None) -> Timed:
    """Time one sourcepick command in a new process."""
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        line = [sys.executable, "-m", "sourcepick", *map(str, arguments)]
        process = subprocess.Popen(line, stdout=out, stderr=errors, env=os.environ | (env or {}))
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, status
        out.seek(0)
        errors.seek(0)
        if status:
            sys.exit(f"{arguments} failed:\n{errors.read()}")
        return Timed(seconds, usage.ru_maxrss / 1024, out.read())


def write_study(
    folder: Path, grid: dict, family: str = "pacman", learner: dict | None = None, **measure
) -> Path:
    sections = {"family": {"name": family}, "family.grid": grid, "learner": learner or {}, "measure": measure}
    lines = []
    for name, values in sections.items():
        lines += [f"[{name}]", *(f"{key} = {json.dumps(value)}" for key, value in values.items())]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "study.toml").write_text("\n".join(lines) + "\n")
    return folder
