import itertools

import pandas as pd

from sourcepick import TransferTable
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
