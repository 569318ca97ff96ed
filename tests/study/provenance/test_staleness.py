"""Results follow what the environment reads, through whole studies."""

import os
import shutil
import sqlite3
from contextlib import closing

import gymnasium
import pytest

import sourcepick as sp

HOOK = "        misbehave(self.env.unwrapped.goal)\n"
RUNS = 6


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def reused(folder):
    return sp.measure(folder, workers=1).runs_reused


@pytest.fixture
def folder(toy_study):
    return toy_study(goals=(1, 2), repeats=1, source_episodes=2, target_episodes=1).folder


def test_what_only_a_late_run_reads_is_tracked_and_found_again_when_changed_back(
    folder, tmp_path, monkeypatch
):
    monkeypatch.syspath_prepend(tmp_path)
    (helper := tmp_path / "late_helper.py").write_text("RATE = 1\n")
    (data := tmp_path / "data.json").write_text("1")
    late = f"        if self.env.unwrapped.goal == 2: import late_helper; open({str(data)!r}).read()\n"
    edit(folder / "toy.py", HOOK, late)
    assert reused(folder) == 0
    study = sp.Study(folder)
    assert {helper, data} <= set(study.files())
    helper.write_text("RATE = 1  # as before\n")
    assert study.status().transfers.done == 2
    helper.write_text("RATE = 0.95\n")
    with pytest.raises(sp.InputError, match=r"late_helper\.py changed"):
        study.table()
    assert reused(folder) == 0
    helper.write_text("RATE = 1\n")
    assert reused(folder) == RUNS
    data.write_text("2")
    assert study.status().changed_files == [str(data)]


def test_a_log_that_the_environment_keeps_costs_nothing_and_nor_does_moving_the_study(folder, tmp_path):
    keep = "        open(__file__ + '.log', 'a').write('.'); open(__file__ + '.log').read()\n"
    edit(folder / "toy.py", "        self.goal, self.noise =", keep + "        self.goal, self.noise =")
    assert reused(folder) == 0
    moved = shutil.move(folder, tmp_path / "moved")
    assert sp.Study(moved).status().changed_files == []
    assert reused(moved) == RUNS


def test_a_file_that_the_code_makes_once_counts_only_when_someone_else_changes_it(folder):
    make = "if not os.path.exists(made := __file__ + '.json'): open(made, 'w').close()\nopen(made).read()\n"
    edit(folder / "toy.py", "import sourcepick as sp\n", f"import sourcepick as sp\n{make}")
    assert [reused(folder), reused(folder)] == [0, RUNS]
    (made := folder / "toy.py.json").write_text("2")
    os.utime(made, (later := made.stat().st_mtime + 1, later))
    assert reused(folder) == 0


def test_a_cache_costs_nothing_and_an_optional_file_counts_once_it_appears(folder):
    load = "np.load(made) if os.path.exists(made := __file__ + '.npy') else np.save(made, 1)\n"
    edit(folder / "toy.py", "import sourcepick as sp\n", f"import sourcepick as sp\n{load}")
    edit(
        folder / "toy.py",
        HOOK,
        "        self.env.unwrapped.goal == 2 and os.path.exists(__file__ + '.ini')\n",
    )
    assert [reused(folder), reused(folder)] == [0, RUNS]
    (folder / "toy.py.ini").touch()
    assert sp.Study(folder).status().changed_files == ["toy.py.ini"]
    assert reused(folder) == 0


def test_a_copy_of_the_project_follows_its_own_files(folder, tmp_path):
    read = "open(os.path.dirname(os.path.dirname(__file__)) + '/{}').read()\n"
    edit(folder / "toy.py", "import sourcepick as sp\n", f"import sourcepick as sp\n{read.format('early')}")
    edit(folder / "toy.py", HOOK, f"        self.env.unwrapped.goal == 2 and {read.format('late')}")
    for name in ("early", "late"):
        (folder.parent / name).write_text("1")
    reused(folder)
    edited, copy = (shutil.copytree(folder.parent, tmp_path / name) for name in ("edited", "copy"))
    (edited / "late").write_text("2")
    assert sp.Study(edited / "study").status().changed_files == [str(edited / "late")]
    assert reused(edited / "study") == 0
    (folder.parent / "early").write_text("2")
    (folder.parent / "late").unlink()
    assert reused(copy / "study") == RUNS


