import numpy as np
import polars as pl
import pytest

import foldwise as fw

STEADY = [0.48, 0.50, 0.52, 0.49, 0.51]
LOOSE = [0.46, 0.54, 0.49, 0.53, 0.48]
PAIRS = list(enumerate(zip(STEADY, LOOSE, strict=True), 1))
ROWS = f"0.4,{','.join(map(str, STEADY))}\n0.2,{','.join(map(str, LOOSE))}\n"
GLMNET = """\
"","lambda","cvm","cvsd","cvup","cvlo","nzero"
"s0",0.4,0.5,0.00707,0.507,0.493,0
"s1",0.2,0.5,0.01517,0.515,0.485,3
"""
TIDYMODELS = """\
penalty,mixture,.metric,.estimator,mean,n,std_err,.config
0.2,1,rmse,standard,0.5,5,0.01517,Model1
0.2,1,rsq,standard,0.7,5,0.02,Model1
0.4,1,rmse,standard,0.5,5,0.00707,Model2
0.4,1,rsq,standard,0.6,5,0.02,Model2
"""


def lines(header, *templates):
    return "\n".join([header, *(t.format(k=k, a=a, b=b) for k, (a, b) in PAIRS for t in templates)])


LAYOUTS = {
    "glmnet": (GLMNET, "mse"),
    "tidymodels": (TIDYMODELS, "RMSE"),
    "named score": ("Lambda,Mean MSE,MSE std. error\n0.4,0.5,0.00707\n0.2,0.5,0.01517", None),
    "semicolons": ("value;loss;SE\n0,4;0,5;0,00707\n0,2;0,5;0,01517", None),
    "wide": ("lambda,Fold 1,Fold 2,Fold 3,Fold 4,Fold 5\n" + ROWS, "mse"),
    "wide by number": ("lambda,1,2,3,4,5\n" + ROWS, "mse"),
    "wide by fold": (lines("fold,0.4,0.2", "{k},{a},{b}"), "mse"),
    "with a summary": (lines("Fold,0.4,0.2", "{k},{a},{b}") + "\nMean,.5,.5\nSD,.02,.03", "mse"),
    "wide by fold, named": (lines("lambda=0.4,lambda=0.2", "{a},{b}"), "mse"),
    "long": (lines("fold,lambda,mse", "{k},0.2,{b}", "{k},0.4,{a}"), None),
    "long tidymodels": (
        lines("id,penalty,.metric,.estimate", "Fold{k},0.4,mae,{a}", "Fold{k},0.2,mae,{b}"),
        None,
    ),
    "scikit-learn": (
        f"param_ridge__alpha,{','.join(f'split{k}_test_score' for k in range(5))}\n"
        + ROWS.replace(",", ",-"),
        "mse",
    ),
}


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "curve.csv").write_text(text)
        return fw.read_curve(tmp_path / "curve.csv", **options)

    return read


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_curve(read, layout):
    text, metric = LAYOUTS[layout]
    curve = read(text, metric=metric)
    order = np.argsort(curve.values)
    assert curve.values[order].tolist() == [0.2, 0.4]
    np.testing.assert_allclose(curve.mean, 0.5)
    np.testing.assert_allclose(curve.se[order], [0.01517, 0.00707], rtol=1e-3)
    assert (curve.best, curve.metric.higher_is_better) == (0.4, False)


def test_glmnet_counts_show_the_empty_model(read):
    assert "empty_model" in [each.kind for each in read(GLMNET, metric="mse").read().findings]


def test_the_file_gives_the_direction(read):
    assert read(TIDYMODELS, metric="r2").best == 0.2
    assert read("lambda,AUC\n1,0.71\n0.5,0.75").best == 0.5
    assert read("lambda,cvm\n1,3\n0.5,4", metric="lift", better="higher").best == 0.5


def test_an_sd_is_never_taken_for_an_se(read):
    text = "lambda,RMSE,Rsquared,RMSESD,RsquaredSD\n1,3,0.5,0.6,0.1\n0.5,2,0.6,0.3,0.1"
    assert read(text, metric="rmse").se is None
    assert read(text, metric="rmse", folds=9).se == pytest.approx([0.2, 0.1])


def test_the_se_of_repeated_tidymodels_folds_can_be_restored(read):
    curve = read(TIDYMODELS.replace(",5,", ",20,"), metric="rsq", folds=5)
    assert curve.se == pytest.approx([0.04, 0.04])


def test_repeats_and_sizes_in_long_form(read):
    rows = [
        f"{r},{k},{value},{k},{a + r}" for k, (a, _) in PAIRS for r in (1, 2) for value in (1, 2)
    ]
    curve = read("\n".join(["repeat,fold,degree,n,mse", *rows]))
    once = fw.Curve.from_folds([1], np.array(STEADY) + 1.5, fold_sizes=[1, 2, 3, 4, 5])
    assert (curve.mean[0], curve.se[0]) == pytest.approx((once.mean[0], once.se[0]))
    assert (curve.axis.log, curve.axis.simpler) == (False, "smaller")


def test_a_frame_of_categories():
    frame = pl.DataFrame({"kernel": ["rbf", "linear"], "accuracy": [0.8, 0.9]})
    assert fw.read_curve(frame).best == "linear"


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (GLMNET, {}, "does not say whether higher or lower.*--metric"),
        (GLMNET, {"metric": "lift"}, "no metric 'lift'.*--better"),
        (GLMNET, {"metric": "mse", "better": "higher"}, "higher is not better"),
        (TIDYMODELS, {}, "several metrics: rmse and rsq"),
        ("lambda,auc\n1,0.7\n2,0.8", {"metric": "mse"}, "says that its scores are AUC"),
        ("lambda,cvm\n1,-3\n2,-4", {"metric": "mse"}, "--metric neg_mse"),
        ("lambda,mse\n1,3\n2,4\n1,5", {}, "lambda 1 is on both line 2 .* and line 4"),
        ("alpha,lambda,mse\n0,1,3\n0,2,4\n1,1,5", {}, "keep the rows of one 'alpha'"),
        ("lambda,mse,se\n1,3,-1\n2,4,1", {}, "never negative"),
        ("lambda,mse\n1e308,3\n2,4", {}, "at point 1 is 1e.308"),  # Would overflow in a plot.
        ("lambda,mse\n1,3\n-2,4", {}, "log axis"),
        ("lambda,mse\n1,3\nO.5,4", {}, "line 3.*'O.5'"),
        ("lambda,mse\n1,3\n,4\n2,5", {}, "'lambda' is empty on line 3"),
        ("a,b,d\n1,2,3\n4,5,6", {"metric": "mse"}, "--value"),
        ("lambda,b,d\n1,2,3\n4,5,6", {"metric": "mse"}, "--score"),
    ],
)
def test_what_cannot_be_read_gets_one_clear_error(read, text, options, message):
    with pytest.raises(fw.InputError, match=message):
        read(text, **options)
