"""Scores for held-out predictions. Each knows which way is better."""

from foldwise.metrics.catalog import METRICS, resolve_metric
from foldwise.metrics.metric import Metric

__all__ = ["METRICS", "Metric", "resolve_metric"]
