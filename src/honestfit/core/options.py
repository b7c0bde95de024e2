"""Every option, once: its default, its check, and its help."""

import dataclasses
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from honestfit.core.checks import (
    Check,
    a_lambda,
    a_model,
    a_selection,
    a_threshold,
    anything,
    count_or_array,
    missing_codes,
    names,
    number,
    one_of,
    several,
    switch,
    text,
    times,
    whole,
)
from honestfit.core.errors import InputError, unknown

METHODS = ("auto", "bootstrap", ".632", ".632+", "cv", "loo", "leave-pair-out", "all")
SHRINKING_PENALTIES = ("lasso", "ridge", "elastic-net")
PENALTIES = ("none", *SHRINKING_PENALTIES, "firth")
UPDATES = ("closed-test", "intercept", "slope", "refit")
LISTS = ("classes", "unpenalised", "metrics", "cluster", "competing", "missing_codes", "horizon")
FAMILY_OPTIONS = (
    "classes",
    "event",
    "prevalence",
    "threshold",
    "horizon",
    "competing",
)  # only some kinds of outcome have these

OUTCOME, MODEL, ROWS, READING = "The outcome", "The model", "The rows", "Reading the file"
METHOD, SCORING, MORE, RUNNING = "Resampling", "Metrics", "Further studies", "Running"


def flag(name: str) -> str:
    return "--" + name.strip("_").replace("_", "-")


def option(group: str, default: Any, check: Check, help: str) -> Any:
    return dataclasses.field(default=default, metadata={"group": group, "check": check, "help": help})


