import numpy as np
import pandas as pd
import pytest

from sourcepick import InputError, TransferTable

TASKS = pd.DataFrame({"size": [1.0, 2.0, np.nan], "task": [3, 1, 2]})
TRANSFERS = pd.DataFrame({"source": [1, 1, 3, 2], "target": [2, 2, 2, 1], "benefit": [1, 2, 5, None]})


def test_names_become_text_and_the_callers_frames_are_untouched():
    tasks, transfers = TASKS.copy(), TRANSFERS.copy()
    table = TransferTable(tasks, transfers)
    assert list(table.tasks["task"]) == ["3", "1", "2"]
    assert table.attributes == ["size"]
    table.tasks.loc[0, "size"] = 9
    assert tasks.equals(TASKS)
    assert transfers.equals(TRANSFERS)


def test_repeats_are_averaged_and_blanks_are_unmeasured():
    matrix = TransferTable(TASKS.set_index("task"), TRANSFERS).matrix()
    assert list(matrix.index) == ["3", "1"]
    assert matrix.to_dict("list") == {"2": [5, 1.5]}


@pytest.mark.parametrize(
    ("tasks", "transfers", "message"),
    [
        (TASKS.assign(task=[1, 2, 1]), TRANSFERS, "rows 0 and 2: both are named '1'"),
        (TASKS.assign(task=["1", None, "2"]), TRANSFERS, "row 1: the task has no name"),
        (TASKS.assign(size=np.inf), TRANSFERS, "row 0: size 'inf' is not finite"),
        (TASKS.drop(columns="task"), TRANSFERS, "add a column 'task'"),
        (TASKS, TRANSFERS.assign(target=[2, 2, 7, 1]), "row 2: target '7' is an unknown task"),
        (TASKS, TRANSFERS.assign(benefit=[1, -np.inf, 1, 1]), "row 1: benefit '-inf' is not finite"),
        (TASKS, TRANSFERS.assign(benefit=[1, 1, 1, "good"]), "row 3: benefit 'good' is not a number"),
        ("tasks.csv", TRANSFERS, "must be a DataFrame"),
    ],
)
def test_a_mistake_is_named_with_its_row(tasks, transfers, message):
    with pytest.raises(InputError, match=message):
        TransferTable(tasks, transfers)


def test_the_benefit_cannot_be_a_descriptor():
    with pytest.raises(InputError, match="Unknown pair descriptor 'benefit'"):
        TransferTable(TASKS, TRANSFERS, descriptors=["benefit"])


def test_a_descriptor_holds_numbers_or_flags_but_no_categories():
    rows = TRANSFERS.assign(kind=[None, "near", "far", "far"], same=[True, None, False, True])
    assert TransferTable(TASKS, rows, descriptors="same").descriptors == ("same",)
    with pytest.raises(InputError, match="row 1: kind 'near' is a category"):
        TransferTable(TASKS, rows, descriptors="kind")
