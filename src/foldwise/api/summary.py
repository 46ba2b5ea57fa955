"""What a model shows: its description, its choices and its coefficients, as blocks or as JSON."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from foldwise.api.outcome import label_text
from foldwise.arrays import Array, Floats, Ints
from foldwise.curve import phrases
from foldwise.curve.strict import strict
from foldwise.display import Block, Displayed, Paragraph, Table, count, listing, number, to_frame

if TYPE_CHECKING:
    import polars as pl

    from foldwise.api.model import GLM, Point

_FAMILY_TITLES = {"mgaussian": "multi-response Gaussian", "negative_binomial": "negative binomial"}
_CANDIDATE_HEADS = [
    "l1_ratio",
    "penalty",
    "mean",
    "SE",
    "predictors",
    "behind by",
    "95% from",
    "to",
]


@dataclass(frozen=True, eq=False, repr=False)
class Coefficients(Displayed):
    """One row per predictor and output. It prints those in use, the largest effect per SD first."""

    columns: Mapping[str, Array]
    order: Ints
    caption: str
    most_shown: int = 60

    @classmethod
    def of(cls, model: "GLM", point: "Point", fold_coefs: Floats | None = None) -> "Coefficients":
        (intercepts, coef), outputs = model.parameters(point), model.schema.outcome.outputs
        caption = f"Coefficients at penalty {number(point.penalty)}"
        if intercepts.any():
            named = (f" ({name})" for name in outputs) if outputs else [""]
            values = [number(value) + name for value, name in zip(intercepts, named, strict=True)]
            caption += f"; intercept {listing(values, 12)}"
        columns = {"predictor": np.repeat(model.feature_names, coef.shape[1])}
        if outputs:
            columns["output"] = np.tile(outputs, len(coef))
        columns["coefficient"] = coef.ravel()
        if model.family.effect_name:
            with np.errstate(over="ignore"):
                columns[model.family.effect_name.replace(" ", "_")] = np.exp(coef.ravel())
        columns["per_sd"] = per_sd = (coef * model.column_sds[:, None]).ravel()
        used = coef.ravel() != 0
        if fold_coefs is not None:
            columns["selected"] = (fold_coefs != 0).mean(axis=0).ravel()
            columns["fold_min"] = fold_coefs.min(axis=0).ravel()
            columns["fold_max"] = fold_coefs.max(axis=0).ravel()
            used |= columns["selected"] >= 0.5
        order = np.argsort(-np.abs(per_sd), kind="stable")
        return cls(columns, order[used[order]], caption)

    def blocks(self) -> list[Block]:
        shown = self.order[: self.most_shown]
        cells = {name: column[shown].tolist() for name, column in self.columns.items()}
        if "selected" in cells:
            cells["selected"] = [f"{share:.0%}" for share in cells["selected"]]
        heads = [name.replace("_", " ").replace("per sd", "per SD") for name in cells]
        table = Table(heads, list(zip(*cells.values(), strict=True)), self.caption)
        return [table, *_not_shown(len(self.columns["predictor"]), len(self.order), len(shown))]

    def to_frame(self) -> "pl.DataFrame":
        return to_frame(self.columns)


def blocks(model: "GLM") -> list[Block]:
    """The short summary that a model prints as."""
    if model.tuning is None:
        return [description(model), _path_table(model)]
    reading = model.curve.read()
    return [
        description(model),
        *choices(model),
        *coefficients(model, most=20),
        Paragraph(reading.summary),
        *reading.notes(),
    ]


def title(model: "GLM") -> str:
    """Such as "Poisson lasso for claims"."""
    settings, outcome = model.family.to_dict(), model.schema.outcome
    name = settings.pop("name")
    family = _FAMILY_TITLES.get(name, name)
    details = [
        key.replace("_", " ") + ("" if value is True else f" {label_text(value)}")
        for key, value in settings.items()
        if value is not False
    ]
    kind = {1.0: "lasso", 0.0: "ridge"}.get(model.l1_ratio, "elastic net")
    details += [f"l1_ratio {model.l1_ratio:g}"] * (kind == "elastic net")
    kind = f"group {kind}" if model.has_column_groups and model.l1_ratio else kind
    details += ["relaxed"] * (len(model.gammas) > 1)
    target = listing(outcome.names)
    if name == "binomial" and outcome.classes is not None:
        target += f" = {label_text(outcome.classes[1])}"
    elif name == "cox" and outcome.event is not None:
        target = (
            f"{listing(outcome.names[:-1])} until {outcome.names[-1]} = {label_text(outcome.event)}"
        )
    brackets = f" ({', '.join(details)})" if details else ""
    return f"{family[:1].upper()}{family[1:]} {kind}{brackets} for {target}"


def description(model: "GLM") -> Paragraph:
    size = f"{count(model.n_rows, 'row')}, {count(model.schema.n_features, 'predictor')}"
    roles = [f"{role} from {name!r}" if name else role for role, name in model.schema.roles.items()]
    size += f", with {listing(roles)}" if roles else ""
    scheme = "" if model.tuning is None else f"; {model.tuning.scheme}"
    return Paragraph(f"{title(model)}: {size}{scheme}.")


def choices(model: "GLM") -> list[Block]:
    """The two choices of penalty, and those of gamma and l1_ratio where there were any."""
    parts = model.curve.blocks()
    if len(model.gammas) > 1:
        parts.append(
            Paragraph(
                f"Gamma is {model.gamma_min:g} at the {phrases.extreme(model.curve)} and "
                f"{model.gamma_1se:g} at the one-SE choice (1 is the penalized fit, 0 the "
                "unpenalized refit). The curve follows the best gamma at each penalty."
            )
        )
    if model.tuning is not None and model.tuning.candidates:
        rows = list(zip(*model.tuning.candidates.values(), strict=True))
        caption = "Each l1_ratio at its best penalty, paired with the winner on the same folds"
        parts.append(Table(_CANDIDATE_HEADS, rows, caption))
    return parts


def coefficients(model: "GLM", most: int) -> list[Block]:
    """Both choices side by side; with several outputs, a column for each at the best penalty."""
    best, simple = (model.parameters(model.point(at)) for at in ("min", "1se"))
    extreme, effect = phrases.extreme(model.curve), model.family.effect_name
    heads, caption = model.schema.outcome.outputs, f"Coefficients for each output at the {extreme}"
    table = np.vstack(best)
    if not heads:
        heads, caption = [extreme, "one-SE"], "Coefficients"
        table = np.hstack([table, np.vstack(simple)])
    sizes = np.abs(table[1:]).max(axis=1) * model.column_sds
    used = np.flatnonzero(table[1:].any(axis=1))
    shown = np.sort(used[np.argsort(-sizes[used], kind="stable")[:most]])
    if effect and not model.schema.outcome.outputs:
        heads = [*heads, f"{effect} ({extreme})"]
        with np.errstate(over="ignore"):
            table = np.hstack([table, np.exp(table[:, :1])])
    rows = [["(intercept)", *table[0]]] if model.family.has_intercept and table[0, 0] else []
    rows += [[model.feature_names[j], *table[j + 1]] for j in shown]
    rest = _not_shown(len(sizes), len(used), len(shown))
    return [Table(["predictor", *heads], rows, caption), *rest] if rows else rest


def by_penalty(model: "GLM") -> dict[str, Any]:
    """The columns of `to_frame`."""
    columns: dict[str, Any] = {"lambda": model.lambdas}
    if model.tuning is not None:
        columns |= {"gamma": model.tuning.gammas} if len(model.gammas) > 1 else {}
        columns |= {"mean": model.curve.mean}
        columns |= {} if model.curve.se is None else {"se": model.curve.se}
    columns["n_predictors"] = model.n_predictors
    path = model.path()
    if path.deviance is not None and path.null_deviance and "gamma" not in columns:
        columns["deviance_explained"] = 1 - path.deviance / path.null_deviance
    return columns


def as_json(model: "GLM") -> dict[str, Any]:
    outcome = model.schema.outcome
    content = {
        "n_rows": model.n_rows,
        "family": model.family.name,
        "target": outcome.names,
        "classes": outcome.classes,
        "l1_ratio": model.l1_ratio,
        "lambdas": model.lambdas,
        "n_predictors": model.n_predictors,
        "notes": model.notes,
    }
    if model.tuning is not None:
        curve, reading = model.curve, model.curve.read().to_dict()
        fitted = {at: model.parameters(model.point(at)) for at in ("min", "1se")}

        def by_output(values: Floats) -> Any:
            return dict(zip(outcome.outputs, values, strict=True)) if outcome.outputs else values[0]

        content |= {
            "scheme": model.tuning.scheme,
            "metric": curve.metric.name,
            "higher_is_better": curve.metric.higher_is_better,
            "mean": curve.mean,
            "se": curve.se,
            "fold_scores": curve.fold_scores,
            "lambda_min": model.lambda_min,
            "lambda_1se": model.lambda_1se,
            "gamma_min": model.gamma_min,
            "gamma_1se": model.gamma_1se,
            "corrected_score": curve.corrected_score,
            "l1_ratios": model.tuning.candidates or None,
            "intercepts": {at: by_output(intercept) for at, (intercept, _) in fitted.items()},
            "coefficients": {
                at: dict(zip(model.feature_names, map(by_output, coef), strict=True))
                for at, (_, coef) in fitted.items()
            },
            **reading,
        }
    return dict(strict(content))


def _path_table(model: "GLM") -> Table:
    size, columns = len(model.lambdas), by_penalty(model).values()
    shown = np.linspace(0, size - 1, min(size, 10)).round().astype(int)
    rows = [[column[i] for column in columns] for i in shown]
    caption = f"{len(shown)} of {count(size, 'penalty', 'penalties')}" if len(shown) < size else ""
    return Table(["penalty", "predictors", "deviance explained"][: len(columns)], rows, caption)


def _not_shown(total: int, used: int, shown: int) -> list[Block]:
    parts = [f"{used - shown:,} with smaller effects"] * (used > shown)
    parts += [f"{total - used:,} at zero"] * (total > used)
    return [Paragraph(f"Not shown: {listing(parts)}.")] if parts else []