def test_reading_another_file_is_a_change_though_no_file_is_edited(folder, monkeypatch):
    edit(
        folder / "toy.py",
        "import sourcepick as sp\n",
        "import sourcepick as sp\nopen(os.environ['WORLD']).read()\n",
    )
    for name in ("a.json", "b.json"):
        (folder / name).write_text(f'"{name}"')
    for name, expected in (("a.json", 0), ("b.json", 0), ("a.json", RUNS)):
        monkeypatch.setenv("WORLD", str(folder / name))
        assert reused(folder) == expected


def test_a_declared_folder_that_gains_or_loses_a_file(folder):
    edit(folder / "study.toml", "[family.grid]", 'files = ["conf"]\n[family.grid]')
    (conf := folder / "conf").mkdir()
    (conf / "a").write_text("")
    reused(folder)
    (conf / "a").rename(conf / "b")
    assert sp.Study(folder).status().changed_files == ["conf/a", "conf/b"]
    assert reused(folder) == 0
    shutil.rmtree(conf)  # shared without its data
    assert sp.Study(folder).status().transfers.done == 2


def test_a_tasks_own_file_costs_only_that_tasks_runs(folder):
    edit(
        folder / "toy.py",
        "self.goal, self.noise = goal, noise",
        "self.goal, self.noise = float(open(goal).read()), noise",
    )
    edit(folder / "study.toml", "goal = [1, 2]", 'goal = ["1.txt", "2.txt"]')
    for goal in (1, 2):
        (folder / f"{goal}.txt").write_text(f"{goal}\n")
    reused(folder)
    (folder / "1.txt").write_bytes(b"1\r\n")
    (folder / "2.txt").write_text("3\n")
    assert reused(folder) == 2  # the first task as a source, and from scratch


@pytest.fixture
def released(tmp_path, request):
    """A study of format 1 whose environment reads scale.txt, of which that format kept no record."""
    if not gymnasium.__version__.startswith("1.4."):
        pytest.skip("Its runs belong to another release of Gymnasium")
    folder = shutil.copytree(request.config.rootpath / "tests/data/format-1-own-code", tmp_path / "old")
    os.utime(folder / "results.sqlite")
    return folder


def test_a_study_of_format_1_is_reused_also_after_a_comment(released):
    before = sp.Study(released).table().transfers
    assert reused(released) == RUNS
    edit(released / "line.py", "import", "# why\nimport")
    assert sp.Study(released).table().transfers.equals(before)
    assert reused(released) == RUNS
    (released / "scale.txt").write_text("2")
    assert sp.Study(released).status().changed_files == ["scale.txt"]
    with closing(sqlite3.connect(released / "results.sqlite")) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (2,)


def test_a_study_of_format_1_is_played_afresh_if_its_data_is_newer(released):
    os.utime(released / "results.sqlite", (0, 0))
    assert reused(released) == 0


class Poles(sp.Family):
    def make(self, parameters):
        return gymnasium.make("CartPole-v1", max_episode_steps=parameters["limit"])

    def revision(self, parameters):
        return os.environ.get(f"REVISION_{parameters['limit']}", "")


def test_a_familys_revision_of_one_task_spares_the_others(tmp_path, monkeypatch):
    def measured():
        study = sp.Study.create(
            Poles, grid={"limit": [3, 4, 5]}, policies={"left": lambda _: 0}, folder=tmp_path, repeats=1
        )
        tally = sp.measure(study, workers=1)
        return tally.runs_done, tally.runs_reused

    assert measured() == (3, 0)
    monkeypatch.setenv("REVISION_4", "mended")
    assert measured() == (1, 2)
