"""What the resampling loop asks of a way of modelling, and of what it fits."""

from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

from honestfit.cases.cases import Cases
from honestfit.core.arrays import Matrix, Vector
from honestfit.core.predictions import Predictions
from honestfit.families import Family
from honestfit.formula.design import Design


class Fit(Protocol):
    """The parameters of one fitted model."""

    @property
    def error(self) -> str | None: ...

    @property
    def regression(self) -> Any:
        """The RegressionFit inside, if it is a built-in model."""

    def predict(self, design: Design) -> Predictions: ...

    def under(self, family: Family) -> Fit:
        """The same fit with its outcome seen another way, such as at another horizon."""

    def lean(self) -> Fit:
        """A form that is small enough to keep for every resample, and need predict only the cases at hand."""


class Learner(Protocol):
    """Every step that learns from the data. Imputing and updating are learners that wrap learners."""

    @property
    def compiled(self) -> bool:
        """Whether its work releases the GIL, so that threads will do."""

    def fit(self, cases: Cases, counts: Vector, seed: int) -> Fit:
        """Fit to the rows, each taken as often as `counts` says."""


@runtime_checkable
class Thorough(Protocol):
    """A learner that takes more care over the final model than over a resample's."""

    def fit_final(self, cases: Cases, counts: Vector, seed: int) -> Fit: ...


def fit_final(learner: Learner, cases: Cases, counts: Vector, seed: int) -> Fit:
    """The fit that becomes the model. A learner that wraps a thorough one must pass this on."""
    return (learner.fit_final if isinstance(learner, Thorough) else learner.fit)(cases, counts, seed)


def fit_each(learner: Learner, cases: Cases, counts: Matrix, seeds: Sequence[int]) -> list[Fit]:
    """A lean fit to each row of counts. A learner with a `fit_each` of its own makes them together."""
    if hasattr(learner, "fit_each"):
        return learner.fit_each(cases, counts, seeds)
    return [learner.fit(cases, own, seed).lean() for own, seed in zip(counts, seeds, strict=True)]
