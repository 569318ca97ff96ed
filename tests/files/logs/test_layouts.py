"""Logs whose columns and rows are not laid out as we would have done it."""

import io

import numpy as np
import pandas as pd
import pytest

import sourcepick as sp


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "log.csv").write_text(
            content if isinstance(content, str) else content.to_csv(index=False)
        )
        return sp.read_logs(tmp_path / "log.csv", **options)

    return read


def moves(rows):
    return sorted(zip(rows.obs[:, 0].tolist(), rows.next_obs[:, 0].tolist(), strict=True))


def buildings(hours=40):
    """Three buildings sorted by time. Each warms by a degree an hour from its own level."""
    hour, place = np.divmod(np.arange(3 * hours), 3)
    return pd.DataFrame(
        {
            "timestamp": pd.Timestamp("2024-01-12") + pd.to_timedelta(hour, unit="h"),
            "building": np.array(["mill", "barn", "hall"])[place],
            "temperature": 100.5 * place + hour,
            "state_of_charge": place + hour / 100,
            "action": np.where(hour % 2, "heat", "idle"),
            "reward": -1.0,
        }
    )


@pytest.mark.parametrize(
    ("change", "options"),
    [
        (lambda t: t, {}),
        (lambda t: t.sample(frac=1, random_state=0), {}),
        (lambda t: t.assign(timestamp=t["timestamp"].dt.strftime("%d/%m/%Y %H:%M"))[::-1], {}),
        (lambda t: t.drop(columns="timestamp").rename(columns={"building": "site_id"}), {}),
        (lambda t: t.drop(columns="timestamp").sort_values("building", kind="stable"), {}),
        (lambda t: t.drop(columns="timestamp"), {"episode": "Building"}),
        (lambda t: t.drop(columns="building"), {"environments": 3}),
    ],
)
def test_rows_are_chained_within_each_system(read, change, options):
    rows = read(change(buildings()), **options)
    assert (len(rows), rows.columns, rows.action_labels) == (
        117,
        ("temperature", "state_of_charge"),
        ("heat", "idle"),
    )
    np.testing.assert_allclose(rows.next_obs - rows.obs, [[1, 0.01]] * 117)
    assert (rows.truncated.sum(), rows.terminated.any()) == (3, False)


@pytest.mark.parametrize(
    ("dropped", "remedy"), [(["building"], "--episode"), (["building", "timestamp"], "--environments 3")]
)
def test_systems_that_nothing_tells_apart_are_refused(read, dropped, remedy):
    with pytest.raises(sp.InputError, match=remedy):
        read(buildings().drop(columns=dropped))


def test_no_step_spans_a_missing_row_or_a_blank_cell(read, caplog):
    table = buildings().drop(index=30)
    table.loc[61, "temperature"] = np.nan
    rows = read(table)
    assert len(rows) == 117 - 4
    np.testing.assert_allclose((rows.next_obs - rows.obs)[:, 0], 1)
    assert "row 62: temperature is blank" in caplog.text


def test_interleaved_episodes_keep_all_their_steps(read):
    rows = read(
        "episode,obs,action,reward,terminated\n0,0,0,0,0\n1,10,1,0,0\n0,1,1,1,1\n1,11,0,0,0\n1,12,0,1,1\n"
    )
    assert moves(rows) == [(0, 1), (1, 1), (10, 11), (11, 12), (12, 12)]


def test_a_clock_that_starts_again_ends_an_episode(read):
    rows = read("t,obs,action,reward\n0,0,0,0\n1,1,0,0\n2,2,0,0\n0,10,0,0\n1,11,0,0\n2,12,0,0\n")
    assert moves(rows) == [(0, 1), (1, 2), (10, 11), (11, 12)]


def test_a_row_with_only_an_observation_closes_its_episode(read):
    text = "episode_id,state_0,action,reward\n0,0,0,-1\n0,1,1,0\n0,2,,\n1,5,1,-1\n1,6,,\n"
    with pytest.raises(sp.InputError, match="--done terminated"):
        read(text)
    rows = read(text, done="terminated")
    assert (moves(rows), rows.terminated.tolist()) == ([(0, 1), (1, 2), (5, 6)], [False, True, True])


def test_short_names_and_actions_from_one(read):
    rows = read("s,a,r,sp\n1,1,0,2\n2,2,0,3\n3,1,5,1\n")
    assert (moves(rows), rows.action.tolist()) == ([(1, 2), (2, 3), (3, 1)], [1, 2, 1])


def test_episode_starts_are_as_doubtful_as_a_lone_done():
    log = {"obs": [0, 1, 5, 6], "actions": [0] * 4, "rewards": [0] * 4, "episode_starts": [1, 0, 1, 0]}
    with pytest.raises(sp.InputError, match="only 'episode_starts'"):
        sp.read_logs(log)
    assert sp.read_logs(log, done="terminated").terminated.tolist() == [False, True, False]


