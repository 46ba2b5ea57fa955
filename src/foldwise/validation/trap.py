"""The bias of leave-one-out on classes (Austin, Pe'er and Korem, 2025)."""

import numpy as np

from foldwise.arrays import Ints
from foldwise.curve import Finding


def leave_one_out_finding(codes: Ints, accuracy: float) -> list[Finding]:
    """Reported when the model is weak enough for the class shares to decide its predictions."""
    counts, n = np.bincount(codes), len(codes)
    majority = counts.max() / n
    if accuracy > majority + 2 * np.sqrt(majority * (1 - majority) / n):
        return []
    # Without a row of class k, the vote goes to the largest class that remains.
    votes = (counts - np.eye(len(counts))).argmax(axis=1)
    trapped = counts[votes != np.arange(len(counts))].sum() / n
    message = (
        "Leave-one-out takes each held-out row's class out of its own training set, which biases "
        "the score against a model like this one, not clearly better than a majority vote."
    )
    if trapped > 1 - majority + 1e-9:
        message += f" The vote itself would err on {trapped:.0%} here, not {1 - majority:.0%}."
    remedy = "Use stratified folds (folds=10), or folds=RebalancedLeaveOneOut()."
    return [Finding("leave_one_out_bias", f"{message} {remedy}")]
