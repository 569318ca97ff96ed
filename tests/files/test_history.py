import numpy as np
import pytest

import sourcepick as sp
from sourcepick import InputError
from sourcepick.files.history import BATCHES, BEHAVIOUR, History, RaceRecord
from sourcepick.selection.evidence import weigh_evidence
from sourcepick.selection.racing.likeness import places


def record(fingerprint="x"):
    return RaceRecord(
        attributes={"g": 1.5}, fingerprints={"a": fingerprint}, episodes=[("a", 0, 1), ("a", 1, 2)]
    )


@pytest.mark.parametrize(
    "observation",
    [
        3,
        np.ones((2, 2), np.float32),
        (1, (2, np.zeros(2))),
        {"at": np.ones(2, np.uint8), "go": {"to": "door"}},
    ],
)
def test_observations_come_back_as_they_were(tmp_path, observation):
    History(tmp_path).add_observations([observation] * 2)
    assert repr(History(tmp_path).observations()) == repr([[observation] * 2])


def test_only_the_first_batches_of_arrays_are_kept(tmp_path):
    history = History(tmp_path)
    assert history.add_observations([object()]) is None
    assert [history.add_observations([n]) for n in range(BATCHES + 1)] == [*range(BATCHES), None]


def test_a_damaged_race_is_left_out_with_a_warning(tmp_path, caplog):
    history = History(tmp_path)
    history.enter({"a": "x"})
    history.store("good", record())
    history.store("stale", record("y"))
    (tmp_path / "races" / "cut.json").write_text('{"attributes": {')
    assert history.table().transfers.to_numpy().tolist() == [["a", "g=1.5", 1.5, 2]]
    assert "cut.json is damaged" in caplog.text


def test_other_folders_and_newer_formats_are_refused(tmp_path):
    (tmp_path / "thesis.tex").touch()
    with pytest.raises(InputError, match=r"holds thesis\.tex"):
        History(tmp_path)
    History(tmp_path / "new").enter({})
    index = tmp_path / "new" / "history.json"
    index.write_text(index.read_text().replace('"format":1', '"format":2'))
    with pytest.raises(InputError, match="newer sourcepick"):
        History(tmp_path / "new").table()


def aiming(folder, seed, *, informative=True):
    """60 policies aim at points of a line, and each of 15 races plays four that no other race does."""
    rng, history = np.random.default_rng(seed), History(folder)
    aims = dict(zip(map("at {}".format, range(60)), np.linspace(-1, 1, 60), strict=True))
    points = np.array(list(aims.values()))
    history.enter(dict.fromkeys(aims, "x"), places(np.abs(points[:, None] - points), 3))
    for goal, names in zip(np.linspace(-1, 1, 15), rng.permutation(list(aims)).reshape(15, 4), strict=True):
        episodes = [(it, 0, rng.normal(0, 0.05) - informative * abs(aims[it] - goal)) for it in names]
        race = RaceRecord(
            attributes={"goal": goal}, fingerprints=dict.fromkeys(names, "x"), episodes=episodes
        )
        history.store(str(goal), race)
    return aims


def test_policies_on_a_line_keep_their_order_also_after_a_race_that_knew_only_names(tmp_path):
    aims = aiming(tmp_path, 0)
    History(tmp_path).enter(dict.fromkeys(aims, "x"))
    table = sp.read_table(tmp_path)
    assert table.source_attributes == [BEHAVIOUR[0]]
    places = table.tasks.set_index("task").loc[list(aims), BEHAVIOUR[0]]
    assert places.is_monotonic_increasing or places.is_monotonic_decreasing


def test_policies_that_act_alike_speak_for_each_other(tmp_path):
    misses = []
    for seed in range(4):
        aims = aiming(tmp_path / str(seed), seed)
        right, left = sp.recommend(tmp_path / str(seed), [{"goal": 0.8}, {"goal": -0.8}])
        misses += [aims[right.source] - 0.8, aims[left.source] + 0.8]
        assert not right.notices
    assert np.abs(misses).mean() < 0.41  # half of a random pick's


def test_likeness_alone_names_no_source(tmp_path):
    for seed in range(20):
        aiming(tmp_path / str(seed), seed, informative=False)
    assert sum(weigh_evidence(sp.read_table(it)).sources_differ for it in tmp_path.iterdir()) <= 3
