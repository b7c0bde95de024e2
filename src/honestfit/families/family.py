"""What the rest of honestfit may ask of a kind of outcome.

An `Outcome` holds the rows' values, in a form that kernels can read. A `Family` holds no rows: it is how the
outcome was coded, and all else that depends on its kind.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np

from honestfit.core.arrays import Indices, Matrix, Vector
from honestfit.core.errors import InputError
from honestfit.core.options import SHRINKING_PENALTIES, Options
from honestfit.core.predictions import Predictions
from honestfit.families.hazards import nelson_aalen
from honestfit.formula.evaluate import Columns
from honestfit.formula.stored import Stored
from honestfit.formula.syntax import Expression, source

FEWEST_CASES = 5
AT_THRESHOLD = ["sensitivity", "specificity", "ppv", "npv", "net_benefit"]


class Outcome(Protocol):
    @property
    def y(self) -> Vector: ...

    @property
    def has_intercept(self) -> bool:
        """Whether the likelihood changes when every link moves alike."""

    @property
    def has_scale(self) -> bool:
        """Whether the loss is in the outcome's own units, and so has a variance to estimate."""

    @property
    def classes(self) -> Vector:
        """What folds are stratified by."""

    @property
    def events(self) -> int | None: ...

    @property
    def effective_size(self) -> int:
        """The count that limits what can be learned, such as the cases in the rarer class."""

    @property
    def rivals(self) -> int:
        """In effect, how many cases the events are ranked against."""

    def take(self, rows: Indices) -> Outcome: ...

    def moved(self, source: Indices) -> Outcome:
        """With each row given the outcome of another."""

    def plain(self) -> tuple[Outcome, Vector] | None:
        """Unless it has one value a case already: an outcome that has, and the weights that go with it."""

    def target(self, rows: Indices) -> Any:
        """As scikit-learn, or scikit-survival, takes it."""

    def most_folds(self, units: Indices) -> int: ...

    def rank_keys(self) -> tuple[Vector, Indices]:
        """Times and strata. An event should outrank all in its stratum who outlast it."""

    def expected(self, link: Matrix) -> Matrix:
        """The risk or the mean. Several classes have no such one number, nor `link` or `rank_keys`."""

    def link(self, expected: Matrix) -> Matrix: ...

    def deviance(self, loss: float, rows: float) -> float: ...


class Baseline(NamedTuple):
    """What turns linear predictors into risks where an intercept cannot, such as a Cox model's hazard."""

    centres: Vector  # taken off each linear predictor first
    times: Vector
    levels: Matrix  # by linear predictor, time and stratum


class Noise(NamedTuple):
    """A random outcome."""

    left_side: str  # of a formula
    columns: dict[str, Any]  # among them y
    options: dict[str, Any]  # without which that outcome could not be read


class StoredOutcome(Stored, frozen=True):
    """The outcome as a model file holds it."""

    kind: str
    expression: str
    event: str | None = None
    levels: tuple[str, ...] = ()  # all the values of the status
    codes: tuple[str, ...] = ()  # where they differ from the levels
    horizons: tuple[float, ...] = ()
    competing: tuple[str, ...] | None = None  # empty if the user said that none competes


