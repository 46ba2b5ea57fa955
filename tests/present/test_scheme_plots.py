import io

import numpy as np
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge

import foldwise as fw
from foldwise.present.figures import new_figure

random = np.random.default_rng(0)
X = random.normal(size=(40, 3))
y = X[:, 0] + random.normal(size=40)


def drawn(result):
    figure = new_figure()
    ax = result.plot(figure.add_subplot())
    figure.savefig(io.BytesIO(), format="svg")
    return {line.get_label(): line for line in ax.lines}


def test_the_training_score_is_drawn_at_the_curve_s_own_values():
    tuning = fw.tune(Ridge(), X, y, param="alpha", values=[0.1, 10, 1000], folds=3)
    assert drawn(tuning)["training"].get_xydata() == pytest.approx(
        np.column_stack([[0.1, 10, 1000], tuning.train_mean])
    )
    criteria = tuning.criteria()
    best = criteria.best["BIC"]
    assert drawn(criteria)[f"BIC: best at {best:g}"].get_xdata() == pytest.approx([best])


def test_worse_is_to_the_right_whichever_way_the_metric_runs_and_names_stay_text():
    models = {r"$\bad{$": Ridge(), "_null": DummyRegressor()}
    result = fw.compare(models, X, y, folds=3, metric="r2")
    behind = result[result.best].fold_scores - result["_null"].fold_scores
    assert behind.mean() > 0
    assert drawn(result)["each fold"].get_xdata() == pytest.approx(behind)


def test_each_half_is_drawn_against_the_other_s_equation():
    result = fw.double_cv(X, y, repeats=2)
    line = next(line for label, line in drawn(result).items() if label.startswith("fitted on A"))
    assert np.corrcoef(line.get_xydata().T)[0, 1] == pytest.approx(result.validity[0])


@pytest.mark.parametrize("panels", [1, 2])
def test_a_long_legend_stays_inside_the_figure(panels):
    criteria = fw.cv_glm(X, y, lambdas=[0.1234, 0.01234, 0.001234]).criteria()
    figure = new_figure()
    ax = criteria.plot(figure.add_subplot(1, panels, 1))
    figure.draw_without_rendering()
    legend = ax.get_legend().get_window_extent()
    assert 0 <= legend.x0 < legend.x1 <= figure.bbox.width
