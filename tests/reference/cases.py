"""The fits that are compared with R. After changing one, run make.py."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy import sparse

import foldwise as fw

from . import datasets as data

NUMBERS = Path(__file__).with_name("numbers.json")


@dataclass(frozen=True)
class Case:
    dataset: object
    options: dict
    depth: float
    """The smallest penalty of the grid, as a fraction of the largest."""

    def job(self):
        """The data and the options. An option that is a function is computed from X."""
        job = {"folds": every(5)} | data.load(self.dataset) | self.options
        X = data.load(self.dataset)["X"]
        job |= {name: value(X) for name, value in job.items() if callable(value)}
        return job | {"shown": np.linspace(0, len(X) - 1, 6).astype(int)}


def case(dataset, depth=0.01, **options):
    return Case(dataset, options, depth)


def cycle(*values):
    """The values in turn, one for each row."""
    return lambda X: np.resize(values, X.shape[0])


def columns(*values):
    """The values in turn, one for each column."""
    return lambda X: np.resize(values, X.shape[1])


def every(folds):
    return cycle(*range(1, folds + 1))


UNEQUAL = cycle(1, 2, 1, 3, 1, 2, 4, 1, 2, 3, 1)
WEIGHTS = cycle(1.0, 0.25, 3.0, 2.0, 0.5, 1.5, 1.0)
OFFSET = cycle(0.3, -0.5, 0.0)
FACTORS = columns(1.0, 2.5, 0.0, 0.4, 1.0, 1.0, 3.0)
SPARSE = sparse.csc_matrix
RIDGE = {"l1_ratio": 0.0, "depth": 1e-5}

CASES = {
    "gaussian": case(data.diabetes, 0.001, folds=every(10)),
    "gaussian-collinear": case(data.hitters, 0.001),
    "gaussian-ridge": case(data.hitters, **RIDGE),
    "gaussian-elastic-net": case(data.hitters, l1_ratio=0.4),
    "gaussian-weights": case(data.diabetes, weights=WEIGHTS, l1_ratio=0.5, folds=UNEQUAL),
    "gaussian-offset": case(data.diabetes, offset=cycle(30.0, -50.0, 0.0), l1_ratio=0.5),
    "gaussian-mae": case(data.hitters, metric="mae", weights=WEIGHTS),
    "gaussian-factors": case(data.diabetes, penalty_factor=FACTORS, l1_ratio=0.7),
    "gaussian-excluded": case(data.diabetes, penalty_factor=columns(1.0, 2.0, np.inf, 0.5)),
    "gaussian-limits": case(data.diabetes, lower=columns(-5.0, 0.0, -0.2), upper=4.0),
    "gaussian-no-intercept": case(data.cars, 0.001, intercept=False, l1_ratio=0.5),
    "gaussian-unstandardized": case(data.diabetes, 0.001, standardize=False, l1_ratio=0.8),
    "gaussian-leave-one-out": case(data.cars, folds=lambda X: np.arange(len(X)) + 1),
    "gaussian-wide": case(data.genes, 0.05),
    "gaussian-wide-ridge": case(data.genes, 0.001, l1_ratio=0.0),
    "gaussian-wide-weights": case(data.genes, 0.05, weights=WEIGHTS, l1_ratio=0.5, folds=UNEQUAL),
    "gaussian-sparse": case(data.fingerprints, 0.05, X=SPARSE, l1_ratio=0.5),
    "gaussian-relaxed": case(data.diabetes, relax=True),
    "gaussian-wide-relaxed": case(data.genes, 0.3, relax=True),
    "gaussian-capped": case(data.hitters, max_predictors=7),
    "binomial": case(data.breast_cancer, 0.003, folds=every(10)),
    "binomial-ridge": case(data.breast_cancer, **RIDGE),
    "binomial-weights": case(data.pima, weights=WEIGHTS, l1_ratio=0.3, folds=UNEQUAL),
    "binomial-offset": case(data.pima, offset=OFFSET),
    "binomial-auc": case(data.pima, metric="auc"),
    "binomial-auc-weights": case(data.caravan, 0.05, metric="auc", weights=WEIGHTS, folds=UNEQUAL),
    "binomial-class": case(data.pima, metric="class"),
    "binomial-mse": case(data.pima, metric="mse"),
    "binomial-mae": case(data.pima, metric="mae"),
    "binomial-factors": case(data.pima, penalty_factor=FACTORS),
    "binomial-limits": case(data.breast_cancer, lower=-1.0, upper=0.0),
    "binomial-no-intercept": case(data.pima, intercept=False),
    "binomial-unstandardized": case(data.pima, 0.001, standardize=False),
    "binomial-trials": case(data.oesophagus),
    "binomial-wide": case(data.kidney, 0.03),
    "binomial-sparse": case(data.caravan, 0.03, X=SPARSE, weights=WEIGHTS),
    "binomial-wide-sparse": case(data.permeable, 0.1, X=SPARSE, l1_ratio=0.5),
    "binomial-relaxed": case(data.pima, relax=True),
    "poisson": case(data.visits),
    "poisson-exposure": case(data.insurance),
    "poisson-ridge": case(data.insurance, **RIDGE),
    "poisson-weights": case(data.visits, weights=WEIGHTS, l1_ratio=0.5, folds=UNEQUAL),
    "poisson-mse": case(data.insurance, metric="mse"),
    "poisson-mae": case(data.visits, metric="mae", offset=OFFSET),
    "poisson-sparse": case(data.visits, X=SPARSE, penalty_factor=FACTORS, lower=-0.1),
    "gamma": case(data.wages),
    "gamma-weights": case(data.wages, weights=WEIGHTS, l1_ratio=0.5, metric="mae"),
    "tweedie": case(data.medical_costs),
    "negative-binomial": case(data.absences),
    "multinomial": case(data.wine),
    "multinomial-four-classes": case(data.glass, 0.03, l1_ratio=0.5, weights=WEIGHTS),
    "multinomial-ridge": case(data.wine, **RIDGE),
    "multinomial-grouped": case(data.wine, grouped=True),
    "multinomial-class": case(data.glass, 0.03, grouped=True, l1_ratio=0.7, metric="class"),
    "multinomial-mse": case(data.wine, metric="mse", folds=UNEQUAL),
    "multinomial-wide": case(data.tissues, 0.05),
    "multinomial-sparse": case(data.wine, X=SPARSE, metric="mae"),
    "mgaussian": case(data.colleges),
    "mgaussian-collinear": case(data.meats, l1_ratio=0.5),
    "mgaussian-weights": case(data.colleges, weights=WEIGHTS, penalty_factor=FACTORS, metric="mae"),
    "mgaussian-standardized": case(data.colleges, standardize_response=True),
    "cox-breslow": case(data.cirrhosis_by_year, ties="breslow"),
    "cox-breslow-weights": case(data.cirrhosis, ties="breslow", weights=WEIGHTS, offset=OFFSET),
    "cox-breslow-ridge": case(data.cirrhosis, ties="breslow", **RIDGE),
    "cox-breslow-start-stop": case(data.transplants, ties="breslow"),
    "cox-breslow-strata": case(data.infections, ties="breslow"),
    "cox-cindex": case(data.cirrhosis_by_year, metric="cindex"),
    "cox-cindex-strata": case(data.infections, metric="cindex", offset=OFFSET),
    "cox-efron": case(data.cirrhosis_by_year),
    "cox-efron-weights": case(data.cirrhosis_by_year, weights=WEIGHTS, l1_ratio=0.5, folds=UNEQUAL),
    "cox-efron-strata": case(data.cirrhosis_by_year, strata=cycle(1, 2, 3), offset=OFFSET),
    "cox-efron-start-stop": case(data.infections, penalty_factor=FACTORS),
    "cox-efron-sparse": case(data.cirrhosis_by_year, X=SPARSE, upper=0.3),
}


@cache
def numbers():
    return json.loads(NUMBERS.read_text())


def family(job):
    """The family that the job names, taking its parameters out of the job."""
    name = job.pop("family")
    for parameter, kind in [
        ("power", "Tweedie"),
        ("theta", "NegativeBinomial"),
        ("ties", "Cox"),
        ("grouped", "Multinomial"),
        ("standardize_response", "MultiGaussian"),
    ]:
        if parameter in job:
            return getattr(fw, kind)(**{parameter: job.pop(parameter)})
    return name
