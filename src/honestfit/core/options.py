"""Every option, once: its default, its check, and its help on the command line."""

import dataclasses
import math
import numbers
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from honestfit.core import limits
from honestfit.core.errors import InputError, unknown

Check = Callable[[str, Any], Any]

METHODS = ("auto", "bootstrap", ".632", ".632+", "cv", "loo", "leave-pair-out", "all")
SHRINKING_PENALTIES = ("lasso", "ridge", "elastic-net")
PENALTIES = ("none", *SHRINKING_PENALTIES, "firth")
UPDATES = ("closed-test", "intercept", "slope", "refit")
LISTS = ("unpenalised", "metrics", "cluster", "competing", "missing_codes")
MODEL_OPTIONS = ("model", "penalty", "lambda_", "alpha", "unpenalised", "tuning_folds", "select", "p_stay")
FAMILY_OPTIONS = ("event", "threshold", "horizon", "competing")  # only some kinds of outcome have these
FOR_READING = ("missing_codes", "letter_case", "decimal", "sheet")
FOR_PUBLISHING = ("event", "horizon", "competing", "threshold")
FOR_EVALUATING = (
    *FOR_READING,
    "subset",
    "metrics",
    "threshold",
    "horizon",
    "event",
    "competing",
    "cluster",
    "by",
    "subgroups",
    "seed",
    "jobs",
    "progress",
)
FOR_NOISE = (*MODEL_OPTIONS, "resamples", "folds", "repeats", "seed", "jobs", "progress")


def flag(name: str) -> str:
    return "--" + name.strip("_").replace("_", "-")


def one_of(*choices: str) -> Check:
    def check(name: str, value: Any) -> str:
        if str(value).lower() not in choices:
            raise unknown(name, value, choices)
        return str(value).lower()

    return check


def whole(least: int, most: int = limits.RESAMPLES) -> Check:
    def check(name: str, value: Any) -> int:
        if not re.fullmatch(r"-?\d{1,30}", str(value)) or int(value) < least:
            raise InputError(f"{name} must be a whole number of {least} or more, not {value!r}.")
        limits.refuse_above(most, int(value), name, "Ask for fewer.")
        return int(value)

    return check


def number(low: float, high: float = math.inf, ends: bool = False) -> Check:
    def check(name: str, value: Any) -> float:
        try:
            found = float(value)
        except (TypeError, ValueError):
            found = math.nan
        if not (low <= found <= high if ends else low < found < high):
            span = f"above {low:g}" if high == math.inf else f"between {low:g} and {high:g}"
            raise InputError(f"{name} must be a number {span}, not {value!r}.")
        return found

    return check


