import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex

from sourcepick import InputError, TransferTable
from sourcepick.core.curve import Curve
from sourcepick.report import figures, style
from sourcepick.report.statistics import curve_band

AWKWARD = r"_$\nosuch{$"


def test_a_curve_starts_at_its_offset_and_its_label_stays_text(tmp_path):
    curve = Curve(np.array([0, 1]), np.array([[0.0, 2], [2, 6]]), "episodes")
    figure = figures.curves({"scratch": curve, AWKWARD: curve}, {AWKWARD: 10})
    assert [line.get_xydata().tolist() for line in figure.axes[0].lines] == [
        [[0, 1], [1, 4]],
        [[10, 1], [11, 4]],
    ]
    figure.savefig(tmp_path / "plain.svg")
    assert AWKWARD in (tmp_path / "plain.svg").read_text()


def test_the_matrix_is_ordered_by_attributes_and_raw_scores_are_centred(tmp_path):
    tasks = pd.DataFrame({"task": [AWKWARD, "b", "c"], "size": [10, 9, 1]})
    transfers = pd.DataFrame({"source": [AWKWARD, "b", "c"], "target": "c", "benefit": [1, 3, 9]})
    figure = figures.matrix(TransferTable(tasks, transfers))
    assert [label.get_text() for label in figure.axes[0].get_yticklabels()] == ["c", "b", AWKWARD]
    assert figure.axes[0].images[0].get_array().ravel().tolist() == [7, 1, -1]
    figure.savefig(tmp_path / "plain.png")


@pytest.mark.parametrize("benefits", [[-3, -1, 0.5, 2, 2], [7, 7], [0]])
def test_a_histogram_counts_every_source(benefits):
    assert sum(bar.get_height() for bar in figures.histogram(benefits).axes[0].patches) == len(benefits)


def test_figures_are_saved_by_suffix(tmp_path):
    figure = figures.coverage(
        pd.DataFrame({"sources": [1, 2], "source": [AWKWARD, "b"], "mean_return": [3, 4]})
    )
    assert style.save(figure, tmp_path / "new" / "a.pdf").read_bytes().startswith(b"%PDF")
    with pytest.raises(InputError, match="figure format"):
        style.save(figure, tmp_path / "a.docx")


@pytest.mark.parametrize("count", [1, 3])
def test_the_figure_of_a_cover_shows_the_generalist_and_cuts_no_text_off(count):
    rounds = pd.DataFrame({"sources": range(1, count + 1), "source": "mass=0.789 " * 5, "mean_return": 1.0})
    options = pd.DataFrame({"option": ["routed", "generalist"], "behind": [0, 1], "low": 0, "high": [0, 3]})
    figure = figures.coverage(rounds, options)
    figure.draw_without_rendering()
    assert [label.get_text() for label in figure.axes[1].get_yticklabels()] == ["routed", "generalist"]
    for axes in figure.axes:
        assert all(figure.bbox.contains(*corner) for corner in axes.xaxis.label.get_window_extent().corners())


def test_a_wild_cell_does_not_wash_out_the_matrix():
    rows = pd.DataFrame(
        [(s, t, abs(s - t)) for s in range(8) for t in range(8)], columns=["source", "target", "benefit"]
    )
    rows.loc[1, "benefit"] = 5000
    figure = figures.matrix(TransferTable(pd.DataFrame({"task": range(8)}), rows))
    assert 2 <= figure.axes[0].images[0].get_clim()[1] <= 7


def test_a_long_curve_is_averaged_over_equal_training():
    steps = np.array([0, 1, 2, 3, 50, 60, 100])
    assert curve_band(Curve(steps, 2.0 * steps[None], "steps"), 3)[:2].tolist() == [[0, 14, 80], [0, 28, 160]]


def test_the_band_of_two_repeats_spans_them():
    assert curve_band(Curve(np.zeros(1), np.array([[5.0], [1.0]]), "steps"), 9).ravel().tolist() == [
        0,
        3,
        1,
        5,
    ]


def test_zero_gains_are_neutral_and_a_bin_holds_its_left_edge():
    bars = figures.histogram([0, 0, -0.1, 0.3, 0.35, 1.9]).axes[0].patches
    assert [(round(bar.get_x(), 2), bar.get_height(), to_hex(bar.get_facecolor())) for bar in bars] == [
        (-0.1, 1, style.HURTS),
        (0.3, 2, style.HELPS),
        (1.9, 1, style.HELPS),
        (-0.02, 2, style.MUTED),
    ]


@pytest.mark.filterwarnings("error")
def test_names_in_any_script_are_drawn_or_spelt_out(tmp_path):
    names = ["🚀 中文", "cr\rx", "\ue123", "λ"]
    transfers = pd.DataFrame({"source": names, "target": "λ", "benefit": 1})
    figure = figures.matrix(TransferTable(pd.DataFrame({"task": names}), transfers))
    figure.savefig(tmp_path / "plain.png")
    assert [label.get_text() for label in figure.axes[0].get_yticklabels()][1::2] == ["cr\\rx", "λ"]
    curve = Curve(np.array([0, 1]), np.array([[0.0, 2]]), "steps")
    style.save(figures.curves(dict.fromkeys(names, curve), title=names[0]), tmp_path / "curves.pdf")
