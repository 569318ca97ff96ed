"""The main job on the real game: measure, recommend, save the policy and use it."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sourcepick as sp
from sourcepick.workflows.targets import describe_targets

MAZES = Path(sp.__file__).parent / "families" / "pacman" / "mazes"
STUDY = """
[family]
name = "pacman"
[family.grid]
maze = [1, "mine.txt"]
ghost_type = ["standard", "chaser"]
ghosts = [1, 4]
[measure]
source_episodes = 60
checkpoints = 3
checkpoint_episodes = 2
target_episodes = 2
eval_episodes = 1
repeats = 2
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pacman")
    (folder / "study.toml").write_text(STUDY)
    shutil.copy(MAZES / "2.txt", folder / "mine.txt")
    assert sp.measure(folder).runs_done == (8 + 8 + 56) * 2
    return folder


def test_a_new_task_gets_the_attributes_that_measuring_would_give_it(folder):
    given = pd.DataFrame([{"maze": "mine.txt", "ghost_type": "Chaser", "ghosts": "4"}])
    new, measured = describe_targets(folder, given), sp.Study(folder).tasks()
    assert new.shape == (1, 18)
    assert new.iloc[0].to_dict() == measured.iloc[-1].to_dict()


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ({"maze": 1, "ghost_type": "random", "gosts": 2}, "Did you mean 'ghosts'"),
        ({"maze": 1, "ghosts": 2}, "needs ghost_type="),
        ({"maze": 1, "ghost_type": "random", "ghosts": "many"}, "ghosts must be"),
    ],
)
def test_a_bad_new_task_is_named(folder, task, message):
    with pytest.raises(sp.InputError, match=message):
        sp.recommend(folder, task)


def test_a_saved_policy_loads_acts_and_keeps_training(folder, tmp_path):
    task = {"maze": 3, "ghost_type": "random", "ghosts": 2}
    (advice,) = sp.recommend(folder, task, save_policy=tmp_path / "best.npz")
    stored = sp.Study(folder).policy(advice.ranking["source"][0])["weights"]
    agent = sp.load_policy(tmp_path / "best.npz", lambda: sp.PacMan().make(task))
    np.testing.assert_array_equal(agent.weights()["weights"], stored)
    env = sp.PacMan().make(task)
    assert env.action_space.contains(agent.act(env.reset(seed=0)[0]))
    assert agent.train(sp.Budget(episodes=3)).episodes == 3
    assert not np.array_equal(agent.weights()["weights"], stored)


def test_an_edited_maze_makes_only_its_own_results_stale(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "moved")
    shutil.copy(MAZES / "3.txt", copy / "mine.txt")
    assert len(sp.Study(copy).table().transfers) == 4 * 3
    assert sp.measure(copy).runs_reused == (4 + 4 + 12) * 2


def test_a_study_and_a_policy_of_format_1_still_open():
    old = Path(__file__).parents[1] / "data" / "format-1"
    gains = sp.Study(old).table().transfers
    pd.testing.assert_frame_equal(gains, pd.read_csv(old / "expected.csv"), check_dtype=False)
    weights = sp.load_policy(old / "policy.npz").weights()["weights"]
    np.testing.assert_array_equal(weights, sp.Study(old).policy("ghosts=1")["weights"])


def test_the_shipped_table_takes_a_new_maze(tmp_path):
    sp.init_study("pacman-table", tmp_path)
    shutil.copy(MAZES / "2.txt", tmp_path / "mine.txt")
    table = sp.read_table(tmp_path)
    assert (len(table.tasks), len(table.attributes), len(table.transfers), table.gains) == (
        192,
        17,
        36_672,
        True,
    )
    task = {"maze": "mine.txt", "ghost_type": "random", "slowdown": 4, "ghosts": 2}
    (advice,) = sp.recommend(tmp_path, task, model="nearest")
    assert advice.ranking["source"][0] == "maze=2 ghost_type=random slowdown=4 ghosts=2"
