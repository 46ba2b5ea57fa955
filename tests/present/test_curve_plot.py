import numpy as np
import pytest

import foldwise as fw
from foldwise.present.figures import new_figure

VALUES = [0.8, 0.4, 0.2, 0.1, 0]
SCORES = np.linspace(0, 0.5, 5)[:, None] * [1, 1.1, 1.2, 1, 1] + [3, 1.55, 1.5, 1.56, 1.57]
CURVE = fw.Curve.from_folds(VALUES, SCORES, n_predictors=[0, 2, 3, 5, 8])


@pytest.fixture
def ax():
    return new_figure().add_subplot()


def texts(artists):
    return [artist.get_text() for artist in artists]


def test_the_plot_says_what_it_shows(ax):
    assert CURVE.plot(ax) is ax
    assert ax.get_xscale() == "log"
    assert ax.get_xlabel().endswith("simpler →")
    assert ax.get_ylabel() == "Mean squared error (lower is better)"
    assert texts(ax.get_xticklabels()) == ["0.8", "0.4", "0.2", "0.1", "0"]
    assert texts(ax.child_axes[0].get_xticklabels()) == ["0", "2", "3", "5", "8"]
    assert {"minimum: 0.2", "one-SE choice: 0.4"} <= set(texts(ax.get_legend().get_texts()))
    assert texts(ax.texts) == [region.label for region in CURVE.read().regions]


def bar_lengths(ax):
    return [np.ptp(bar[:, 1]) for bar in ax.containers[0].lines[2][0].get_segments()]


def test_bars_are_one_se_and_not_one_sd(ax):
    CURVE.plot(ax)
    np.testing.assert_allclose(bar_lengths(ax), 2 * SCORES.std(axis=0, ddof=1) / np.sqrt(5))


def test_differences_are_paired(ax):
    CURVE.plot_differences(ax)
    intervals = [CURVE.compare(value, 0.2).interval for value in VALUES]
    np.testing.assert_allclose(bar_lengths(ax), np.ptp(intervals, axis=1))


def test_fold_lines_are_thinned_under_leave_one_out(ax):
    fw.Curve.from_folds(VALUES, np.tile(SCORES, (400, 1))).plot(ax, folds=True)
    assert "100 of 2,000 folds" in texts(ax.get_legend().get_texts())


def test_names_are_not_read_as_tex(ax):
    curve = fw.Curve.from_summary(["$a_$", "b"], [1, 2], axis=fw.Axis(r"$\oops$"))
    curve.plot(ax).figure.draw_without_rendering()
    assert ax.get_xlabel() == r"\$\oops\$"


def test_a_blow_up_gets_a_log_scale(ax):
    fw.Curve.from_summary([4, 2, 1], [3, 2, 1e20], [1, 1, 1e20]).plot(ax)
    assert ax.get_yscale() == "log"


def test_fold_plots_need_fold_scores(ax):
    with pytest.raises(fw.InputError, match="two folds or more"):
        fw.Curve.from_summary([2, 1], [1, 2], [1, 1]).plot_differences(ax)
