"""Penalized GLMs on arrays: the problem, the solvers that share work between folds, the scores."""

from foldwise.glm.cross_validation import cross_validate_path, fit_path
from foldwise.glm.matrix import linear_predictor
from foldwise.glm.path import Path
from foldwise.glm.penalty import Penalty
from foldwise.glm.problem import Problem
from foldwise.glm.rows import Rows
from foldwise.glm.scoring import score_rows
from foldwise.glm.solved import PathValidation
from foldwise.glm.survey import Labels

__all__ = [
    "Labels",
    "Path",
    "PathValidation",
    "Penalty",
    "Problem",
    "Rows",
    "cross_validate_path",
    "fit_path",
    "linear_predictor",
    "score_rows",
]
