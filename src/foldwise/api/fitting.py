"""`cv_glm` and `glm_path`."""

from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any

from foldwise.api.dataset import DataOptions, Dataset, fold_column
from foldwise.api.fitted import CrossValidatedGLM, FittedGLM
from foldwise.api.opening import open_dataset
from foldwise.api.options import ModelOptions, refuse_unknown
from foldwise.api.tuning import Candidate
from foldwise.errors import InputError
from foldwise.folds import FoldPlan
from foldwise.glm import cross_validate_path, fit_path
from foldwise.glm.families import Family
from foldwise.metrics import Metric, resolve_metric
from foldwise.parallel import worker_count
from foldwise.progress import Progress
from foldwise.validation.approximate import ApproximatePlan, approximate_loo


def cv_glm(
    X: Any,
    y: Any = None,
    *,
    family: str | Family | None = None,
    l1_ratio: float | Sequence[float] = 1.0,
    lambdas: Any = None,
    folds: Any = 10,
    seed: int = 0,
    repeats: int = 1,
    groups: Any = None,
    metric: str | Metric | None = None,
    weights: Any = None,
    offset: Any = None,
    exposure: Any = None,
    trials: Any = None,
    strata: Any = None,
    event_value: Any = None,
    penalty_factor: Any = None,
    lower: Any = None,
    upper: Any = None,
    column_groups: Any = None,
    max_predictors: int | None = None,
    standardize: bool = True,
    intercept: bool = True,
    relax: bool = False,
    drop: Iterable[str] = (),
    categorical: Iterable[str] = (),
    missing: str | None = None,
    na: Sequence[str | float] = (),
    feature_names: Sequence[str] | None = None,
    tol: float | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    **unknown: Any,
) -> CrossValidatedGLM:
    """Fit a lasso, ridge or elastic-net GLM along a path of penalties, and cross-validate it.

    Args:
        X: A NumPy array, a SciPy sparse matrix, or a pandas or polars frame. A Dask array or
            frame, a large memory map, or the path of a Parquet file or folder is streamed.
        y: The response. With a frame, also a column name, a list of them, or a formula.
            Cox takes (time, event) or (start, stop, event); binomial may take (successes, trials).
        family: "gaussian", "binomial", "multinomial", "poisson", "gamma", "mgaussian", "cox", or
            an object such as `Tweedie(1.5)`. By default Gaussian, or for text, categorical or
            boolean y, binomial or multinomial.
        l1_ratio: 1 is the lasso and 0 is ridge. A list is searched on the same folds.
        lambdas: The number of penalties, or their values. By default up to 100.
        folds: A count, "loo", "approximate-loo", a label per row, a column name, (train, test)
            pairs, or a splitter.
        seed: The seed from which the folds are drawn.
        repeats: How many times they are drawn.
        groups: Rows that share a label stay in one fold.
        metric: A name such as "auc", or a `Metric`. By default "mse" if Gaussian, else "deviance".
        weights: The weight of each row. Like the next four, values or a column name.
        offset: Added to the linear predictor. It is then needed to predict.
        exposure: Its log is added to the linear predictor. It is then needed to predict.
        trials: For the binomial family, the trials of which y counts the successes.
        strata: For Cox, the label of each row's baseline hazard.
        event_value: For Cox, the value that means an event, if the column is not 0 and 1.
        penalty_factor: Multiplies the penalty; 0 keeps a predictor in and infinity keeps it out.
            Like the next two, a scalar, one per column, or a mapping by name.
        lower: The least that each coefficient may be; at most 0.
        upper: The most that each coefficient may be; at least 0.
        column_groups: The group lasso. "factors" keeps the columns of each factor or term
            together; or give a label per column, or a mapping from name to label.
        max_predictors: End the path before it uses more predictors than this.
        standardize: Penalize each coefficient in units of its column's SD within the fold.
        intercept: Whether to fit one.
        relax: Also try blends with an unpenalized refit, choosing over (lambda, gamma).
        drop: Columns of a frame to leave out.
        categorical: Numeric columns of a frame that hold codes.
        missing: "impute" (within each training fold; the default for frames) or "drop".
            NaN in an array is an error unless this is "impute".
        na: Codes that mean missing in a frame, such as -999. They apply to new rows too.
        feature_names: Names for the columns of an array.
        tol: The solver's tolerance; 1e-10 is fully converged.
        n_jobs: The number of cores. By default all that are usable.
        progress: Whether to show a bar. By default on a terminal or in a notebook, if work is long.
    """
    refuse_unknown(unknown, cv_glm)
    roles = {"weights": weights, "offset": offset, "exposure": exposure, "trials": trials}
    roles |= {"strata": strata, "groups": groups, "folds": fold_column(X, folds)}
    reading = DataOptions(roles, family, event_value, drop, categorical, missing, na, feature_names)
    data = open_dataset(X, y, reading, n_jobs, (folds, seed, repeats))
    model = ModelOptions(
        l1_ratio, penalty_factor, lower, upper, column_groups, max_predictors,
        standardize, intercept, tol, lambdas, relax,
    )  # fmt: skip
    plan = data.plan(folds, seed=seed, repeats=repeats)
    with Progress("Cross-validating", progress) as bar:
        candidates = cross_validate_dataset(data, plan, model, metric, worker_count(n_jobs), bar)
    return CrossValidatedGLM(data, candidates, plan, seed if isinstance(folds, Integral) else None)


