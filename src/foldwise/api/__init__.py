"""Penalized GLMs as users meet them: tables, folds and the solver, joined."""

from foldwise.api.detached import SavedGLM
from foldwise.api.fitted import CrossValidatedGLM, FittedGLM
from foldwise.api.fitting import cv_glm, glm_path
from foldwise.api.model import GLM
from foldwise.api.saved import load

__all__ = ["GLM", "CrossValidatedGLM", "FittedGLM", "SavedGLM", "cv_glm", "glm_path", "load"]
