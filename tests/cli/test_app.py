import json
import subprocess
import sys
from importlib.metadata import version

import pytest


def sourcepick(*arguments):
    return subprocess.run(
        [sys.executable, "-m", "sourcepick", *map(str, arguments)], capture_output=True, text=True
    )


def test_help_loads_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "sourcepick", "--help"], capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "recommend" in done.stdout
    assert "typer" in loaded
    assert not loaded & {"numpy", "pandas", "numba", "sklearn", "torch", "matplotlib", "gymnasium"}


def test_the_version_is_that_of_the_package():
    assert sourcepick("--version").stdout.split() == ["sourcepick", version("sourcepick")]


def test_every_public_name_loads():
    import sourcepick as sp

    assert all(callable(getattr(sp, name)) for name in sp.__all__)


def test_init_overwrites_nothing(tmp_path):
    assert sourcepick("init", "pacman", tmp_path).returncode == 0
    assert json.loads(sourcepick("status", tmp_path, "--json").stdout)["transfers"]["planned"] == 366_720
    before = (tmp_path / "study.toml").read_text()
    for command in (["init", "cartpole"], ["demo"], ["reproduce", "pacman"]):
        assert sourcepick(*command, tmp_path).returncode == 2
    assert (tmp_path / "study.toml").read_text() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["init", "cartpol"], "Did you mean 'cartpole'"),
        (["measure"], "has no study.toml"),
        (["status"], "does not exist"),
    ],
)
def test_a_mistake_exits_with_2_and_no_traceback(tmp_path, arguments, message):
    done = sourcepick(*arguments, tmp_path / "nowhere")
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr
