"""Models as JSON files. Loading one builds only foldwise's own objects from plain data."""

import json
import pathlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np

from foldwise import __version__
from foldwise.api.detached import SavedGLM
from foldwise.api.model import GLM
from foldwise.api.outcome import Outcome
from foldwise.api.schema import ROLES, Schema
from foldwise.api.survival import Baseline
from foldwise.api.tuning import STANDINGS, Tuning
from foldwise.arrays import Floats
from foldwise.curve import PENALTY, Curve
from foldwise.curve.strict import strict
from foldwise.errors import InputError
from foldwise.files import PathLike, write_text
from foldwise.glm import Path
from foldwise.glm.families import FAMILIES, family_from_dict

FORMAT = "foldwise-model"
VERSION = 1


def save(model: GLM, path: PathLike) -> None:
    """Write the model, having first checked that it can be loaded."""
    if type(model.family) is not FAMILIES.get(model.family.name):
        raise InputError(
            f"A family of your own ({type(model.family).__name__}) is code, which a saved model "
            "never holds. Keep coef() and intercept() instead."
        )
    content = _record(SavedGLM.of(model))
    _restore(content)
    write_text(path, json.dumps(content, allow_nan=False, separators=(",", ":")) + "\n")


def load(path: PathLike) -> SavedGLM:
    """A model that `save` wrote. Nothing in the file is ever run."""
    try:
        content = json.loads(pathlib.Path(path).read_bytes(), parse_constant=_refuse_constant)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the name.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is cut short, or is not a foldwise model: it is not complete JSON ({error}). "
            "Copy it again, or save the model anew."
        ) from error
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError(f"{path} is not a foldwise model. Make one with --save or fit.save().")
    version = content.get("version")
    if isinstance(version, int) and version > VERSION:
        raise InputError(
            f"{path} is a model of format version {version}, and foldwise {__version__} reads up "
            f"to version {VERSION}. Upgrade foldwise."
        )
    try:
        _require(version == VERSION, "it has no valid version")
        return _restore(content)
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise InputError(f"{path} is damaged: {reason}. Save the model anew.") from error


def _record(model: SavedGLM) -> dict[str, Any]:
    from foldwise.tables.storage import dump_encoding

    schema, outcome, tuning = model.schema, model.schema.outcome, model.tuning
    content = {
        "format": FORMAT,
        "version": VERSION,
        "written_by": f"foldwise {__version__}",
        "family": outcome.family.to_dict(),
        "l1_ratio": model.l1_ratio,
        "has_column_groups": model.has_column_groups,
        "n_rows": model.n_rows,
        "target": {
            "names": outcome.names,
            "classes": outcome.classes,
            "event": outcome.event,
            "strata": outcome.strata,
        },
        "roles": schema.roles,
        "feature_names": schema.feature_names,
        "named_columns": schema.given_names is not None,
        "encoding": schema.encoding and dump_encoding(schema.encoding),
        "na": schema.na,
        "imputes": schema.imputes,
        "column_means": model.means,
        "column_sds": model.sds,
        "notes": model.notes,
        "paths": [{"gamma": gamma, **model.path(gamma).to_dict()} for gamma in model.gammas],
        "cross_validation": tuning
        and {
            "scheme": tuning.scheme,
            "gammas": tuning.gammas,
            "gamma_1se": tuning.gamma_1se,
            "l1_ratios": tuning.candidates,
            "curve": tuning.curve.to_dict(),
        },
        "baselines": [
            {"lambda": point.penalty, "gamma": point.gamma, "strata": strata}
            for point, strata in model.baselines.items()
        ],
    }
    return dict(strict(content))


def _restore(saved: Mapping[str, Any]) -> SavedGLM:
    schema = _schema(saved)
    model = SavedGLM(
        schema,
        _paths(saved["paths"], schema),
        _numbers(saved["column_means"], schema.n_features),
        _numbers(saved["column_sds"], schema.n_features),
        float(saved["l1_ratio"]),
        bool(saved.get("has_column_groups")),
        int(saved["n_rows"]),
        _texts(saved["notes"]),
    )
    _require((np.abs(model.sds) < 1e155).all(), "an SD is too large to have been computed")
    _require(0 <= model.l1_ratio <= 1, "its l1_ratio is not from 0 to 1")
    if saved["cross_validation"] is not None:
        model.tuning = _tuning(saved["cross_validation"], model)
    for each in saved["baselines"]:
        point = model.point(each["lambda"], each["gamma"])
        model.baselines[point] = _baseline(each["strata"], schema.outcome)
    return model


