"""What needs saying about a validation, beyond its scores."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from foldwise.arrays import Floats
from foldwise.curve import Axis, Curve, Finding
from foldwise.display import count, listing, number
from foldwise.errors import InputError
from foldwise.metrics import METRICS, Metric
from foldwise.validation.experiment import Experiment, Failure
from foldwise.validation.outcome import Output
from foldwise.validation.running import Record
from foldwise.validation.sample import Sample, is_frame
from foldwise.validation.trap import leave_one_out_finding


def failed_fits(failures: Sequence[Failure]) -> list[Finding]:
    """The first failure of each candidate."""
    totals = Counter(failure.candidate for failure in failures)
    found = []
    for name, total in totals.items():
        first = next(str(each).rstrip(".") for each in failures if each.candidate == name)
        others = f" It failed in {count(total, 'fold')} in all." if total > 1 else ""
        found.append(Finding("failed_fit", f"{first}.{others}"))
    return found


def unusable_folds(
    experiment: Experiment, record: Record, metric: Metric, scores: Floats
) -> list[Finding]:
    failed = {failure.fold for failure in record.failures}
    unusable = np.flatnonzero(np.isnan(scores) | (experiment.fold_sizes == 0)).tolist()
    names = [name for i in unusable if (name := experiment.plan.names[i]) not in failed]
    if not names or experiment.is_pooled(metric):
        return []
    message = (
        f"The {metric.label} is undefined in {count(len(names), 'fold')} ({listing(names)}), for "
        "lack of weight or of variation there. The mean and SE use only the other folds."
    )
    return [Finding("unusable_fold", message)]


def dominant_fold(experiment: Experiment, name: str, scores: Floats) -> list[Finding]:
    """A fold that by itself sets a model's mean in the first metric."""
    plan = experiment.plan
    if np.isfinite(scores[experiment.fold_sizes > 0]).sum() < 3:
        return []
    curve = Curve.from_folds(
        [name],
        scores[:, None],
        experiment.metrics[0],
        experiment.fold_sizes,
        axis=Axis("model"),
        repeats=plan.se_repeats,
        n_rows=plan.n_rows,
    )
    if (found := curve.dominance) is None:
        return []
    message = (
        f"Fold {plan.names[found.fold]} dominates the score of {name}: the mean is "
        f"{number(found.mean)} with it and {number(found.without)} without. Look at the rows that "
        "it holds out."
    )
    return [Finding("dominant_fold", message)]


def leave_one_out_bias(experiment: Experiment, record: Record) -> list[Finding]:
    codes, rows = experiment.outcome.codes, experiment.held_out[0]
    if codes is None or not experiment.plan.is_leave_one_out or record.failures:
        return []
    accuracy = experiment.score(METRICS["accuracy"], rows, record.answers, Output.PREDICTION)
    return leave_one_out_finding(codes, accuracy)


def leaks(sample: Sample) -> list[Finding]:
    """Columns of a frame that give away the outcome, or that mark repeated subjects."""
    if not is_frame(sample.X) or sample.y.ndim > 1:
        return []
    from foldwise.tables import as_table, build_design, find_leaks

    try:
        design = build_design(as_table(sample.X))
    except InputError:  # A frame that only the user's own model can read.
        return []
    return find_leaks(design, sample.y, grouped=sample.groups is not None)


def distinct(findings: list[Finding]) -> list[Finding]:
    return list({finding.message: finding for finding in findings}.values())
