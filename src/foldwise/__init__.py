"""Cross-validation that is fast for penalized GLMs, works for any model, and reads its curve.

Names load when first used, so that importing foldwise costs next to nothing.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from foldwise.api import cv_glm as cv_glm
    from foldwise.api import glm_path as glm_path
    from foldwise.api import load as load
    from foldwise.curve import Axis as Axis
    from foldwise.curve import Curve as Curve
    from foldwise.errors import FoldwiseWarning as FoldwiseWarning
    from foldwise.errors import InputError as InputError
    from foldwise.estimators import GLMClassifierCV as GLMClassifierCV
    from foldwise.estimators import GLMRegressorCV as GLMRegressorCV
    from foldwise.folds import GroupKFold as GroupKFold
    from foldwise.folds import Holdout as Holdout
    from foldwise.folds import KFold as KFold
    from foldwise.folds import LeaveOneGroupOut as LeaveOneGroupOut
    from foldwise.folds import LeaveOneOut as LeaveOneOut
    from foldwise.folds import RandomSubsampling as RandomSubsampling
    from foldwise.folds import RebalancedLeaveOneOut as RebalancedLeaveOneOut
    from foldwise.folds import StratifiedGroupKFold as StratifiedGroupKFold
    from foldwise.folds import StratifiedKFold as StratifiedKFold
    from foldwise.folds import TimeSeriesSplit as TimeSeriesSplit
    from foldwise.glm.families import Cox as Cox
    from foldwise.glm.families import Family as Family
    from foldwise.glm.families import MultiGaussian as MultiGaussian
    from foldwise.glm.families import Multinomial as Multinomial
    from foldwise.glm.families import NegativeBinomial as NegativeBinomial
    from foldwise.glm.families import Tweedie as Tweedie
    from foldwise.metrics import Metric as Metric
    from foldwise.tables.curve_file import read_curve as read_curve
    from foldwise.validation.comparing import compare as compare
    from foldwise.validation.double import double_cv as double_cv
    from foldwise.validation.nested import nested_cv as nested_cv
    from foldwise.validation.single import cross_validate as cross_validate
    from foldwise.validation.tuning import tune as tune

__version__ = "0.1.0"

_EXPORTS = {
    "api": ["cv_glm", "glm_path", "load"],
    "estimators": ["GLMClassifierCV", "GLMRegressorCV"],
    "glm.families": [
        "Cox",
        "Family",
        "MultiGaussian",
        "Multinomial",
        "NegativeBinomial",
        "Tweedie",
    ],
    "validation.double": ["double_cv"],
    "validation.nested": ["nested_cv"],
    "validation.comparing": ["compare"],
    "validation.tuning": ["tune"],
    "validation.single": ["cross_validate"],
    "tables.curve_file": ["read_curve"],
    "curve": ["Axis", "Curve"],
    "folds": [
        "GroupKFold",
        "Holdout",
        "KFold",
        "LeaveOneGroupOut",
        "LeaveOneOut",
        "RandomSubsampling",
        "RebalancedLeaveOneOut",
        "StratifiedGroupKFold",
        "StratifiedKFold",
        "TimeSeriesSplit",
    ],
    "metrics": ["Metric"],
    "errors": ["FoldwiseWarning", "InputError"],
}
_HOME = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_HOME)


def __getattr__(name: str) -> Any:
    if name not in _HOME:
        raise AttributeError(f"module 'foldwise' has no attribute {name!r}")
    value = globals()[name] = getattr(importlib.import_module(f"foldwise.{_HOME[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
