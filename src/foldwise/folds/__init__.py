"""Which rows train and which are held out."""

from foldwise.folds.plan import FoldPlan
from foldwise.folds.planning import plan_folds
from foldwise.folds.splitters import (
    GroupKFold,
    Holdout,
    KFold,
    LeaveOneGroupOut,
    LeaveOneOut,
    RandomSubsampling,
    RebalancedLeaveOneOut,
    Splitter,
    StratifiedGroupKFold,
    StratifiedKFold,
)
from foldwise.folds.time_ordered import TimeSeriesSplit

__all__ = [
    "FoldPlan",
    "GroupKFold",
    "Holdout",
    "KFold",
    "LeaveOneGroupOut",
    "LeaveOneOut",
    "RandomSubsampling",
    "RebalancedLeaveOneOut",
    "Splitter",
    "StratifiedGroupKFold",
    "StratifiedKFold",
    "TimeSeriesSplit",
    "plan_folds",
]
