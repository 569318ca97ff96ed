import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sourcepick import Cover, InputError


def line(count):
    return pd.DataFrame({"task": [f"{n:03}" for n in range(count)], "x": np.linspace(0, 1, count)})


def train(cover, matrix, count):
    chosen = []
    for _ in range(count):
        chosen.append(int(source := cover.ask()))
        cover.tell(source, pd.Series(matrix[chosen[-1]], line(len(matrix))["task"]))
    return chosen


def test_assigns_each_task_its_best_scored_policy():
    cover = Cover(line(4))
    assert cover.assignment()[["source", "score"]].isna().all(axis=None)
    cover.tell("000", pd.Series({"000": 5, "001": -3, "002": np.nan}))
    cover.tell("003", pd.Series(dtype=float))
    cover.tell("002", pd.Series({"002": -9, "001": -4, "000": 1}))
    cover.tell("002", {"001": 0})
    found = cover.assignment()
    assert found[:3].to_numpy().tolist() == [["000", "000", 5], ["001", "002", -2], ["002", "002", -9]]
    assert found.loc[3, ["source", "score"]].isna().all()
    assert cover.ask() == "001"


def test_starts_in_the_middle():
    assert Cover(line(11)).ask() == "005"


def test_spreads_along_the_attribute_that_matters():
    tasks = line(60).assign(**{name: np.random.default_rng(n).random(60) for n, name in enumerate("abc")})
    x = tasks["x"].to_numpy()
    matrix = -np.abs(x[:, None] - x)
    # At best, 6 sources leave a mean distance of 1/24. Random ones leave about 1/12.
    assert matrix[train(Cover(tasks), matrix, 6)].max(0).mean() > -1 / 17


def test_trains_where_good_policies_come_from():
    rng = np.random.default_rng(0)
    tasks = line(60).assign(other=rng.random(60))
    x = tasks["x"].to_numpy()
    matrix = np.outer(x, 1 + x) + rng.normal(0, 0.05, (60, 60))
    assert np.median(x[train(Cover(tasks), matrix, 8)[2:]]) > 0.85


def test_turns_to_the_tasks_that_are_still_below_the_cap():
    cover, x = Cover(line(41)), np.linspace(0, 1, 41)
    for number in (0, 10, 20):
        scores = np.minimum(500, 1500 - 3000 * np.abs(x - x[number])).clip(0)
        cover.tell(f"{number:03}", pd.Series(scores, line(41)["task"]))
    assert int(cover.ask()) > 26


def test_the_order_and_scale_of_scores_do_not_matter():
    tasks, matrix = line(30), np.random.default_rng(0).normal(size=(30, 30)).cumsum(1)
    chosen, resumed = train(Cover(tasks, seed=2), matrix, 5), Cover(tasks, seed=2)
    for number in chosen[3::-1]:
        resumed.tell(f"{number:03}", pd.Series(matrix[number] * 1e-6 - 3, tasks["task"])[::-1])
    assert int(resumed.ask()) == chosen[4]


@pytest.mark.filterwarnings("error")
@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(
    st.integers(1, 5),
    st.booleans(),
    st.sampled_from(["noise", "holes", "constant", "failed", "offsets", "own"]),
)
def test_asks_for_each_task_once_whatever_the_scores(count, attributes, kind):
    noise = np.random.default_rng(count).normal(size=(count, count))
    matrix = {
        "noise": noise,
        "holes": np.where(noise > 0, noise, np.nan),
        "constant": np.zeros_like(noise),
        "failed": noise * np.nan,
        "offsets": np.arange(count)[:, None] + np.zeros(count),
        "own": np.eye(count),
    }[kind]
    cover = Cover(line(count) if attributes else line(count)[["task"]])
    assert sorted(train(cover, matrix, count)) == list(range(count))
    with pytest.raises(InputError, match=f"only {count} tasks"):
        cover.ask()


def test_keeps_to_the_named_sources():
    cover = Cover(line(9), sources=["001", "006", "008"])
    assert sorted(train(cover, np.eye(9), 3)) == [1, 6, 8]
    assert len(cover.assignment().dropna()) == 9


@pytest.mark.parametrize(
    ("source", "scores", "message"),
    [
        ("01", {"000": 1}, "Did you mean '001'"),
        ("001", {"nowhere": 1}, "Unknown task 'nowhere'"),
        ("001", {"000": "high"}, "'high' is not a finite number"),
        ("001", [1, 2, 3], "Series indexed by task name"),
    ],
)
def test_bad_scores_are_refused_and_leave_no_trace(source, scores, message):
    cover = Cover(line(3))
    with pytest.raises(InputError, match=message):
        cover.tell(source, scores)
    assert cover.ask() == "001"


def test_integer_task_ids_come_back_as_integers():
    tasks = pd.DataFrame({"x": [3, 1, 2]}, pd.Index([30, 10, 20], name="task"))
    cover = Cover(tasks)
    source = cover.ask()
    assert source == 20
    cover.tell(source, tasks["x"])
    assert cover.assignment().to_numpy().tolist() == [[30, 20, 3], [10, 20, 1], [20, 20, 2]]
