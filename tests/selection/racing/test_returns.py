import numpy as np
import pytest

from sourcepick.selection.racing.returns import Returns


def race(*episodes):
    policy, returns = zip(*episodes, strict=True)
    return Returns(np.array(policy), np.array(returns, float))


def test_a_seed_that_is_lucky_for_all_leaves_the_means():
    returns = race((0, 5), (1, 3), (2, 1), (0, 9), (1, 7))
    assert returns.effects == pytest.approx([-2, 2], abs=1e-4)
    assert returns.means == pytest.approx([7, 5, 3], abs=1e-4)
    assert returns.replay_spread == pytest.approx(np.sqrt(8))


def test_a_fall_is_a_policys_own_until_a_rival_falls_on_that_seed_too():
    before = [(0, 5), (1, 3), (0, 5), (1, 3), (0, -85)]
    alone, confirmed = race(*before), race(*before, (1, -87))
    assert alone.means[0] == pytest.approx(-25) and alone.means[1] > 0
    assert (alone.fallen, confirmed.fallen) == (0, None)
    assert confirmed.means == pytest.approx([-25, -27], abs=1e-3)
