"""The kinds of outcome, one to a file, and the choice between them."""

from honestfit.core.errors import InputError
from honestfit.core.options import FAMILY_OPTIONS, Options
from honestfit.families.binary import BinaryFamily
from honestfit.families.competing import CompetingFamily
from honestfit.families.continuous import ContinuousFamily
from honestfit.families.family import Baseline, Family, Outcome
from honestfit.families.multinomial import MultinomialFamily
from honestfit.families.ordinal import OrdinalFamily
from honestfit.families.status import CLASS_MODELS, SEVERAL_CLASSES
from honestfit.families.survival import SurvivalFamily, competing_in, time_and_status
from honestfit.formula.syntax import Expression

__all__ = [
    "FAMILIES",
    "Baseline",
    "Family",
    "Outcome",
    "check_options",
    "family_for",
    "family_of_model",
    "family_to_fit",
]

FAMILIES: list[type[Family]] = [
    BinaryFamily,
    SurvivalFamily,
    ContinuousFamily,
    CompetingFamily,
    MultinomialFamily,
    OrdinalFamily,
]


def family_for(expression: Expression, options: Options) -> type[Family]:
    is_timed = time_and_status(expression) is not None
    if isinstance(options.model, str) and is_timed != (options.model == SurvivalFamily.model):
        raise InputError(
            f"model={options.model!r} does not suit the outcome {expression}. "
            "A Cox model, and only a Cox model, takes Surv(time, status)."
        )
    timed = CompetingFamily if competing_in(options) else SurvivalFamily
    family = timed if is_timed else family_of_model(options.model, bool(options.classes))
    check_options(family, options)
    return family


def family_of_model(model: object, has_classes: bool = False) -> type[Family]:
    if isinstance(model, str):
        return next(family for family in FAMILIES if family.model == model)
    if has_classes and model is None:
        raise InputError(f"The option classes needs {SEVERAL_CLASSES}.", None, "model", CLASS_MODELS)
    return ContinuousFamily if _is_regressor(model) else MultinomialFamily if has_classes else BinaryFamily


def family_to_fit(declared: Family, options: Options) -> Family:
    """For new models of an outcome that an existing model has declared."""
    return CompetingFamily.to_fit(declared.under(options))


def check_options(family: type[Family], options: Options) -> None:
    for name in sorted(options.changed().keys() & set(FAMILY_OPTIONS) - set(family.takes)):
        suited = " or ".join(other.name for other in FAMILIES if name in other.takes)
        raise InputError(f"The option {name} needs a {suited} outcome, and this one is {family.name}.")
    if options.shrink and not family.can_shrink:
        raise InputError(f"The option shrink is not for {family.name} models. Use penalty='ridge'.")
    if options.penalty and options.penalty not in family.penalties:
        suited = " or ".join(other.model for other in FAMILIES if options.penalty in other.penalties)
        raise InputError(f"penalty={options.penalty!r} is for {suited} models. Use penalty='ridge'.")


def _is_regressor(model: object) -> bool:
    if not hasattr(model, "get_params"):
        return False
    from sklearn.base import BaseEstimator, RegressorMixin, is_regressor

    return (
        bool(is_regressor(model)) if isinstance(model, BaseEstimator) else isinstance(model, RegressorMixin)
    )
