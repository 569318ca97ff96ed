import io

import numpy as np
import pytest

from sourcepick.study.results.store import _pack
from sourcepick.study.runs import Kept


@pytest.mark.parametrize(("filled", "shares"), [(1.0, (1, 1.01)), (0.02, (0, 0.1))])
def test_weights_are_deflated_only_if_they_shrink(filled, shares):
    rng = np.random.default_rng(0)
    weights = rng.standard_normal(50_000, np.float32) * (rng.random(50_000) < filled) + 0
    packed = _pack(Kept({"w": weights}, 0.0, [1]))
    assert shares[0] < len(packed) / weights.nbytes < shares[1]
    assert np.array_equal(np.load(io.BytesIO(packed))["w"], weights)