def glm_path(
    X: Any,
    y: Any = None,
    *,
    family: str | Family | None = None,
    l1_ratio: float = 1.0,
    lambdas: Any = None,
    weights: Any = None,
    offset: Any = None,
    exposure: Any = None,
    trials: Any = None,
    strata: Any = None,
    event_value: Any = None,
    penalty_factor: Any = None,
    lower: Any = None,
    upper: Any = None,
    column_groups: Any = None,
    max_predictors: int | None = None,
    standardize: bool = True,
    intercept: bool = True,
    relax: bool = False,
    drop: Iterable[str] = (),
    categorical: Iterable[str] = (),
    missing: str | None = None,
    na: Sequence[str | float] = (),
    feature_names: Sequence[str] | None = None,
    tol: float | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
    **unknown: Any,
) -> FittedGLM:
    """The fit of `cv_glm` without cross-validation, and so with no chosen penalty."""
    refuse_unknown(unknown, glm_path)
    roles = {"weights": weights, "offset": offset, "exposure": exposure, "trials": trials}
    roles |= {"strata": strata}
    reading = DataOptions(roles, family, event_value, drop, categorical, missing, na, feature_names)
    data = open_dataset(X, y, reading, n_jobs)
    problem, *others = ModelOptions(
        l1_ratio, penalty_factor, lower, upper, column_groups, max_predictors,
        standardize, intercept, tol, lambdas, relax,
    ).problems(data)  # fmt: skip
    if others:
        raise InputError("Only cv_glm can choose among several l1_ratio values. Give one.")
    with Progress("Fitting", progress) as bar:
        path = fit_path(problem, lambdas, relax=relax, workers=worker_count(n_jobs), progress=bar)
    return FittedGLM(data, path)


def cross_validate_dataset(
    data: Dataset,
    plan: FoldPlan,
    model: ModelOptions,
    metric: str | Metric | None,
    workers: int,
    bar: Progress,
) -> list[Candidate]:
    """The path at each l1_ratio, scored on the one plan."""
    scorer = resolve_metric(metric or data.schema.outcome.family.default_metric)
    problems = model.problems(data)
    options: dict[str, Any] = {
        "relax": model.relax,
        "workers": workers,
        "progress": _Share(bar, 1 / len(problems)),
    }
    validate = approximate_loo if isinstance(plan, ApproximatePlan) else cross_validate_path
    paths = (validate(each, plan, scorer, model.lambdas, **options) for each in problems)
    return [Candidate.of(path, plan, scorer) for path in paths]


class _Share(Progress):
    """The progress of one part of a job, reported to the bar of the whole."""

    def __init__(self, whole: Progress, part: float) -> None:
        super().__init__()
        self._whole, self._part = whole, part

    def advance(self, share: float) -> None:
        self._whole.advance(share * self._part)
