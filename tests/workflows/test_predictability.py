import itertools

import numpy as np
import pandas as pd
import pytest

from sourcepick import InputError, TransferTable
from sourcepick.report.statistics import between_tasks
from sourcepick.workflows import predictability


def test_a_large_table_is_validated_on_a_stated_sample_that_keeps_its_few_sources(monkeypatch):
    monkeypatch.setattr(predictability, "FEWEST_PAIRS", 10)
    monkeypatch.setattr(predictability, "MOST_PAIRS", 24)
    tasks = pd.DataFrame({"task": range(40), "size": range(40)})
    transfers = pd.DataFrame(itertools.product(range(3), range(3, 40)), columns=["source", "target"])
    table = TransferTable(tasks, transfers.assign(benefit=transfers["source"] + transfers["target"] / 100))
    validation, _ = predictability.predictability(table, between_tasks(table), ())
    assert "a random 3 sources and 8 targets" in validation.method
    assert list(validation.losses["best-average"]) == [0] * 8
    assert list(validation.picked // 1) == [2] * 8


def test_a_failing_model_is_an_error_and_not_too_little_data():
    class Broken:
        def fit_pairs(self, pairs, benefit, rng):
            pass

        def predict_pairs(self, pairs):
            return np.full(len(pairs), np.nan)

    transfers = pd.DataFrame(itertools.product(range(5), range(5)), columns=["source", "target"])
    table = TransferTable(pd.DataFrame({"task": range(5)}), transfers.assign(benefit=transfers["source"]))
    with pytest.raises(InputError, match="one finite number"):
        predictability.predictability(table, between_tasks(table), [Broken()])