@dataclass(frozen=True, eq=False)
class Family(ABC):
    expression: Expression  # the formula's left side

    name: ClassVar[str]
    model: ClassVar[str]  # the value of model= that asks for it
    regression: ClassVar[str]  # its built-in model, in words
    asks: ClassVar[str]  # what an outside model must give: a key of ASKING, in models/asking.py
    ratio: ClassVar[str | None] = None  # what exp(coefficient) is
    predicted: ClassVar[str] = "risk"
    bounds: ClassVar[tuple[float, float]] = (0, 1)  # of what is predicted
    takes: ClassVar[tuple[str, ...]] = ("event", "threshold")  # those of FAMILY_OPTIONS that have a meaning
    has_strata: ClassVar[bool] = False
    has_offset: ClassVar[bool] = True
    has_baseline: ClassVar[bool] = False
    can_shrink: ClassVar[bool] = True
    stated_as: ClassVar[tuple[str, ...]] = ()  # the forms that a published model can take
    link_function: ClassVar[str] = "I"  # from a prediction to its link, as a formula names it
    penalties: ClassVar[tuple[str, ...]] = ("none", *SHRINKING_PENALTIES)
    schemes: ClassVar[tuple[str, ...]] = ("bootstrap", "cv", "loo", "pairs")

    # Coding

    @classmethod
    def labels(cls, expression: Expression) -> set[str]:
        """The outcome's columns that hold categories, whatever their cells look like."""
        return set()

    @classmethod
    def check_missing(cls, expression: Expression, columns: Columns) -> None:
        """Refuse to drop the rows with an incomplete outcome, if that would select by outcome."""
        return

    @classmethod
    @abstractmethod
    def declare(cls, expression: Expression, options: Options) -> Self:
        """As far as it is known before any data are seen."""

    def coded(self, columns: Columns) -> Self:
        """With what the first data tell, such as which value is the event."""
        return self

    def stated(self, form: str, baseline_survival: Any) -> tuple[Self, Baseline | None]:
        """For a published model that is given in one of the forms of `stated_as`."""
        if baseline_survival is not None:
            raise InputError("baseline_survival needs a Surv(time, status) outcome and log_hazard=.")
        return self, None

    def stored(self) -> StoredOutcome:
        return StoredOutcome(self.name, source(self.expression))

    @classmethod
    def restored(cls, expression: Expression, stored: StoredOutcome) -> Self:
        return cls(expression)

    @classmethod
    @abstractmethod
    def noise(cls, rows: int, events: int, rng: np.random.Generator) -> Noise: ...

    @abstractmethod
    def outcome(self, columns: Columns, strata: Indices, weights: Vector) -> Outcome: ...

    @abstractmethod
    def check_enough(self, outcome: Outcome) -> None:
        """Refuse cases on which no model can be judged."""

    def check_strata(self, outcome: Outcome, names: dict[int, str]) -> None:
        """Refuse strata for which no model can be fitted."""
        return

    def under(self, options: Options) -> Self:
        """With what these options say of other data, such as another horizon."""
        return self

    def seen_as(self, other: Family) -> Family:
        """The family of this one's model, where the outcome is coded and judged as the other's is."""
        return other

    def check_model(self, options: Options) -> None:
        """Refuse a way of modelling that has no meaning for this outcome."""
        return

    def competed(self, columns: Columns) -> dict[str, int]:
        """How often each competing event occurs."""
        return {}

    def censored(self, columns: Columns) -> dict[str, int]:
        """How often each value counts as censoring, where there are several."""
        return {}

    # Fitting and predicting

    @property
    def link_names(self) -> list[str]:
        """What each of a model's linear predictors is for, where it has several."""
        return [""]

    @property
    def links(self) -> int:
        return len(self.link_names)

    def parts(self, outcome: Outcome) -> Sequence[Outcome]:
        """The outcome of each regression that the model is made of."""
        return [outcome]

    def from_solved(self, rows: Matrix) -> Matrix:
        """The linear predictors, as combinations of the links that the solvers fit."""
        return rows

    def clues(self, outcome: Outcome, weights: Vector) -> Matrix:
        """The outcome as columns that help to impute the training rows' predictors."""
        if "horizon" in self.takes:
            parts = self.parts(outcome)
            return np.vstack([(p.y, nelson_aalen(p.y, *p.rank_keys(), weights)) for p in parts])
        if outcome.has_scale:
            return outcome.y[None]
        return (outcome.classes == np.unique(outcome.classes)[1:, None]).astype(np.float64)

    def baseline(self, outcome: Outcome, weights: Vector, links: Matrix, whole: bool) -> Baseline | None:
        """For the horizons alone, or with `whole` for any time."""
        return None

    @abstractmethod
    def predictions(self, links: Matrix, baseline: Any, strata: Indices) -> Predictions:
        """Of one fit, from its linear predictors."""

    def from_values(self, values: Matrix) -> Predictions:
        """From what a user's function returned."""
        return Predictions(values)

    # Judging

    @property
    def chance(self) -> float:
        """The leading metric's value for a model that knows nothing."""
        return 0.5

    @property
    def horizons(self) -> tuple[float, ...]:
        return ()

    @property
    def horizon(self) -> float | None:
        return None

    @property
    def curves(self) -> tuple[str, ...]:
        return ("calibration", "roc", "decision")

    @abstractmethod
    def metrics(self, threshold: float | None) -> tuple[list[str], list[str]]:
        """Keys of the catalogue: the defaults, the leading one first, and the others."""

    def with_risks(self, outcome: Outcome, baseline: Any) -> tuple[Self, Outcome]:
        """A form in which a model predicts risks or means, for checking their level on outside data."""
        return self, outcome

    # Wording

    @property
    def outputs(self) -> list[str]:
        """A name for each number that is predicted of a row."""
        return [self.predicted]

    @property
    def classes(self) -> tuple[str, ...]:
        """Where each of several is given a risk."""
        return ()

    @property
    def cuts(self) -> tuple[str, ...]:
        """Where the classes have an order: the event of reaching each but the first."""
        return ()

    @property
    def event(self) -> str | None:
        return None

    @property
    def subject(self) -> str:
        """What is predicted, as in "died = yes"."""
        return str(self.expression)

    @property
    def clues_in_words(self) -> str:
        return "the status and the Nelson-Aalen hazard" if "horizon" in self.takes else "the outcome"

    @property
    def notes(self) -> list[str]:
        return []

    @abstractmethod
    def equation(self, baseline: Any, strata: dict[int, str]) -> tuple[str, list[str]]:
        """The line that turns lp (or lp1, lp2...) into a prediction, and those that define its constants."""

    def intercepts(self, baseline: Any, intercept: float) -> dict[str, float]:
        """Those that a baseline holds, to be listed with the coefficients."""
        return {}

    def baseline_facts(self, baseline: Any, intercepts: Vector, strata: dict[int, str]) -> dict[str, Any]:
        return {}

    def describe(self, outcome: Outcome) -> dict[str, str]:
        """Lines for the report's description of the data. None may show one patient's value."""
        if outcome.events is None:
            return {}
        return {f"Events ({self.subject})": f"{outcome.events:,} ({outcome.events / len(outcome.y):.1%})"}

    def class_headings(self, outcome: Outcome) -> list[str]:
        """What Table 1 calls each value of the outcome's classes, from 0 up. A measurement has none."""
        return [] if outcome.events is None else ["No event", "Event"]

    def limited_by(self, outcome: Outcome) -> str:
        """What the outcome's effective size counts."""
        return "Rows" if outcome.events is None else "Events"
