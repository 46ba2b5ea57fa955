"""The scheme of `validate`, `compare` and `split`: from its options to folds."""

from dataclasses import dataclass
from typing import Annotated, Any

from foldwise.cli import options
from foldwise.cli.options import column, option, parse_folds
from foldwise.errors import InputError, unknown_name

# Each scheme, and the options that mean something to it.
_TAKES = {
    "kfold": {"folds", "fold_column", "repeats", "groups"},
    "stratified": {"folds", "repeats", "groups"},
    "loo": {"groups"},
    "rebalanced-loo": set(),
    "holdout": {"test_size", "groups"},
    "subsample": {"test_size", "repeats", "groups"},
    "time": {"folds", "time", "time_format", "test_size", "gap", "window"},
    "double": {"fold_column", "repeats", "groups"},
}

Name = Annotated[
    str | None,
    option(
        "--scheme",
        "NAME",
        "kfold (the default), stratified (a number's deciles too), loo, rebalanced-loo, holdout, "
        "subsample, time or double.",
    ),
]
Repeats = Annotated[
    int | None,
    option("--repeats", "N", "How many times to split (1; for subsample and double, 25)."),
]
TestSize = Annotated[
    float | None,
    option("--test-size", "SIZE", "The share or count to hold out; for time, the times per fold."),
]
Time = Annotated[str | None, column("--time", "Dates or times: train on the past only.")]
TimeFormat = Annotated[
    str | None, option("--time-format", "PATTERN", "How the times are written, such as %d/%m/%Y.")
]
Gap = Annotated[int | None, option("--gap", "N", "Times to skip before each held-out period.")]
Window = Annotated[int | None, option("--window", "N", "Train on only this many latest times.")]


@dataclass(frozen=True)
class Scheme:
    """The scheme options as they were typed. None means not given."""

    scheme: Name = None
    folds: options.Folds = None
    fold_column: options.FoldColumn = None
    groups: options.Groups = None
    repeats: Repeats = None
    test_size: TestSize = None
    time: Time = None
    time_format: TimeFormat = None
    gap: Gap = None
    window: Window = None
    seed: options.Seed = 0

    def __post_init__(self) -> None:
        if self.name not in _TAKES:
            raise unknown_name("scheme", self.scheme, _TAKES)
        for field in sorted(set().union(*_TAKES.values()) - _TAKES[self.name]):
            if getattr(self, field) is not None:
                fitting = " or ".join(name for name, takes in _TAKES.items() if field in takes)
                raise InputError(
                    f"--{field.replace('_', '-')} does not apply to the {self.name} scheme. "
                    f"Leave it out, or use --scheme {fitting}."
                )
        parse_folds(self.folds, self.fold_column)

    @property
    def name(self) -> str:
        return (self.scheme or ("kfold" if self.time is None else "time")).casefold()

    @property
    def roles(self) -> dict[str, str]:
        """The columns that the scheme uses. Times stay whole, and so travel as the groups."""
        named = {"groups": self.groups or self.time, "folds": self.fold_column}
        return {role: name for role, name in named.items() if name is not None}

    def arguments(self, roles: dict[str, Any], *, stratify: bool) -> dict[str, Any]:
        """`folds`, `repeats`, `groups` and `seed`, given the values of the columns in `roles`."""
        folds, repeats = self._folds_and_repeats(stratify)
        if self.time is not None:
            from foldwise.folds.labels import time_codes

            times = roles["groups"]
            roles = {"groups": time_codes(times, len(times), self.time_format)}
        if "folds" in roles:
            folds, repeats = roles["folds"], self._repeats(1)
        return {
            "folds": folds,
            "repeats": repeats,
            "groups": roles.get("groups"),
            "seed": self.seed,
        }

    def _repeats(self, default: int) -> int:
        return default if self.repeats is None else self.repeats

    def _folds_and_repeats(self, stratify: bool) -> tuple[Any, int]:
        from foldwise import folds as fw

        count: Any = parse_folds(self.folds)
        size: Any = self.test_size
        size = int(size) if size is not None and size.is_integer() else size
        random: dict[str, Any] = {"stratify": stratify, "seed": self.seed}
        random |= {} if size is None else {"test_size": size}
        match self.name:
            case "kfold":
                return count, self._repeats(1)
            case "stratified":
                return fw.StratifiedKFold(count, repeats=self._repeats(1), seed=self.seed), 1
            case "loo":
                return "loo", 1
            case "rebalanced-loo":
                return fw.RebalancedLeaveOneOut(seed=self.seed), 1
            case "holdout":
                return fw.Holdout(**random), 1
            case "subsample":
                return fw.RandomSubsampling(self._repeats(25), **random), 1
            case "time":
                count, gap = 5 if self.folds is None else count, self.gap or 0
                return fw.TimeSeriesSplit(count, test_size=size, gap=gap, window=self.window), 1
        return 2, self._repeats(25)
