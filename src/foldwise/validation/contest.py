"""Several candidates on the same folds, joined into one curve."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from foldwise.curve import Axis, Curve, Finding
from foldwise.errors import InputError
from foldwise.validation import findings
from foldwise.validation.result import Validation


def curve_of(results: Sequence[Validation], values: Any, axis: Axis) -> Curve:
    """The curve of the first metric. A candidate that failed anywhere has no score on it."""
    if all(result.failures for result in results):
        raise InputError(f"Every candidate failed in some fold. {results[0].failures[0]}")
    experiment, metric = results[0].experiment, results[0].metric
    context: dict[str, Any] = {
        "axis": axis,
        "n_rows": len(experiment.sample.counted()),
        "findings": partial(findings_of, results),
    }
    if results[0].is_pooled:
        means = [result.mean for result in results]
        return Curve.from_summary(values, means, metric=metric, pooled=True, **context)
    scores = np.column_stack([result.fold_scores for result in results])
    scores[:, [bool(result.failures) for result in results]] = np.nan
    return Curve.from_folds(
        values,
        scores,
        metric,
        experiment.fold_sizes,
        repeats=experiment.plan.se_repeats,
        test_train_ratio=experiment.plan.test_train_ratio,
        fold_names=experiment.plan.names,
        **context,
    )


def findings_of(results: Sequence[Validation]) -> list[Finding]:
    found = [finding for result in results for finding in result.warnings]
    return findings.distinct(found) + findings.leaks(results[0].experiment.sample)