def switch(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def several(name: str, value: Any) -> tuple[Any, ...]:
    return (value,) if isinstance(value, str) or not np.iterable(value) else tuple(value)


def names(name: str, value: Any) -> tuple[str, ...]:
    return tuple(str(item) for item in several(name, value))


def text(name: str, value: Any) -> str:
    return str(value)


def anything(name: str, value: Any) -> Any:
    return value


def missing_codes(name: str, value: Any) -> tuple[Any, ...] | dict[str, tuple[Any, ...]]:
    """Codes for every column, or for each named one. "none" is no code, and so settles the question."""
    if isinstance(value, Mapping):
        return {str(column): _codes(name, codes) for column, codes in value.items()}
    codes = _codes(name, value)
    pairs = [code.rpartition("=") for code in codes if isinstance(code, str) and "=" in code]
    if not pairs:
        return codes
    if len(pairs) < len(codes):
        raise InputError(f"{name} must name a column for every code, as in bmi=999, or for none of them.")
    return {column: _codes(name, [c for own, _, c in pairs if own == column]) for column, _, _ in pairs}


def _codes(name: str, value: Any) -> tuple[Any, ...]:
    return tuple(code for code in several(name, value) if code != "none")


def _model(name: str, value: Any) -> Any:
    if isinstance(value, str):
        return one_of("logistic", "cox", "linear")(name, value)
    if isinstance(value, type) or not (hasattr(value, "get_params") or callable(value)):
        raise InputError(
            "model must be 'logistic', 'cox', 'linear', a scikit-learn estimator such as "
            f"LogisticRegression(), or a function(X_train, y_train, X_test), not {value!r}."
        )
    return value


def _lambda(name: str, value: Any) -> str | float:
    rule = str(value).removeprefix("lambda.")
    return rule if rule in ("min", "1se") else number(0)("lambda, if not 'min' or '1se',", value)


def _select(name: str, value: Any) -> str:
    if not re.fullmatch(r"backward|top-[1-9]\d{0,8}", str(value).lower()):
        raise unknown(name, value, ["backward", "top-20"])
    return str(value).lower()


def _count_or_array(least: int, dimensions: int, shape: str) -> Check:
    def check(name: str, value: Any) -> Any:
        if isinstance(value, numbers.Number | str):
            return whole(least)(name, value)
        try:
            array = np.asarray(value)
        except ValueError:
            array = np.empty(0)
        is_whole = array.dtype.kind in "iu" or (array.dtype.kind == "f" and (array == array.round()).all())
        if array.ndim != dimensions or not array.size or not is_whole:
            raise InputError(f"{name} must be a count, or whole numbers with {shape}.")
        limits.refuse_above(limits.CELLS, array.size, f"cells in {name}", "Give a count instead.")
        return array.astype(np.intp)

    return check


def option(default: Any, check: Check, help: str) -> Any:
    return dataclasses.field(default=default, metadata={"check": check, "help": help})


@dataclass(frozen=True, eq=False)
class Options:
    model: Any = option(None, _model, "logistic (cox for a Surv outcome), or linear")
    penalty: str | None = option(None, one_of(*PENALTIES), "none, lasso, ridge, elastic-net or firth")
    lambda_: str | float = option("min", _lambda, "the penalty's strength: min, 1se or a number")
    alpha: float = option(0.5, number(0, 1, ends=True), "the lasso's share of an elastic net")
    unpenalised: tuple[str, ...] = option((), names, "columns that are never shrunk or dropped")
    tuning_folds: Any = option(10, _count_or_array(3, 1, "one fold a row"), "folds that choose lambda")
    select: str | None = option(None, _select, "backward, or top-20 (any count)")
    p_stay: float | None = option(None, number(0, 1), "select backward by this p-value, not by AIC")
    method: str = option("auto", one_of(*METHODS), ", ".join(METHODS))
    resamples: Any = option(200, _count_or_array(1, 2, "one resample a row"), "bootstrap resamples")
    folds: int = option(10, whole(2), "folds of cross-validation")
    repeats: int | None = option(None, whole(1), "repeats of cross-validation (10, fewer for large data)")
    pairs: int = option(2000, whole(1), "the most pairs that leave-pair-out refits for")
    metrics: tuple[Any, ...] = option((), several, "metric names, or all")
    threshold: float | None = option(None, number(0, 1), "the risk at which a case counts as positive")
    horizon: float | None = option(None, number(0), "the time at which a survival model's risks are judged")
    event: Any = option(None, anything, "the outcome value that counts as the event")
    competing: tuple[Any, ...] = option((), several, "the status values that are competing events, or none")
    cluster: tuple[str, ...] = option((), names, "columns whose rows stay together, or none")
    copies: str = option("together", one_of("together", "separate"), "copied rows: together or separate")
    missing: str = option("drop", one_of("drop", "impute", "keep"), "incomplete rows: drop or impute")
    missing_codes: Any = option(None, missing_codes, "values that mean missing, such as 999, or none")
    subset: str | None = option(None, text, "use only the rows that meet this condition, such as 'age >= 18'")
    holdout: str | None = option(None, text, "set the rows that meet this condition aside as outside data")
    letter_case: str | None = option(None, one_of("keep", "merge"), "codes such as M and m: keep or merge")
    decimal: str | None = option(None, one_of(".", ","), "the decimal mark, where the file leaves it unclear")
    sheet: str | None = option(None, text, "the Excel sheet's name (the first sheet)")
    by: str | None = option(None, text, "also leave out each value of this column, such as the centre")
    subgroups: str | None = option(None, text, "also give the metrics within each value of this column")
    permutations: int = option(0, whole(0), "shuffles of the outcome, for a p-value")
    shrink: bool = option(False, switch, "also give the coefficients shrunk by the calibration slope")
    external: Any = option(None, anything, "a file of outside data to score the model on")
    how: str = option("closed-test", one_of(*UPDATES), ", ".join(UPDATES))
    add: str | None = option(None, text, "terms to add to the model, such as a new marker")
    seed: int = option(0, whole(0, 2**64), "the same seed gives the same result")
    jobs: int | None = option(None, whole(-1, 10_000), "cores to use (all)")
    progress: bool = option(True, switch, "show a progress bar for long work")

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Options":
        """Check what a user passed. None stands for the default."""
        options = cls(**_checked(given))
        options._refuse_conflicts()
        return options

    def updated(self, given: Mapping[str, Any], allowed: Collection[str], job: str) -> "Options":
        """With what a user passed for a job that takes only some of the options."""
        checked = _checked(given)
        if idle := [name for name in checked if name not in allowed]:
            raise InputError(f"The option {idle[0]} has no meaning for {job}.")
        return dataclasses.replace(self, **checked)

    def changed(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        values = ((field, getattr(self, field.name)) for field in dataclasses.fields(self))
        return {f.name: v for f, v in values if type(v) is not type(f.default) or v != f.default}

    @property
    def outside_model(self) -> bool:
        return not (self.model is None or isinstance(self.model, str))

    @property
    def selects(self) -> bool:
        return bool(self.select) or self.penalty in ("lasso", "elastic-net")

    @property
    def cluster_columns(self) -> tuple[str, ...]:
        return () if self.cluster == ("none",) else self.cluster

    def _refuse_conflicts(self) -> None:
        """An option that would be ignored is an error, lest a paper say that it was used."""
        shrinking = self.penalty in SHRINKING_PENALTIES
        needs: Sequence[tuple[str, bool, str]] = [
            ("lambda_", shrinking, "penalty='lasso', 'ridge' or 'elastic-net'"),
            ("tuning_folds", shrinking, "penalty='lasso', 'ridge' or 'elastic-net'"),
            ("alpha", self.penalty == "elastic-net", "penalty='elastic-net'"),
            ("unpenalised", shrinking or bool(self.select), "a penalty or select"),
            ("p_stay", self.select == "backward", "select='backward'"),
            ("penalty", self.penalty == "none" or not self.outside_model, "a built-in model"),
            ("penalty", self.penalty == "none" or self.select != "backward", "select other than 'backward'"),
            ("select", not self.outside_model, "a built-in model; put selection inside your pipeline"),
            ("shrink", not self.outside_model, "a built-in model"),
            ("holdout", self.external is None, "a run without external, as there is one set of outside data"),
        ]
        changed = self.changed()
        for name, met, what in needs:
            if name in changed and not met:
                raise InputError(f"The option {name} needs {what}.")
        if self.missing == "keep" and not self.outside_model:
            raise InputError("missing='keep' is for a model= that handles missing values. Use 'impute'.")


FOR_COMPARING = tuple(
    field.name
    for field in dataclasses.fields(Options)
    if field.name not in ("by", "subgroups", "permutations", "shrink", "holdout", "external")
)


def _checked(given: Mapping[str, Any]) -> dict[str, Any]:
    checks = {field.name: field.metadata["check"] for field in dataclasses.fields(Options)}
    for name in given:
        if name not in checks:
            raise unknown("option", name, checks)
    return {name: checks[name](name, value) for name, value in given.items() if value is not None}


ALL = tuple(field.name for field in dataclasses.fields(Options))
FOR_VALIDATING = tuple(name for name in ALL if name not in ("how", "add"))
FOR_UPDATING = tuple(name for name in ALL if name not in (*MODEL_OPTIONS, "permutations", "shrink"))
