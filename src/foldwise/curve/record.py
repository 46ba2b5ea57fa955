"""A curve as strict JSON, and back."""

from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

from foldwise.curve.axis import Axis
from foldwise.curve.findings import Finding
from foldwise.curve.strict import strict
from foldwise.errors import InputError
from foldwise.metrics import METRICS, Metric

if TYPE_CHECKING:
    from foldwise.curve.curve import Curve


def scored_elsewhere(name: str, *, higher_is_better: bool) -> Metric:
    """A metric of which only the name and direction are known: enough to read its scores."""
    known = METRICS.get(name)
    if known is not None and known.higher_is_better == higher_is_better:
        return known
    return Metric(name, partial(_cannot_score, name), higher_is_better=higher_is_better)


def _cannot_score(name: str, *_: Any, **__: Any) -> NoReturn:
    raise InputError(f"Only the name of the metric {name!r} was kept. Pass the Metric itself.")


def describe(curve: "Curve") -> dict[str, Any]:
    """Everything that `restore` needs, and the choices for other readers."""
    record: dict[str, Any] = {
        "metric": curve.metric.name,
        "higher_is_better": curve.metric.higher_is_better,
        "axis": asdict(curve.axis),
        "values": curve.values,
        "mean": curve.mean,
        "se": curve.se,
        "best": curve.best,
        "one_se": curve.one_se,
        "n_rows": curve.n_rows,
        "n_predictors": curve.n_predictors,
        "eligible": curve.eligible,
        "pooled": curve.pooled,
        "fitter_findings": [asdict(finding) for finding in curve.extra_findings],
        "folds": None,
    }
    if (folds := curve.folds) is not None:
        # Null would turn an infinite score, which rules a value out, into a gap, which does not.
        scores = [[str(x) if abs(x) > 1e308 else x for x in row] for row in folds.scores.tolist()]
        record["folds"] = {
            "fold_scores": scores,
            "fold_sizes": folds.sizes,
            "repeats": folds.repeats,
            "test_train_ratio": folds.test_train_ratio,
            "fold_names": None if folds.names is None else list(folds.names),
        }
    return dict(strict(record))


def restore(cls: type["Curve"], saved: Any) -> "Curve":
    """The curve of a record, checked as any other input is."""
    try:
        axis = saved["axis"]
        shared = {
            "values": saved["values"],
            "metric": scored_elsewhere(saved["metric"], higher_is_better=saved["higher_is_better"]),
            "axis": Axis(str(axis["name"]), bool(axis["log"]), axis["simpler"]),
            "n_rows": None if saved["n_rows"] is None else abs(int(saved["n_rows"])),
            "n_predictors": saved["n_predictors"],
            "eligible": saved["eligible"],
            "pooled": bool(saved["pooled"]),
            "findings": [
                Finding(str(each["kind"]), str(each["message"]))
                for each in saved["fitter_findings"]
            ],
        }
        if saved["folds"] is None:
            return cls.from_summary(mean=saved["mean"], se=saved["se"], **shared)
        return cls.from_folds(**saved["folds"], **shared)
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, OverflowError) as error:
        raise InputError(f"The saved curve is damaged ({error!r}). Save it again.") from error
