"""The whole job, as each Python peer does it: full fit, every fold, and the scores.

Each function raises `Unsupported` if its library cannot do the job, and otherwise imports it and
returns the call to time. Peers live in other environments, so nothing here may assume foldwise.
Libraries without standardization are given columns scaled once, which spares them some work.
"""

import numpy as np
from scipy import sparse

CORES = 2
BASICS = {"X", "y", "family", "folds", "lambdas", "l1_ratio"}


class Unsupported(Exception):
    """The library cannot do this job."""


def require(job, families, options=()):
    if job["family"] not in families or set(job) - BASICS - set(options):
        raise Unsupported


def splits(job):
    return [
        (np.flatnonzero(labels != fold), np.flatnonzero(labels == fold))
        for labels in np.atleast_2d(job["folds"])
        for fold in np.unique(labels)
    ]


def standardized(X):
    from sklearn.preprocessing import StandardScaler

    return StandardScaler(with_mean=not sparse.issparse(X)).fit_transform(X)


def scikit_learn(job):
    require(job, {"gaussian", "binomial", "multinomial"}, {"weights"})
    from sklearn.linear_model import ElasticNetCV, LogisticRegressionCV

    l1_ratio, cv = job.get("l1_ratio", 1.0), splits(job)
    if job["family"] == "gaussian":
        model = ElasticNetCV(l1_ratio=l1_ratio, alphas=job["lambdas"], cv=cv, n_jobs=CORES)
    else:
        model = LogisticRegressionCV(
            Cs=1 / (job["lambdas"] * len(cv[0][0])),
            l1_ratios=[l1_ratio],
            cv=cv,
            solver="saga" if l1_ratio else "lbfgs",
            scoring="neg_log_loss",
            n_jobs=CORES,
        )
    return lambda: model.fit(standardized(job["X"]), job["y"], sample_weight=job.get("weights"))


def celer(job):
    require(job, {"gaussian"})
    l1_ratio = job.get("l1_ratio", 1.0)
    if l1_ratio == 0:
        raise Unsupported
    from celer import ElasticNetCV

    model = ElasticNetCV(l1_ratio=l1_ratio, alphas=job["lambdas"], cv=splits(job), n_jobs=CORES)
    return lambda: model.fit(standardized(job["X"]), job["y"])


def glum(job):
    require(job, {"gaussian", "binomial", "poisson", "gamma"}, {"weights", "offset"})
    if job["X"].shape[1] > 5_000:  # It forms a dense p x p Hessian for each fold.
        raise Unsupported
    from glum import GeneralizedLinearRegressorCV

    model = GeneralizedLinearRegressorCV(
        family=job["family"],
        l1_ratio=job.get("l1_ratio", 1.0),
        alphas=job["lambdas"],
        cv=splits(job),
        n_jobs=CORES,
    )
    rows = {"sample_weight": job.get("weights"), "offset": job.get("offset")}
    return lambda: model.fit(standardized(job["X"]), job["y"], **rows)


def glmstar(job):
    import glmnet as star
    import pandas as pd
    from glmnet.cox import CoxFamily
    from glmnet.family import GLMFamilySpec
    from statsmodels.genmod.families import Gamma, links

    models = {
        "gaussian": (star.GaussNet, {}),
        "binomial": (star.LogNet, {}),
        "poisson": (star.FishNet, {}),
        "multinomial": (star.MultiClassNet, {}),
        "gamma": (star.GLMNet, {"family": GLMFamilySpec(base=Gamma(links.Log()))}),
        "cox": (star.CoxNet, {"family": CoxFamily(tie_breaking="efron")}),
    }
    require(job, models, {"weights", "offset", "lower", "upper", "relax"})
    model, options = models[job["family"]]
    if job["family"] == "cox":
        y = pd.DataFrame(job["y"], columns=["event", "status"])
    else:
        y, options["response_id"] = pd.DataFrame({"y": job["y"]}), "y"
    for name, option in [("weights", "weight_id"), ("offset", "offset_id")]:
        if name in job:
            y[name], options[option] = job[name], name
    cv = splits(job)

    def run():
        fit = model(
            lambda_values=job["lambdas"],
            alpha=job.get("l1_ratio", 1.0),
            lower_limits=job.get("lower", -np.inf),
            upper_limits=job.get("upper", np.inf),
            relax=job.get("relax", False),
            **options,
        ).fit(job["X"], y)
        for repeat in np.split(np.arange(len(cv)), len(np.atleast_2d(job["folds"]))):
            fit.cross_validation_path(job["X"], y, cv=[cv[i] for i in repeat], n_jobs=CORES)

    return run


def adelie(job):
    """Its own cross-validation takes no fold labels, so held-out rows are given zero weight."""
    import adelie as ad
    from joblib import Parallel, delayed

    y, n = job["y"], len(job["y"])
    families = {
        "gaussian": lambda weights: ad.glm.gaussian(y, weights=weights),
        "binomial": lambda weights: ad.glm.binomial(y, weights=weights),
        "poisson": lambda weights: ad.glm.poisson(y, weights=weights),
        "multinomial": lambda weights: ad.glm.multinomial(
            (y[:, None] == np.unique(y)).astype(float), weights=weights
        ),
        "cox": lambda weights: ad.glm.cox(np.zeros(n), *y.T.copy(), weights=weights),
    }
    require(job, families, {"weights", "offset", "column_groups"})
    family, weights = families[job["family"]], job.get("weights", np.ones(n))
    groups = job.get("column_groups")
    starts = None if groups is None else np.unique(groups, return_index=True)[1]

    def fit(X, held_out):
        held = weights * np.isin(np.arange(n), held_out)
        state = ad.grpnet(
            X,
            family(weights - held),
            alpha=job.get("l1_ratio", 1.0),
            groups=starts,
            offsets=job.get("offset"),
            lmda_path=job["lambdas"],
            intercept=job["family"] != "cox",
            early_exit=False,
            progress_bar=False,
        )
        if held.any():
            etas = ad.diagnostic.predict(
                X, state.betas, state.intercepts, offsets=job.get("offset")
            )
            return list(map(family(held).loss, etas))
        return state

    def run():
        X = standardized(job["X"]).astype(float, copy=False)
        X = ad.matrix.sparse(X.tocsc()) if sparse.issparse(X) else np.asfortranarray(X)
        tests = [[], *(test for _, test in splits(job))]
        return Parallel(CORES, prefer="threads")(delayed(fit)(X, test) for test in tests)

    return run


# For each peer, the module whose presence shows that it is installed, and its job.
PYTHON_PEERS = {
    "glmstar": ("glmnet", glmstar),
    "scikit-learn": ("sklearn", scikit_learn),
    "adelie": ("adelie", adelie),
    "celer": ("celer", celer),
    "glum": ("glum", glum),
}
