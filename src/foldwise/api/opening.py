"""The choice between holding the rows in memory and streaming them."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from foldwise.api.dataset import DataOptions, Dataset, read_dataset
from foldwise.errors import InputError
from foldwise.glm.families import resolve_family
from foldwise.streaming.detection import computed, is_streamed


def open_dataset(
    X: Any,
    y: Any,
    options: DataOptions,
    n_jobs: int | None,
    folding: tuple[Any, int, int] | None = None,
) -> Dataset:
    """`folding` is (folds, seed, repeats), which streamed rows must know before they are read."""
    options = _for_formula(y, options)
    if y is None or not is_streamed(X):
        return read_dataset(X, computed(y), options)
    if options.family is not None and not resolve_family(options.family).separable:
        if isinstance(X, np.ndarray):
            return read_dataset(X, y, options)
        raise InputError(
            "A Cox model cannot be streamed, because each event is compared with every row still "
            "at risk. Load the data, or a sample of it, into memory."
        )
    from foldwise.api.streamed import stream_dataset

    return stream_dataset(X, y, options, n_jobs, folding)


def _for_formula(y: Any, options: DataOptions) -> DataOptions:
    """R's wrappers on the left of a formula must not mean something else here."""
    wrapper = isinstance(y, str) and re.match(r"\s*(Surv|cbind)\s*\(.*~", y, re.DOTALL)
    if not wrapper:
        return options
    if options.family is None:
        return replace(options, family="cox") if wrapper[1] == "Surv" else options
    if wrapper[1] == "cbind" and resolve_family(options.family).name == "binomial":
        raise InputError(
            "In R, cbind() holds successes and failures, but a binomial model here takes "
            "successes and trials. Put the successes on the left, and name the trials with "
            "trials (--trials)."
        )
    return options
