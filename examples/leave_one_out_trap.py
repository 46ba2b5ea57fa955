"""With random labels a majority vote is wrong half the time. Leave-one-out says it always is.

Holding out a row leaves its class in the minority, so the vote goes to the other class.
"""

import warnings

import numpy as np
from sklearn.dummy import DummyClassifier

import foldwise as fw

warnings.simplefilter("ignore", fw.FoldwiseWarning)  # The same words are printed below.

random = np.random.default_rng(0)
X, y = random.normal(size=(40, 3)), random.permutation(["case", "control"] * 20)
schemes = {
    "leave-one-out": "loo",
    "stratified 10-fold": 10,
    "rebalanced leave-one-out": fw.RebalancedLeaveOneOut(),
}
for name, folds in schemes.items():
    result = fw.cross_validate(DummyClassifier(), X, y, folds=folds, metric=["class", "brier"])
    print(f"{name}: error {result.mean:.0%}, pooled AUC {result.pooled('auc'):.2f} (truly 0.50)")
    for finding in result.findings:
        print(f"    {finding.message}")