def _paths(saved: Any, schema: Schema) -> dict[float, Path]:
    paths = {float(each["gamma"]): Path.from_dict(each) for each in saved}
    lambdas, n_outputs = paths[1.0].lambdas, max(len(schema.outcome.outputs), 1)
    for path in paths.values():
        _require(np.array_equal(path.lambdas, lambdas), "its paths do not share one grid")
        size = path.n_columns, path.intercepts.shape[1]
        _require(size == (schema.n_features, n_outputs), "a path has the wrong size")
    return paths


def _tuning(saved: Mapping[str, Any], model: SavedGLM) -> Tuning:
    curve, gammas = Curve.from_dict(saved["curve"]), _numbers(saved["gammas"], len(model.lambdas))
    _require(np.array_equal(curve.values, model.lambdas), "its curve is of another path")
    _require(curve.axis == PENALTY, "its curve is not over penalties")
    _require({*gammas, saved["gamma_1se"]} <= set(model.gammas), "it chooses a gamma that it lacks")
    table = np.array([saved["l1_ratios"].get(name, []) for name in STANDINGS], dtype=float)
    _require(table.ndim == 2, "its table of l1_ratios is no table")
    standings = dict(zip(STANDINGS, strict(table), strict=True)) if table.size else {}
    return Tuning(curve, gammas, float(saved["gamma_1se"]), str(saved["scheme"]), standings)


def _schema(saved: Mapping[str, Any]) -> Schema:
    target, names, roles = saved["target"], _texts(saved["feature_names"]), saved["roles"]
    outcome = Outcome(
        family_from_dict(saved["family"]),
        _texts(target["names"]),
        _labels(target["classes"]),
        None if target["event"] is None else (_labels([target["event"]]) or ())[0],
        _labels(target["strata"]),
    )
    sizes = {"binomial": {2}, "multinomial": range(2, 10**9)}.get(outcome.family.name, ())
    _require(outcome.classes is None or len(outcome.classes) in sizes, "wrong number of classes")
    _require(bool(outcome.names and names), "it has no target or no predictors")
    _require(roles.keys() <= set(ROLES), "it has an unknown role")
    _require(all(isinstance(each, str | None) for each in roles.values()), "a role is no column")
    _require(("strata" in roles) == (outcome.strata is not None), "its strata are incomplete")
    schema = Schema(
        outcome, len(names), roles, imputes=bool(saved["imputes"]), na=_texts(saved["na"])
    )
    if saved["encoding"] is None:
        return replace(schema, given_names=names if saved["named_columns"] else None)
    from foldwise.tables.storage import load_encoding

    encoding = load_encoding(saved["encoding"])
    _require(sum(encoding.widths) == len(names), "its encoding does not make its predictors")
    return replace(schema, encoding=encoding)


def _baseline(strata: Any, outcome: Outcome) -> Baseline:
    _require(len(strata) == len(outcome.strata or [0]), "a stratum has no baseline hazard")
    return [(_numbers(times, len(times)), _numbers(logs, len(times))) for times, logs in strata]


def _numbers(values: Any, size: int) -> Floats:
    numbers = np.array(values, dtype=float)
    _require(numbers.shape == (size,) and np.isfinite(numbers).all(), f"{size} numbers are missing")
    return numbers


def _texts(values: Any) -> tuple[str, ...]:
    _require(
        isinstance(values, list) and all(isinstance(v, str) for v in values), "text is missing"
    )
    return tuple(values)


def _labels(values: Any) -> tuple[Any, ...] | None:
    if values is None:
        return None
    plain = isinstance(values, list) and all(isinstance(v, str | int | float) for v in values)
    _require(plain and len(set(values)) == len(values) > 0, "its labels are not distinct values")
    return tuple(values)


def _require(condition: object, fault: str) -> None:
    if not condition:
        raise InputError(fault)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a number")
