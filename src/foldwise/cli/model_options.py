"""The options of `foldwise fit` that describe the model, and their translation for `cv_glm`."""

from typing import TYPE_CHECKING, Annotated, Any

from foldwise.cli.options import column, option
from foldwise.errors import InputError

if TYPE_CHECKING:
    from foldwise.glm.families import Family as FamilyObject

_FAMILIES = "gaussian, binomial, multinomial, poisson, negative-binomial, gamma, tweedie, mgaussian"

Targets = Annotated[
    list[str] | None, column("--target", "The column to predict. Repeat it for mgaussian.")
]
Formula = Annotated[
    str | None, option("--formula", "TEXT", "Instead of --target, such as 'y ~ a + log(b) + a:c'.")
]
Family = Annotated[
    str | None, option("--family", "NAME", f"{_FAMILIES} or cox. By default it suits the target.")
]
Power = Annotated[float | None, option("--power", "P", "Tweedie: the variance power (1.5).")]
Theta = Annotated[float | None, option("--theta", "T", "Negative binomial: the shape.")]
Grouped = Annotated[
    bool, option("--grouped", None, "Multinomial: a predictor enters all classes together.")
]
StandardizeResponse = Annotated[
    bool, option("--standardize-response", None, "Mgaussian: give the targets one scale.")
]
Trials = Annotated[
    str | None, column("--trials", "Binomial: the target counts successes of these.")
]
Time = Annotated[str | None, column("--time", "Cox: the time of the event, or of censoring.")]
Event = Annotated[str | None, column("--event", "Cox: whether the time ended in an event.")]
EventValue = Annotated[
    str | None, option("--event-value", "VALUE", "Cox: the value that means an event (1).")
]
Start = Annotated[str | None, column("--start", "Cox: the time at which a row enters.")]
Strata = Annotated[str | None, column("--strata", "Cox: one baseline hazard for each value.")]
Ties = Annotated[str | None, option("--ties", "efron|breslow", "Cox: the method for ties (efron).")]
Offset = Annotated[str | None, column("--offset", "Added to the linear predictor.")]
Exposure = Annotated[str | None, column("--exposure", "Its log is added to the linear predictor.")]

Folds = Annotated[
    str | None,
    option("--folds", "N|loo", "The number of folds (10), loo, or approximate-loo for one fit."),
]
L1Ratio = Annotated[
    list[str] | None,
    option("--l1-ratio", "A[,A...]", "1 is the lasso (default), 0 is ridge. Several are compared."),
]
Lambdas = Annotated[
    str | None, option("--lambdas", "N|L,L...", "The number of penalties (100), or their values.")
]
Relax = Annotated[bool, option("--relax", None, "Also try blends with an unpenalized refit.")]
PenaltyFactor = Annotated[
    list[str] | None,
    option("--penalty-factor", "[NAME=]F", "Multiply a penalty; 0 keeps it in. May be repeated."),
]
Lower = Annotated[
    list[str] | None, option("--lower", "[NAME=]X", "The least coefficient. May be repeated.")
]
Upper = Annotated[
    list[str] | None, option("--upper", "[NAME=]X", "The largest coefficient. May be repeated.")
]
ColumnGroups = Annotated[
    list[str] | None,
    option("--column-groups", "factors|A,B...", "Group lasso: by factor, or each list as a group."),
]
MaxPredictors = Annotated[
    int | None, option("--max-predictors", "N", "End the path before it uses more than this.")
]
Standardize = Annotated[
    bool, option("--standardize/--no-standardize", None, "Penalize per SD of each column.")
]
Intercept = Annotated[bool, option("--intercept/--no-intercept", None, "Fit an intercept.")]
Tol = Annotated[float | None, option("--tol", "T", "The tolerance; 1e-10 is fully converged.")]

_OWNERS = {
    "power": "tweedie",
    "theta": "negative_binomial",
    "grouped": "multinomial",
    "standardize_response": "mgaussian",
    "ties": "cox",
}


def parse_family(name: str | None, **settings: Any) -> "FamilyObject | None":
    """The family that was named, or that its own options imply."""
    from foldwise.glm.families import family_from_dict

    given = {
        key: value for key, value in settings.items() if value is not None and value is not False
    }
    name = name or next((_OWNERS[key] for key in given), None)
    if name is None:
        return None
    name = name.strip().lower().replace("-", "_")
    for key, owner in _OWNERS.items():
        flag = f"--{key.replace('_', '-')}"
        if key in given and name != owner:
            raise InputError(f"{flag} belongs to --family {owner}, not {name}. Leave it out.")
        if key == "theta" and name == owner and key not in given:
            raise InputError(f"--family {owner} needs {flag}, as in {flag} 1.5.")
    return family_from_dict({"name": name, **given})


def parse_response(
    targets: list[str], formula: str | None, start: str | None, time: str | None, event: str | None
) -> str | list[str]:
    """The one way in which the response was named."""
    if event is not None and time is None and len(targets) == 1:
        time, targets = targets[0], []
    survival = [name for name in (start, time, event) if name is not None]
    if sum(map(bool, (targets, formula, survival))) != 1:
        raise InputError(
            "Say what to predict in one way: with --target, with --formula or, for a Cox model, "
            "with --time and --event."
        )
    if survival and (time is None or event is None):
        raise InputError("A Cox model needs both --time and --event.")
    if formula is not None and "~" not in formula:
        raise InputError(f"The formula {formula!r} has no '~'. Write it as 'target ~ a + b'.")
    return formula or survival or (targets[0] if len(targets) == 1 else targets)


def parse_numbers(flag: str, texts: list[str]) -> list[float]:
    """Numbers that were given by repeating an option, or with commas between them."""
    try:
        return [float(part) for text in texts for part in text.split(",")]
    except ValueError:
        raise InputError(f"{flag} takes numbers such as 0.5, not {' '.join(texts)!r}.") from None


def parse_lambdas(text: str | None) -> int | list[float] | None:
    """A whole number is a count; 5.0 or 5,2,1 are values."""
    if text is None:
        return None
    return int(text) if text.isdecimal() else parse_numbers("--lambdas", [text])


def parse_by_name(flag: str, texts: list[str] | None) -> float | dict[str, float] | None:
    """One number for every predictor, or NAME=NUMBER for some."""
    if not texts:
        return None
    pairs = [text.rpartition("=")[::2] for text in texts]
    numbers = parse_numbers(flag, [number for _, number in pairs])
    names = [name.strip() for name, _ in pairs]
    if len(numbers) != len(names) or (len(names) > 1 and not all(names)):
        raise InputError(f"Give {flag} one number for all predictors, or NAME=NUMBER for each.")
    return dict(zip(names, numbers, strict=True)) if all(names) else numbers[0]


def parse_column_groups(texts: list[str] | None) -> str | dict[str, int] | None:
    if not texts:
        return None
    if texts == ["factors"]:
        return "factors"
    return {name.strip(): group for group, text in enumerate(texts) for name in text.split(",")}
