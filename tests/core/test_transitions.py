import numpy as np
import pytest

from sourcepick import InputError, Transitions

GOOD = {
    "obs": [[0, 1], [2, 3], [4, 5]],
    "action": [0, 1.0, 1],
    "reward": [[1], [0], [2]],
    "next_obs": [[2, 3], [4, 5], [6, 7]],
    "terminated": [0, 0, 1],
    "truncated": [False, True, False],
}


def test_lists_become_typed_arrays_and_the_two_endings_stay_distinct():
    rows = Transitions(**GOOD)
    assert (len(rows), rows.actions, rows.action.dtype.kind, rows.reward.shape) == (3, 2, "i", (3,))
    assert rows.terminated.tolist() == [False, False, True]
    assert rows.truncated.tolist() == [False, True, False]
    assert Transitions.join([rows[2:], rows[:1]]).reward.tolist() == [2, 1]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"next_obs": [[1], [2], [3]]}, r"obs has shape \(3, 2\) but next_obs has shape \(3, 1\)"),
        ({"reward": [1, 2]}, r"reward has shape \(2,\) but obs has 3 rows"),
        ({"obs": [[0, 1], [2, np.nan], [4, 5]]}, "obs is NaN in step 2"),
        ({"reward": [0, 0, np.inf]}, "reward is inf in step 3"),
        ({"action": [0, 0.5, 1]}, "0.5 in step 2.*discrete"),
        ({"action": np.zeros((3, 2))}, "discrete"),
        ({"action": [-1, 0, 1]}, "number them 0, 1, 2"),
        ({"action": ["left", "right", "left"]}, "action must be numbers"),
        ({"terminated": [0, 2, 0]}, "terminated is 2"),
        ({"actions": 1}, "The task has 1 actions"),
        ({name: [] for name in GOOD}, "empty"),
    ],
)
def test_a_bad_log_is_refused_by_name_and_cause(change, cause):
    with pytest.raises(InputError, match=f"^robot.npz: .*{cause}"):
        Transitions(**GOOD | change, name="robot.npz")
