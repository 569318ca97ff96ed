import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest

DATA = Path(__file__).parent / "data"


class ToyStudy:
    """A study of tests/data/toy.py, driven through the real command line."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        shutil.copy(DATA / "toy.py", folder)
        self.processes = []

    def write(self, goals=(1, 2, 3, 4), noise=0.1, rate=0.1, extra="", **measure):
        measure = {"source_episodes": 40, "target_episodes": 3, "eval_episodes": 2, "repeats": 2} | measure
        lines = "\n".join(
            f"{key} = {json.dumps(value)}" for key, value in measure.items() if value is not None
        )
        (self.folder / "study.toml").write_text(
            f'[family]\nname = "toy:Guess"\n[family.grid]\ngoal = {list(goals)}\n[family.fixed]\nnoise = {noise}\n'
            f'[learner]\nname = "toy:Learner"\nrate = {rate}\n[measure]\n{lines}\n{extra}'
        )
        return self

    def start(self, command, *arguments, env=None, **options):
        process = subprocess.Popen(
            [sys.executable, "-m", "sourcepick", command, str(self.folder), *map(str, arguments)],
            env=os.environ | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            **options,
        )
        self.processes.append(process)
        return process

    def run(self, *arguments, **options):
        process = self.start(*arguments, **options)
        out, err = process.communicate(timeout=300)
        return subprocess.CompletedProcess(arguments, process.returncode, out, err)

    def json(self, *arguments, **options):
        done = self.run(*arguments, "--json", **options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def rows(self):
        """Every stored result, without its timing."""
        with closing(
            sqlite3.connect(f"file:{self.folder / 'results.sqlite'}?mode=rw", uri=True, timeout=60)
        ) as db:
            return db.execute("SELECT origin, stage, returns, steps FROM runs ORDER BY 1, 2").fetchall()

    def wait_for(self, runs):
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:
            with suppress(sqlite3.OperationalError):
                if len(self.rows()) >= runs:
                    return
            time.sleep(0.02)
        raise TimeoutError(f"fewer than {runs} runs were stored")


@pytest.fixture(scope="session")
def toy_study(tmp_path_factory):
    """Makes a toy study in a new folder, from the arguments of ``ToyStudy.write``."""
    made = []

    def make(**settings):
        made.append(ToyStudy(tmp_path_factory.mktemp("toy") / "study").write(**settings))
        return made[-1]

    yield make
    for process in (process for study in made for process in study.processes):
        process.kill()


@pytest.fixture(scope="session")
def undisturbed(toy_study):
    """The default toy study, measured in one go on one worker. Do not change it."""
    study = toy_study()
    study.json("measure", "--workers", 1)
    return study