@dataclass(frozen=True, eq=False)
class Options:
    event: Any = option(OUTCOME, None, anything, "the outcome value that counts as the event")
    classes: tuple[Any, ...] = option(OUTCOME, (), several, "the outcome's classes, in order, or all")
    competing: tuple[Any, ...] = option(
        OUTCOME, (), several, "the status values that are competing events, or none"
    )
    horizon: tuple[float, ...] = option(
        OUTCOME, (), times, "the times at which a survival model's risks are judged"
    )

    model: Any = option(
        MODEL, None, a_model, "logistic (cox for a Surv outcome), linear, multinomial or ordinal"
    )
    penalty: str | None = option(MODEL, None, one_of(*PENALTIES), "none, lasso, ridge, elastic-net or firth")
    lambda_: str | float = option(MODEL, "min", a_lambda, "the penalty's strength: min, 1se or a number")
    alpha: float = option(MODEL, 0.5, number(0, 1, ends=True), "the lasso's share of an elastic net")
    unpenalised: tuple[str, ...] = option(MODEL, (), names, "columns that are never shrunk or dropped")
    tuning_folds: Any = option(MODEL, 10, count_or_array(3, 1, "one fold a row"), "folds that choose lambda")
    select: str | None = option(MODEL, None, a_selection, "backward, or top-20 (any count)")
    p_stay: float | None = option(MODEL, None, number(0, 1), "select backward by this p-value, not by AIC")
    how: str = option(MODEL, "closed-test", one_of(*UPDATES), ", ".join(UPDATES))
    add: str | None = option(MODEL, None, text, "terms to add to the model, such as a new marker")

    subset: str | None = option(
        ROWS, None, text, "use only the rows that meet this condition, such as 'age >= 18'"
    )
    missing: str = option(
        ROWS,
        "drop",
        one_of("drop", "impute", "multiple", "keep"),
        "incomplete rows: drop, impute or multiple",
    )
    imputations: int = option(ROWS, 20, whole(2, 1000), "imputations for the final model")
    weights: str | None = option(ROWS, None, text, "a column of sampling weights")
    prevalence: float | None = option(
        ROWS, None, number(0, 1), "the event rate of the population that cases and controls came from"
    )
    cluster: tuple[str, ...] = option(ROWS, (), names, "columns whose rows stay together, or none")
    copies: str = option(
        ROWS, "together", one_of("together", "separate"), "copied rows: together or separate"
    )

    missing_codes: Any = option(
        READING, None, missing_codes, "values that mean missing, such as 999, or none"
    )
    letter_case: str | None = option(
        READING, None, one_of("keep", "merge"), "codes such as M and m: keep or merge"
    )
    decimal: str | None = option(
        READING, None, one_of(".", ","), "the decimal mark, where the file leaves it unclear"
    )
    sheet: str | None = option(
        READING, None, text, "the Excel sheet, or the data frame in an .RData file (the first)"
    )

    samples: Any = option(
        READING, None, anything, "a sample sheet to join to a matrix, by the samples' names"
    )

    method: str = option(METHOD, "auto", one_of(*METHODS), ", ".join(METHODS))
    resamples: Any = option(METHOD, 200, count_or_array(1, 2, "one resample a row"), "bootstrap resamples")
    folds: int = option(METHOD, 10, whole(2), "folds of cross-validation")
    repeats: int | None = option(
        METHOD, None, whole(1), "repeats of cross-validation (10, fewer for large data)"
    )
    pairs: int = option(METHOD, 2000, whole(1), "the most pairs that leave-pair-out refits for")

    metrics: tuple[Any, ...] = option(SCORING, (), several, "metric names, or all")
    threshold: Any = option(
        SCORING,
        None,
        a_threshold,
        "the risk from which a case is positive, or youden, sensitivity=0.9, specificity=0.9",
    )

    by: str | None = option(MORE, None, text, "also leave out each value of this column, such as the centre")
    subgroups: str | None = option(MORE, None, text, "also give the metrics within each value of this column")
    external: Any = option(MORE, None, anything, "a file of outside data to score the model on")
    external_samples: Any = option(MORE, None, anything, "the outside data's sample sheet, if it is another")
    holdout: str | None = option(
        MORE, None, text, "set the rows that meet this condition aside as outside data"
    )
    permutations: int = option(MORE, 0, whole(0), "shuffles of the outcome, for a p-value")
    importance: bool = option(MORE, False, switch, "also give the loss when each predictor is shuffled")
    learning_curve: bool = option(MORE, False, switch, "also tell whether more rows would help")
    shrink: bool = option(MORE, False, switch, "also give the coefficients shrunk by the calibration slope")

    seed: int = option(RUNNING, 0, whole(0, 2**64), "the same seed gives the same result")
    jobs: int | None = option(RUNNING, None, whole(-1, 10_000), "cores to use (all)")
    progress: bool = option(RUNNING, True, switch, "show the progress of long work")

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Options:
        """Check what a user passed. None stands for the default."""
        options = cls(**_checked(given))
        options._refuse_conflicts()
        return options

    def updated(self, given: Mapping[str, Any], allowed: Collection[str], job: str) -> Options:
        """With what a user passed for a job that takes only some of the options."""
        checked = _checked(given)
        if idle := [name for name in checked if name not in allowed]:
            raise InputError(f"The option {idle[0]} has no meaning for {job}.")
        if "prevalence" in checked:  # it takes the place of any weights that a model remembers
            checked.setdefault("weights", None)
        updated = dataclasses.replace(self, **checked)
        if updated.weights and updated.prevalence:
            raise InputError("Give weights= or prevalence=, not both: weights already give the event rate.")
        return updated

    def changed(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        values = ((field, getattr(self, field.name)) for field in dataclasses.fields(self))
        return {f.name: v for f, v in values if type(v) is not type(f.default) or v != f.default}

    @property
    def outside_model(self) -> bool:
        return not (self.model is None or isinstance(self.model, str))

    @property
    def imputes(self) -> bool:
        return self.missing in ("impute", "multiple")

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
            ("select", not self.outside_model or self.select != "backward", "a built-in model, or 'top-20'"),
            ("shrink", not self.outside_model, "a built-in model"),
            ("external_samples", self.external is not None, "external"),
            ("imputations", self.missing == "multiple", "missing='multiple'"),
            ("holdout", self.external is None, "a run without external, as there is one set of outside data"),
        ]
        changed = self.changed()
        for name, met, what in needs:
            if name in changed and not met:
                raise InputError(f"The option {name} needs {what}.")
        if self.missing == "multiple" and self.outside_model:
            raise InputError(
                "missing='multiple' pools coefficients, so it needs a built-in model. Use missing='impute'."
            )
        if self.missing == "keep" and not self.outside_model:
            raise InputError("missing='keep' is for a model= that handles missing values. Use 'impute'.")


def _checked(given: Mapping[str, Any]) -> dict[str, Any]:
    checks = {field.name: field.metadata["check"] for field in dataclasses.fields(Options)}
    for name in given:
        if name not in checks:
            raise unknown("option", name, checks)
    return {name: checks[name](name, value) for name, value in given.items() if value is not None}
