import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import ExtraTreesRegressor

import sourcepick as sp
from sourcepick.selection.models.encodings import ENCODINGS


def table_of(tasks, benefit, keep=None, **options):
    """From a matrix of benefits with sources as rows, and a mask of those that were measured."""
    tasks = pd.DataFrame(tasks, index=range(len(benefit))).assign(task=lambda frame: frame.index.astype(str))
    source, target = np.nonzero(np.ones(benefit.shape) if keep is None else keep)
    rows = pd.DataFrame({"source": source, "target": target, "benefit": benefit[source, target]})
    return sp.TransferTable(tasks, rows, **options)


def best(selector, task, **options):
    return selector.rank(task, **options)["source"].iloc[0]


@pytest.fixture(scope="module")
def line():
    """Tasks at x = 0 to 19, where near sources help and far ones hurt. Colour is idle."""
    rng, x = np.random.default_rng(0), np.arange(20.0)
    benefit = 6 - np.abs(x[:, None] - x) + rng.normal(0, 0.2, (20, 20))
    return table_of({"x": x, "colour": rng.choice(["red", "blue"], 20), "fixed": 1}, benefit, gains=True)


@pytest.fixture(scope="module")
def fitted(line):
    return sp.Selector().fit(line)


def test_a_ranking_has_a_row_for_each_new_task_and_source(fitted):
    ranking = fitted.rank(pd.DataFrame({"task": ["no", "001"], "x": [3.1, 15.1], "colour": "red"}))
    assert list(ranking) == ["target", "source", "rank", "benefit", "low", "high", "chance_negative"]
    assert list(ranking["target"]) == ["no"] * 20 + ["001"] * 20
    assert list(ranking["rank"]) == [*range(1, 21)] * 2
    assert ranking["benefit"][:20].is_monotonic_decreasing
    assert (ranking["low"] < ranking["benefit"]).all() and (ranking["benefit"] < ranking["high"]).all()
    assert list(ranking["source"][[0, 20]]) == ["3", "15"]
    assert ranking["benefit"][0] == pytest.approx(5.9, abs=0.7)
    assert ranking["chance_negative"][0] < 0.05 and ranking["chance_negative"][19] > 0.95


def test_the_same_seed_gives_the_same_ranking_whatever_the_order_of_the_rows(line, fitted):
    shuffled = sp.TransferTable(line.tasks, line.transfers.sample(frac=1, random_state=0), gains=True)
    task = {"x": 4.5, "colour": "red"}
    pd.testing.assert_frame_equal(sp.Selector().fit(shuffled).rank(task), fitted.rank(task))


@pytest.mark.parametrize(
    ("model", "encoding"),
    [("linear", "absolute"), ("m5p", "difference"), (ExtraTreesRegressor(20), None)],
)
def test_other_models_find_a_near_source(line, model, encoding):
    assert best(sp.Selector(model, encoding=encoding).fit(line), {"x": 4, "colour": "red"}) in "345"


def test_nearest_weighs_attributes_evenly_or_as_they_are():
    table = table_of({"small": [0, 1, 0.5], "big": [100, 140, 0]}, np.ones((3, 3)))
    task = {"small": 0, "big": 135}
    assert [best(sp.Selector(model).fit(table), task) for model in ("nearest", "nearest-raw")] == ["0", "1"]


def test_the_encodings_are_the_papers():
    source, target = np.array([4.0, 0.0]), np.array([1.0, 1.0])
    found = {name: list(encode(source, target)) for name, encode in ENCODINGS.items()}
    expected = {"relative": [0.75, -1e6], "difference": [3, -1], "ratio": [4, 0], "absolute": [3, 1]}
    assert found == expected | {"squared": [9, 1]}


def test_the_linear_model_survives_columns_of_size_one_over_epsilon():
    flag, x = np.arange(12) % 2, np.arange(1.0, 13)
    selector = sp.Selector("linear").fit(
        table_of({"flag": flag, "x": x}, 1 + 2 * (x[:, None] - x) / x[:, None])
    )
    ranking = selector.rank({"flag": 1, "x": 3})
    assert list(ranking["benefit"]) == pytest.approx(1 + 2 * (x[::-1] - 3) / x[::-1], abs=1e-4)


