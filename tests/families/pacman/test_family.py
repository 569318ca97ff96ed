import copy
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from PIL import Image

from sourcepick import Budget, InputError, PacMan, Sarsa, save_gif

POLICY = {"weights": np.array([110, 75, 35, 60, 55, 900, 520, 1500.0])}


def test_parameters_may_be_typed_as_text_and_have_defaults():
    task = PacMan().complete({"maze": "3", "ghost_type": " Chaser", "ghosts": 2.0})
    assert task == {"maze": 3, "ghost_type": "chaser", "slowdown": 2, "ghosts": 2}
    assert type(task["ghosts"]) is int


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"gosts": 2}, "Did you mean 'ghosts'"),
        ({"ghost_type": "chase"}, "Did you mean 'chaser'"),
        ({"ghosts": 5}, "ghosts must be a whole number from 1 to 4, not 5"),
        ({"ghosts": True}, "not True"),
        ({"slowdown": 1.5}, "slowdown must be a whole number"),
        ({"maze": 0}, "or the path of a maze file"),
        ({"maze": "nowhere.txt"}, "nowhere.txt"),
    ],
)
def test_a_bad_parameter_is_named(parameters, message):
    with pytest.raises(InputError, match=message):
        PacMan().complete(parameters)


def test_a_task_has_17_attributes_and_reports_its_maze_file(family):
    attributes = family.attributes({"maze": "odd.txt", "ghost_type": "random", "slowdown": 3, "ghosts": 1})
    assert len(attributes) == 17
    assert list(attributes.values())[:5] == [1, 3, 0, 1, 0]
    assert family.files({"maze": "odd.txt"}) == [family.folder / "odd.txt"]
    assert family.files({"maze": 1}) == []


def test_describing_a_task_loads_no_numba():
    code = "import sys, sourcepick as sp; sp.PacMan().attributes({}); sp.Sarsa(); assert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.filterwarnings("error")
def test_the_registered_environment_passes_gymnasiums_checker():
    env = gymnasium.make("sourcepick.families.pacman.register:PacMan-v0", maze=2, render_mode="rgb_array")
    check_env(env.unwrapped)


def test_a_move_into_a_wall_leaves_her_where_she_is():
    env = PacMan().make({})
    before, info = env.reset(seed=0)
    assert info["action_mask"].tolist() == before[:, -1].tolist() == [0, 1, 0, 1]
    np.testing.assert_array_equal(env.step(0)[0], before)
    with pytest.raises(ValueError, match="not 4"):
        env.step(4)
    with pytest.raises(gymnasium.error.ResetNeeded):
        PacMan().make({}).step(1)


def test_a_copy_plays_on_by_itself():
    env = PacMan().make({})
    env.reset(seed=0)
    twin = copy.deepcopy(env)
    ours, theirs = ([game.step(step // 30 % 4)[0] for step in range(200)] for game in (env, twin))
    np.testing.assert_array_equal(ours, theirs)


def test_a_gif_shows_the_game_that_evaluation_plays(family, tmp_path):
    task = {"maze": "odd.txt"}
    agent = Sarsa(features="given").start(lambda: family.make(task), 0, POLICY)
    score = save_gif(family.make(task, "rgb_array"), agent.act, tmp_path / "game.gif", seed=3)
    expected = agent.evaluate(1, 3)
    assert score == expected.mean_return > 0
    with Image.open(tmp_path / "game.gif") as gif:
        assert gif.n_frames == 1 + -(-expected.steps // 3)
    maze = family.folder / "odd.txt"
    before = maze.read_bytes()
    with pytest.raises(InputError, match="not an earlier figure"):
        save_gif(family.make(task, "rgb_array"), agent.act, maze)
    assert maze.read_bytes() == before


@pytest.mark.parametrize(
    ("task", "steps", "weight_sum", "score"),
    [
        ((1, "standard", 2, 4), 23799, 3212.397561490544, (5805.0, 6482)),
        ((2, "random", 1, 3), 16266, 2385.883230808824, (67.5, 2238)),
        ((3, "chaser", 3, 2), 9851, 2566.2153702565197, (70.0, 392)),
        ((4, "chaser", 4, 4), 27744, 3830.3795238571224, (6267.5, 7591)),
    ],
)
def test_a_seed_gives_the_results_that_stored_studies_rely_on(task, steps, weight_sum, score):
    """If these must change, raise the version of the family or of the learner."""
    parameters = dict(zip(["maze", "ghost_type", "slowdown", "ghosts"], task, strict=True))
    agent = Sarsa(features="given").start(lambda: PacMan().make(parameters), 7, POLICY)
    assert agent.train(Budget(episodes=20)) == (20, steps)
    assert agent.weights()["weights"].sum() == weight_sum
    assert agent.evaluate(4, 11) == score
    assert (PacMan.version, Sarsa.version) == ("1", "1")


def test_only_a_maze_with_two_moves_to_one_neighbour_has_a_revision(family):
    mazes = [1, 2, 3, 4, "odd.txt", "dense.txt", "tight.txt"]
    assert [maze for maze in mazes if family.revision({"maze": maze})] == ["tight.txt"]
