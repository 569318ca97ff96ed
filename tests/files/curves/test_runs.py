"""Folders of runs, written by the libraries that users train with."""

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

import sourcepick as sp
from sourcepick.files.curves.paths import read_path, run_folder


def points(folder, **options):
    return sp.import_curves(None, folder, **options).points


def log(folder, *steps_and_returns, tag="eval/mean_reward", formats=("tensorboard",)):
    logger = pytest.importorskip("stable_baselines3.common.logger").configure(str(folder), list(formats))
    for step, value in steps_and_returns:
        logger.record(tag, value)
        logger.record("train/loss", 7.0)
        logger.record("time/total_timesteps", step)
        logger.dump(step)
    logger.close()


def monitor(file, *lengths):
    """An episode of CartPole returns its length."""
    env = pytest.importorskip("stable_baselines3.common.monitor").Monitor(gym.make("CartPole-v1"), str(file))
    for length in lengths:
        env.env._max_episode_steps = length
        env.reset(seed=0)
        for step in range(length):
            env.step(step % 2)
    env.close()


def test_a_real_training_reads_as_stable_baselines3_reads_it(tmp_path):
    sb3 = pytest.importorskip("stable_baselines3")
    from stable_baselines3.common import env_util, logger, results_plotter
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    run = str(tmp_path / "a_to_b" / "seed3")
    model = sb3.PPO(
        "MlpPolicy", env_util.make_vec_env("CartPole-v1", 2, monitor_dir=run), n_steps=64, n_epochs=1
    )
    model.set_logger(logger.configure(run, ["csv", "tensorboard"]))
    model.learn(384).logger.close()
    episodes, events, table = (
        points(tmp_path, pattern="{source}_to_{target}/seed{seed}", format=format)
        for format in (None, "tensorboard", "csv")
    )
    theirs = results_plotter.ts2xy(results_plotter.load_results(run), "timesteps")
    np.testing.assert_allclose(episodes[["step", "return"]].T, theirs)
    logged = [
        (event.step, event.value) for event in EventAccumulator(run).Reload().Scalars("rollout/ep_rew_mean")
    ]
    for ours in (events, table):
        np.testing.assert_allclose(ours[["step", "return"]], logged, rtol=1e-6)
        assert ours.iloc[0, :3].tolist() == ["a", "b", "3"]


def test_monitor_files_are_runs_or_environments_as_the_pattern_says(tmp_path):
    monitor(tmp_path / "a" / "b" / "run1", 2, 3)
    monitor(tmp_path / "a" / "b" / "run2", 4)
    monitor(tmp_path / "a" / "b" / "run3")
    with pytest.raises(sp.InputError, match="two runs, or one run's environments"):
        points(tmp_path, pattern="{source}/{target}")
    read = points(tmp_path, pattern="{source}/{target}/run{seed}")
    assert read[["seed", "step", "return"]].to_numpy().tolist() == [["1", 2, 2], ["1", 5, 3], ["2", 4, 4]]


def test_the_tasks_of_a_folder_of_runs_may_have_any_heading(tmp_path):
    monitor(tmp_path / "runs" / "a_to_b" / "monitor.csv", 5, 5)
    (tmp_path / "tasks.csv").write_text("Env,mass\na,1\nb,2\n")
    curves = sp.import_curves(tmp_path / "tasks.csv", tmp_path / "runs", pattern="{source}_to_{target}")
    assert curves.tasks.to_dict("list") == {"task": ["a", "b"], "mass": [1, 2]}


def test_training_and_evaluation_are_not_mixed(tmp_path):
    monitor(tmp_path / "a" / "b" / "train", 2)
    monitor(tmp_path / "a" / "b" / "eval", 5)
    with pytest.raises(sp.InputError, match="same run"):
        points(tmp_path, pattern="{source}/{target}")
    assert list(points(tmp_path, pattern="{source}/{target}/eval")["return"]) == [5]


def test_a_pattern_with_no_source_names_runs_from_scratch(tmp_path, caplog):
    log(tmp_path / "a_to_b" / "PPO_1", (0, 5.0), (10, 9.0))
    log(tmp_path / "a_to_b" / "PPO_2", (0, 7.0), (10, 11.0))
    log(tmp_path / "baseline_b" / "PPO_1", (0, 0.0), (10, 4.0))
    log(tmp_path / "sweep", (0, 0.0))
    table = sp.import_curves(None, tmp_path, pattern=["{source}_to_{target}", "baseline_{target}"]).table(
        "final"
    )
    assert table.transfers[["benefit", "repeats"]].to_numpy().tolist() == [[6, 2]]
    assert "sweep" in caplog.text