def test_a_clock_is_no_observation(read):
    rows = read("time,x,action,reward,next_time,next_x\n0,5,0,0,1,6\n1,6,1,0,2,7\n")
    assert rows.columns == ("x",)


def test_one_partner_among_many_columns_is_not_taken_for_the_observation(read):
    text = "x,y,z,action,reward,next_x,terminated\n0,1,2,0,0,1,0\n1,2,3,1,0,2,1\n"
    with pytest.raises(sp.InputError, match="x may be the whole observation, or y, z"):
        read(text)
    assert read(text, observation="x").columns == read(text, ignore="y,z").columns == ("x",)


def test_options_name_every_part_and_the_rest_is_reported(read, caplog):
    caplog.set_level("INFO")
    text = "p1,p2,q1,q2,left,right,pay,over,operator\n0,1,2,3,0.5,-1,7,0,A\n2,3,4,5,0.1,1,8,1,B\n"
    rows = read(
        text,
        observation="p?",
        next_observation="q*",
        action=["right", "left"],
        reward="PAY",
        terminated="over",
    )
    assert (rows.next_obs.tolist(), rows.action.tolist()) == ([[2, 3], [4, 5]], [[-1, 0.5], [1, 0.1]])
    assert "observation: p1, p2; next observation: q1, q2; action: right, left; reward: pay" in caplog.text
    assert "left out operator" in caplog.text
    with pytest.raises(sp.InputError, match="Did you mean 'pay'"):
        read(text, reward="pai")


def test_words_are_categories_in_any_letter_case(read):
    text = "mode,on,next_mode,next_on,action_1,action_0,reward\neco,true,Boost,no,1.5,2,0\nboost ,False,ECO,yes,0,1,0\n"
    for rows in (read(text), sp.read_logs(pd.read_csv(io.StringIO(text)))):
        assert [word.lower() for word in rows.categories["mode"]] == ["boost", "eco"]
        assert (rows.obs.tolist(), rows.next_obs.tolist()) == ([[1, 1], [0, 0]], [[0, 0], [1, 1]])
        assert rows.action.tolist() == [[2, 1.5], [1, 0]]


@pytest.mark.parametrize("time_first", [True, False])
@pytest.mark.parametrize("observations", [30, 31])
def test_arrays_with_an_axis_for_environments(time_first, observations):
    obs = (np.arange(observations)[:, None] + [0, 100, 200])[..., None]
    log = {"obs": obs, "action": np.zeros((30, 3)), "reward": np.zeros((30, 3))}
    rows = sp.read_logs(log if time_first else {name: values.swapaxes(0, 1) for name, values in log.items()})
    assert (rows.next_obs - rows.obs).ravel().tolist() == [1] * 3 * (observations - 1)


def test_switches_make_one_discrete_choice(read):
    rows = read("obs,next_obs,action_fan,action_pump,reward\n0,1,true,0,0\n1,2,false,1,0\n")
    assert (rows.action.tolist(), rows.action_labels) == ([1, 0], ((0, 1), (1, 0)))


def test_a_date_and_a_time_of_day_make_one_clock(read):
    hours = ["2024-01-02,00:00,3", "2024-01-01,22:00,1", "2024-01-01,23:00,2", "2024-01-02,01:00,4"]
    rows = read("date,time,x,action,reward\n" + "".join(f"{hour},0,0\n" for hour in hours))
    assert moves(rows) == [(1, 2), (2, 3), (3, 4)]


def test_an_episode_may_be_numbered_only_on_its_first_row(read):
    rows = read("episode,obs,action,reward,terminated\n1,1,0,0,0\n,2,0,0,0\n,3,0,0,0\n2,7,0,0,0\n,8,0,0,0\n")
    assert moves(rows) == [(1, 2), (2, 3), (7, 8)]


def test_names_that_are_only_like_those_of_a_part(read):
    assert read("state_id,action,reward\n1,0,0\n2,1,0\n1,1,0\n").columns == ("state_id",)
    assert read("obs_0,next_obs_0,s,action,reward\n1,2,5,0,0\n2,3,7,1,0\n").columns == ("obs_0",)
    with pytest.raises(sp.InputError, match="no column 'reward'"):
        read("r,v,next_r,next_v,action,cost\n1,5,2,6,0,0\n")


def test_a_cost_is_a_reward_with_its_sign_changed(read, caplog):
    log = "x,action,energy_cost\n0.5,0,3\n1.5,1,0\n2.5,0,2\n"
    with pytest.raises(sp.InputError, match="--cost if lower is better"):
        read(log)
    rows = read(log, cost="energy_cost")
    assert (rows.reward.tolist(), rows.columns) == ([-3, 0], ("x",))
    assert "--cost" not in caplog.text
    assert read(log, reward="energy_cost").reward.tolist() == [3, 0]
    assert "will seek a high energy_cost" in caplog.text
