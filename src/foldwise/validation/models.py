"""Handling any object with `fit` and `predict`: copying it, seeding it, passing it weights."""

import copy
import inspect
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import sklearn
from sklearn.base import clone, is_classifier

from foldwise.arrays import Ints
from foldwise.errors import InputError, unknown_name
from foldwise.folds import Splitter
from foldwise.validation.sample import Sample


@dataclass(frozen=True)
class Candidate:
    """An unfitted model, with the arguments by which its `fit` takes weights and groups."""

    name: str
    template: Any
    weight_keys: tuple[str, ...]
    group_keys: tuple[str, ...]

    @classmethod
    def of(
        cls,
        estimator: Any,
        sample: Sample,
        seed: int,
        name: str | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> "Candidate":
        if isinstance(estimator, type):
            raise InputError(f"{estimator.__name__} is a class. Pass {estimator.__name__}().")
        template = clone(estimator, safe=False)
        _configure(template, settings or {}, seed)
        name = type(final_step(template)).__name__ if name is None else name
        if not (hasattr(template, "fit") and hasattr(template, "predict")):
            raise InputError(f"{name} is not a model. Pass an object with fit and predict methods.")
        weight_keys = () if sample.weights is None else _fit_keys(template, "sample_weight")
        if sample.weights is not None and not weight_keys:
            raise InputError(
                f"There are weights, but the fit of {name} takes no sample_weight. "
                "Choose a model that does, or leave out the weights."
            )
        group_keys = () if sample.groups is None else _fit_keys(template, "groups")
        return cls(name, template, weight_keys, group_keys)

    def fit(self, sample: Sample, rows: Ints, X: Any = None) -> Any:
        """A fresh copy of the model, fitted to these rows. `X` is their features, if at hand."""
        options: dict[str, Any] = {key: sample.weights_of(rows) for key in self.weight_keys}
        if sample.groups is not None:
            options |= dict.fromkeys(self.group_keys, sample.groups[rows])
        model = copy.deepcopy(self.template)
        # The keys name their steps, which scikit-learn's optional routing would refuse.
        with sklearn.config_context(enable_metadata_routing=False) if options else nullcontext():
            model.fit(sample.features(rows) if X is None else X, sample.y[rows], **options)
        return model


def final_step(model: Any) -> Any:
    return final_step(model.steps[-1][1]) if hasattr(model, "steps") else model


def classifies(model: Any) -> bool:
    if hasattr(model, "__sklearn_tags__") and is_classifier(model):
        return True
    return hasattr(model, "predict_proba")


def _configure(model: Any, settings: Mapping[str, Any], seed: int) -> None:
    """Apply the settings, and seed whatever is unseeded so that a rerun gives the same scores."""
    has_protocol = hasattr(model, "get_params") and hasattr(model, "set_params")
    known = model.get_params() if has_protocol else getattr(model, "__dict__", {})
    for param, value in settings.items():
        key = _full_name(param, known)
        if has_protocol:
            known = model.set_params(**{key: clone(value, safe=False)}).get_params()
        else:
            setattr(model, key, value)
    unseeded = [k for k, v in known.items() if v is None and k.split("__")[-1] == "random_state"]
    if has_protocol and unseeded:
        model.set_params(**dict.fromkeys(unseeded, seed % 2**32))


def _full_name(param: str, known: Mapping[str, Any]) -> str:
    """`alpha` stands for `ridge__alpha` where only one step has it."""
    matches = [param] if param in known else [key for key in known if key.endswith(f"__{param}")]
    if len(matches) > 1:
        raise InputError(f"Several steps have {param!r}. Name one of: {', '.join(matches)}.")
    if not matches:
        raise unknown_name("parameter", param, known)
    return matches[0]


def _fit_keys(model: Any, option: str) -> tuple[str, ...]:
    """The keywords that carry `option` to the model, and to each earlier step that takes it."""
    if not hasattr(model, "fit"):
        return ()
    if hasattr(model, "steps"):
        keys = [[f"{name}__{key}" for key in _fit_keys(step, option)] for name, step in model.steps]
        return tuple(key for step in keys for key in step) if keys[-1] else ()
    parameters = inspect.signature(model.fit).parameters
    if option in parameters:
        return (option,)
    if not any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
        return ()
    if option == "groups":  # A search of its own takes them if its splitter can use them.
        splitter = getattr(model, "cv", None)
        takes = hasattr(model, "folds") or isinstance(splitter, Splitter)
        return (option,) if takes or "Group" in type(splitter).__name__ else ()
    wrapped = getattr(model, "estimator", getattr(model, "regressor", None))
    if wrapped is not None:
        return _fit_keys(wrapped, option)
    return (option,) if hasattr(model, "predict") else ()
