"""The model file, format version 1. One typed schema writes it, reads it and checks it."""

from typing import Annotated, Any, Literal

import msgspec

from honestfit.cases.typical import Typical
from honestfit.families.family import StoredOutcome
from honestfit.formula.stored import Stored, StoredSpec

FORMAT, VERSION = "honestfit model", 1

Number = float | None  # null where a figure is undefined


class Header(msgspec.Struct):
    """What every version of the file has."""

    format: str
    version: int


class StoredColumn(Stored, frozen=True):
    """A predictor: a category with its levels, or a number with the range seen, rounded outward."""

    levels: tuple[str, ...] = ()
    codes: tuple[str, ...] = ()  # where they differ from the levels
    range: tuple[float, float] | None = None
    typical: Typical | None = None
    label: str = ""  # from an SPSS or Stata file


class StoredBaseline(Stored, frozen=True):
    """A Cox model's log cumulative hazard where its linear predictor is at the centre."""

    centres: list[float]
    times: list[float]
    levels: list[list[list[Number]]]  # by linear predictor, stratum and time; null past a stratum's follow-up


class StoredGuess(Stored, frozen=True):
    """A regression that fills a column's holes. A helper is a column, or one level of a category."""

    helpers: list[tuple[str, int | None]]
    centres: list[float]
    slopes: list[list[float]]  # by target and helper
    intercepts: list[float]  # of each target: the number, or each level's share
    choices: list[float]  # the positions of a category's levels, or a number's least and greatest values


class StoredSettings(Stored, frozen=True):
    """The options with which new data are read and judged, unless others are given."""

    missing: Literal["drop", "impute"]
    missing_codes: list[str | float] | dict[str, list[str | float]] | None = None
    letter_case: Literal["keep", "merge"] | None = None
    decimal: Literal[".", ","] | None = None
    cluster: tuple[str, ...] = ()
    weights: str | None = None
    metrics: tuple[str, ...] = ()
    threshold: Annotated[float, msgspec.Meta(gt=0, lt=1)] | None = None
    seed: Annotated[int, msgspec.Meta(ge=0)] = 0


class StoredPerformance(Stored, frozen=True):
    """What the validation found: for each metric its apparent value, optimism, estimate and 95% interval."""

    method: str
    rows: int
    events: int | None
    metrics: dict[str, dict[str, Number]]
    prevalence: float | None = None  # of the population that the model and these figures are for


class ModelFile(Stored, frozen=True):
    """A prediction model saved by honestfit. It holds no patient's value."""

    format: Literal["honestfit model"]
    version: Literal[1]
    written_by: str
    description: str
    formula: str
    outcome: StoredOutcome
    columns: dict[str, StoredColumn | None]  # null where a published model takes a column as it comes
    coefficients: list[dict[str, float]]  # of each linear predictor, by column of the design
    design: StoredSpec
    settings: StoredSettings
    gives: Literal["link", "risk", "score"] = "link"
    baseline: StoredBaseline | None = None
    imputer: dict[str, StoredGuess] | None = None
    covariance: list[list[float]] | None = None  # the lower triangle
    degrees_of_freedom: float | list[float] | None = None  # after multiple imputation, of each coefficient
    why_no_intervals: str | None = None
    penalty_strength: float | None = None
    shrinkage: float | None = None
    kept: dict[str, float] | None = None
    performance: StoredPerformance | None = None
    array_columns: tuple[str, ...] = ()  # for a model that was fitted to an array
    is_published: bool = False
    is_separated: bool = False


def schema() -> dict[str, Any]:
    return msgspec.json.schema(ModelFile)