def test_four_tasks_are_enough_to_prefer_the_nearest():
    goal = np.arange(1.0, 5)
    assert (
        best(sp.Selector().fit(table_of({"goal": goal}, goal - np.abs(goal[:, None] - goal))), {"goal": 4.5})
        == "3"
    )


@pytest.mark.parametrize("model", ["auto", "best-average"])
def test_a_source_is_not_punished_for_being_measured_among_good_ones(model):
    rng = np.random.default_rng(0)
    quality = np.r_[10, 9, 9, 5, np.zeros(26)]
    keep = np.zeros((30, 30), bool)
    keep[:3, 10:], keep[3:, :10], keep[1, :10] = True, True, True
    table = table_of({}, quality[:, None] + rng.normal(0, 20, 30) + rng.normal(0, 0.3, (30, 30)), keep)
    assert best(sp.Selector(model).fit(table), {}) == "0"


def test_one_crashed_run_does_not_rule_the_fit(line):
    rows = line.transfers.copy()
    rows.loc[(rows["source"] == "12") & (rows["target"] == "2"), "benefit"] = -1e9
    ranking = sp.Selector().fit(sp.TransferTable(line.tasks, rows)).rank({"x": 16, "colour": "red"})
    assert ranking["source"][0] == "16" and ranking["low"][0] > 0
    assert "chance_negative" not in ranking


def test_trying_one_source_tells_of_those_that_behave_like_it():
    rng, camp = np.random.default_rng(0), np.resize([1, -1], 30)
    selector = sp.Selector().fit(table_of({}, np.outer(camp, camp) + rng.normal(0, 0.2, (30, 30))))
    before, after = (selector.rank({}, tried).set_index("source") for tried in (None, {"0": -1.0}))
    assert set(after.index[:15]) == {str(odd) for odd in range(1, 30, 2)}
    assert list(after.loc["0", ["benefit", "low", "high", "tried"]]) == [-1, -1, -1, True]
    assert (after["high"] - after["low"]).mean() < 0.7 * (before["high"] - before["low"]).mean()


def test_a_descriptor_is_used_only_when_asked_for():
    benefit = np.random.default_rng(0).normal(size=(15, 15))
    plain = table_of({}, benefit)
    rows = plain.transfers.assign(gap=-plain.transfers["benefit"])
    new = pd.DataFrame({"source": range(15), "gap": np.where(np.arange(15) == 7, -2.0, 0.0)})
    asked, unasked = (sp.TransferTable(plain.tasks, rows, descriptors=names) for names in (["gap"], []))
    assert best(sp.Selector().fit(asked), {}, pairs=new) == "7"
    pd.testing.assert_frame_equal(sp.Selector().fit(unasked).rank({}), sp.Selector().fit(plain).rank({}))


def test_the_attribute_that_matters_is_named(fitted):
    importance = fitted.importance()
    assert importance["attribute"][0] == "x" and importance["importance"][0] > 0.9
    assert fitted.drivers({"x": 1, "colour": "red"}, "1")["attribute"][0] == "x"


def test_a_task_unlike_those_measured_gets_a_notice_and_wider_intervals(fitted):
    tasks = pd.DataFrame(
        {"task": list("abcd"), "x": [5, 60, 5, None], "colour": ["RED", "red", "green", "red"]}
    )
    notices = fitted.notices(tasks)
    assert notices["a"] == []
    assert "outside what was measured (0 to 19)" in notices["b"][0]
    assert "'green' is a category that no measured task has" in notices["c"][0]
    assert "x is not given" in notices["d"][0]
    widths = fitted.rank(tasks).eval("width = high - low").groupby("target")["width"].mean()
    assert widths["b"] > 3 * widths["a"]


@pytest.mark.parametrize(
    ("task", "tried", "message"),
    [
        ({"x": 1, "color": "red"}, None, "Did you mean 'colour'"),
        ({"x": 1}, None, "No value is given for colour"),
        ({"x": "one", "colour": "red"}, None, "x must be a number, but is 'one'"),
        ({"x": 1, "colour": "red"}, {"77": 1}, "Unknown source '77'"),
        ({"x": 1, "colour": "red"}, {"7": "good"}, "benefit of '7' must be a number"),
    ],
)
def test_a_mistake_in_the_new_task_is_named(fitted, task, tried, message):
    with pytest.raises(sp.InputError, match=message):
        fitted.rank(task, tried)