def test_a_run_that_resumes_from_a_checkpoint_replaces_what_came_after(tmp_path):
    log(tmp_path / "source=a" / "target=b", (0, 1.0), (10, 2.0), (20, 3.0), (30, 4.0), (20, 8.0), (20, 10.0))
    assert points(tmp_path)[["step", "return"]].to_numpy().tolist() == [[0, 1], [10, 2], [20, 9]]


def test_a_file_that_is_cut_off_gives_what_it_holds(tmp_path, caplog):
    log(tmp_path / "source=a" / "target=b", (0, 1.0), (10, 2.0), tag="z/score")
    (file,) = tmp_path.rglob("events*")
    file.write_bytes(file.read_bytes()[:-3])
    with pytest.raises(sp.InputError, match=r"--tag.*z/score"):
        points(tmp_path)
    assert list(points(tmp_path, tag="z/score")["return"]) == [1]
    assert "cut off" in caplog.text


def test_a_runs_table_may_be_in_any_order_and_a_link_does_not_repeat_it(tmp_path):
    (run := tmp_path / "source=a" / "target=b" / "run1").mkdir(parents=True)
    (run / "scores.csv").write_text("Wall time,Step,Value\n9.5,20,3\n8.5,10,1\n")
    run.with_name("run2").symlink_to(run)
    assert points(tmp_path)[["step", "return"]].to_numpy().tolist() == [[10, 1], [20, 3]]


def test_scalars_may_be_tensors_as_tensorflow_writes_them(tmp_path):
    writer = pytest.importorskip("tensorboard.summary").Writer(str(tmp_path / "source=a" / "target=b"))
    for step, value in ((5, np.nan), (10, 2.5), (20, 4)):
        writer.add_scalar("charts/episodic_return", value, step)
    writer.close()
    assert points(tmp_path)[["step", "return"]].to_numpy().tolist() == [[10, 2.5], [20, 4]]


def test_paths_that_say_nothing_are_answered_with_an_example(tmp_path):
    (tmp_path / "a" / "b").mkdir(parents=True)
    (tmp_path / "a" / "b" / "progress.csv").write_text("step,return\n0,1\n")
    with pytest.raises(sp.InputError, match=r"a/b/progress\.csv.*--pattern"):
        points(tmp_path)


def test_the_tasks_settle_where_a_name_ends():
    path, pattern = "big_ant_small_ant_2/events", ["{source}_{target}_{seed}"]
    assert read_path(path, pattern, ["small_ant", "big_ant"])[0] == ("big_ant", "small_ant", "2")
    with pytest.raises(sp.InputError, match="two ways"):
        read_path(path, pattern, [])


@pytest.mark.parametrize("name", ["../up", "a=1 b=x%20", "scratch", "seed=3", "line\nbreak.", "迷路"])
def test_any_name_survives_as_one_folder(name):
    folder = run_folder(name, name, 0)
    assert folder.count("/") == 2
    assert read_path(f"{folder}/events", (), ())[0] == (name, name, "0")


def test_tensorboard_reads_what_is_written_for_it(tmp_path):
    reader = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    runs = pd.DataFrame({"source": "a", "target": "b", "seed": 4, "step": [0, 50], "return": [1.5, -2]})
    sp.export_curves(sp.import_curves(None, runs), tmp_path)
    events = reader.EventAccumulator(str(tmp_path / "target=b" / "source=a" / "seed=4")).Reload()
    assert [(event.step, event.value) for event in events.Scalars("eval/mean_reward")] == [(0, 1.5), (50, -2)]


def test_the_files_of_evalcallback_give_mean_returns(tmp_path):
    for seed in (0, 1):
        (run := tmp_path / run_folder("a", "b", seed)).mkdir(parents=True)
        np.savez(run / "evaluations.npz", timesteps=[50, 100], results=[[1, 3], [5, 7 + seed]])
    assert points(tmp_path)[["step", "return"]].to_numpy().tolist() == [
        [50, 2],
        [100, 6],
        [50, 2],
        [100, 6.5],
    ]
    (run / "evaluations.npz").write_bytes(b"PK")
    with pytest.raises(sp.InputError, match=r"evaluations\.npz is damaged"):
        points(tmp_path)


@pytest.mark.parametrize(
    ("path", "target"),
    [
        ("a-b_1/tfevents", "b"),
        ("a-b_2/tfevents", "b_2"),
        ("a-b_2_1/tfevents", "b_2"),
        ("a-b_1/monitor", "b_1"),
    ],
)
def test_the_number_that_ends_a_run_of_stable_baselines3_is_no_part_of_a_task(path, target):
    assert read_path(path, ["{source}-{target}"], ["a", "b", "b_2"])[0] == ("a", target, None)
