import numpy as np
import pandas as pd
import pytest

from sourcepick import TransferTable
from sourcepick.report.contents import Contents, Validation
from sourcepick.report.findings import findings
from sourcepick.report.statistics import between_tasks, number, standings

NOISE = np.array([1.0, -1, 1, -1, 1, -1])


def table(rows, gains=True):
    transfers = pd.DataFrame(rows, columns=["source", "target", "benefit"])
    tasks = pd.DataFrame({"task": sorted({*transfers["source"], *transfers["target"]})})
    return TransferTable(tasks, transfers, gains=gains)


def answers(good=5, bad=-1, picked=0, auto=1, simple=5, gains=True):
    """Two sources on six targets. A random pick loses 10."""
    rows = [(s, f"t{t}", level + NOISE[t]) for s, level in (("good", good), ("bad", bad)) for t in range(6)]
    losses = pd.DataFrame({"auto": auto + NOISE, "best-average": simple + 0 * NOISE, "random": 10.0})
    scores = pd.DataFrame(
        {"model": losses.columns, "loss": list(losses.mean()), "baseline": [False, True, True]}
    )
    validation = Validation(scores, losses, pd.Series(picked + NOISE), "", [])
    made = table(rows, gains)
    contents = Contents("", made, between_tasks(made), "t0", "", validation, pd.Series(dtype=float), {})
    return [finding.answer for finding in findings(contents)]


@pytest.mark.parametrize(
    ("case", "answer"),
    [
        ({}, "Yes, on average."),
        ({"bad": -20, "picked": 5}, "Yes, from the right source."),
        ({"bad": -20}, "No: on average it hurts."),
        ({"bad": -4}, "Not clearly."),
        ({"gains": False}, "This table cannot say."),
        ({}, "Yes, better than by simple rules."),
        ({"auto": 4.5}, "Yes, but a simple rule does about as well."),
        ({"auto": 7}, "Yes, but a simple rule does better."),
        ({"auto": 9.5}, "Not reliably."),
        ({}, "Start from “good”."),
        ({"good": -2, "bad": -9}, "None by default: train from scratch."),
        ({"good": 3, "bad": 3}, "None stands out."),
        ({"good": 3, "bad": 3}, "There is nothing to predict."),
    ],
)
def test_the_words_follow_the_evidence(case, answer):
    assert answer in answers(**case)


def test_a_source_gains_nothing_from_easy_targets_or_from_itself():
    rows = [("a", "easy", 100), ("b", "easy", 102), ("b", "hard", 0), ("c", "hard", 6), ("a", "a", 999)]
    ranked = standings(between_tasks(table(rows)))
    assert ranked[["source", "edge", "wins"]].to_numpy().tolist() == [["c", 3, 1], ["a", -1, 0], ["b", -1, 1]]


def test_numbers_read_well_at_any_size():
    values = [-1234.6, 99.96, 0.012345, -0.0, np.nan]
    assert [number(value, "+") for value in values] == ["−1,235", "+100", "+0.0123", "0", "–"]


def test_measuring_good_sources_most_does_not_flatter_a_random_one():
    rows = [("good", f"t{t}", 10) for t in range(6)] + [(f"bad{t}", f"t{t}", -4) for t in range(6)]
    assert "A random source gains −2 " in unvalidated(rows)[0].detail


def unvalidated(rows):
    made = table(rows)
    return findings(
        Contents("", made, between_tasks(made), "t0", "", "too little", pd.Series(dtype=float), {})
    )


def test_the_least_harmful_source_of_a_bad_block_is_not_the_one_to_start_from():
    rows = [("a", "x", -1), ("b", "x", -21), ("c", "y", 5), ("d", "y", 4)]
    assert unvalidated(rows)[2].answer == "Start from “c”."


def test_only_a_sparse_table_has_its_findings_qualified():
    full = [(f"t{s}", f"t{t}", s) for s in range(6) for t in range(6)]
    sparse = [row for row in full if row[2] > 3 or row[1] == "t4"]
    assert not any("among the measured pairs" in finding.detail for finding in unvalidated(full))
    assert all("among the measured pairs" in finding.detail for finding in unvalidated(sparse))