def test_too_little_data_is_refused():
    with pytest.raises(sp.InputError, match="Too little data"):
        sp.Selector().fit(table_of({}, np.eye(2)))


VALUES = st.sampled_from(
    [[0, -1.5, 1e12, None], ["a", "b", None], [True, False], [3], [None], [0, 0, 0, 1, 900]]
)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(
    st.integers(3, 8), st.lists(VALUES, max_size=3), st.sampled_from([0, 1e-9, 1, 1e9]), st.integers(0, 99)
)
def test_any_table_gives_a_finite_ranking(size, columns, scale, seed):
    rng = np.random.default_rng(seed)
    tasks = {
        f"a{n}": [values[i] for i in rng.integers(len(values), size=size)] for n, values in enumerate(columns)
    }
    keep = rng.random((size, size)) < rng.random()
    keep[:3, :2] = True
    table = table_of(tasks, scale * rng.integers(-2, 3, (size, size)), keep, gains=True)
    for model in ("auto", "linear", "m5p", "nearest", "best-average", "random"):
        selector = sp.Selector(model).fit(table)
        ranking = selector.rank(table.tasks, pd.DataFrame({"source": [1], "target": [0], "benefit": [scale]}))
        assert np.isfinite(ranking[["benefit", "low", "high", "chance_negative"]]).all(axis=None)
        assert (ranking["low"] <= ranking["high"]).all()
        assert np.isfinite(selector.drivers(table.tasks[:1], "0")["effect"]).all()


def lost_share(made):
    """Of what the best source for each task gains over the best single source, the share that the picks lose."""
    picks = sp.Selector().fit(made.table).rank(made.new).query("rank == 1")
    picked = np.mean(
        [made.truth.loc[source, target] for source, target in picks[["source", "target"]].to_numpy()]
    )
    return (made.truth.max().mean() - picked) / (made.truth.max().mean() - made.truth.mean(axis=1).max())


def test_tasks_are_routed_among_a_few_specialists_and_a_generalist(benchmark_module):
    case = benchmark_module("selection_worlds").case
    assert np.mean([lost_share(case("smooth", 32, seed, "specialists")) for seed in range(4)]) < 0.2


def test_a_history_of_races_beats_the_best_single_policy(benchmark_module):
    case = benchmark_module("selection_worlds").case
    assert np.mean([lost_share(case("smooth", 30, seed, "races")) for seed in range(4)]) < 0.5


def test_a_belief_has_the_rankings_means_and_widths(fitted):
    sources, mean, covariance = fitted.belief({"x": 4.5, "colour": "red"})
    ranking = fitted.rank({"x": 4.5, "colour": "red"}).set_index("source").loc[sources]
    assert mean == pytest.approx(ranking["benefit"])
    assert 2.563 * np.sqrt(np.diag(covariance)) == pytest.approx(ranking["high"] - ranking["low"], rel=0.01)
    assert np.linalg.eigvalsh(fitted.belief({"x": None, "colour": None}).covariance).min() > 0


def test_a_single_source_is_ranked():
    keep = np.zeros((6, 6), bool)
    keep[0] = True
    assert (
        best(sp.Selector().fit(table_of({"x": range(6)}, np.arange(36.0).reshape(6, 6), keep)), {"x": 2})
        == "0"
    )


@pytest.mark.parametrize("model", ["auto", "linear"])
def test_nothing_is_predicted_past_a_ceiling_until_a_trial_passes_it(model):
    x = np.arange(20.0)
    returns = np.minimum(700 - 40 * np.abs(x[:, None] - x), 500)
    selector = sp.Selector(model).fit(table_of({"x": x}, returns))
    ranking = selector.rank({"x": 2.5})
    assert ranking[["benefit", "low", "high"]].max(axis=None) == 500
    unclipped = selector.belief({"x": 2.5})
    assert ranking["source"][0] == unclipped.sources[unclipped.mean.argmax()]
    assert selector.rank({"x": 2.5}, tried={"3": 900}).set_index("source").loc["3", "benefit"] == 900


def test_a_highest_score_that_few_targets_reach_is_no_ceiling():
    size = np.repeat([1.0, 2.0, 3.0], 4)
    table = table_of({"size": size, "idle": np.tile(np.arange(4.0), 3)}, np.tile(size, (12, 1)))
    assert sp.Selector().fit(table).rank({"size": 4, "idle": 1})["high"].min() > 3
