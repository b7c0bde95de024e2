"""Looking inside an estimator that is made of others."""

import functools
import inspect
from collections.abc import Iterator
from typing import Any

from honestfit.core.errors import InputError


def is_estimator(value: Any) -> bool:
    return not isinstance(value, type) and (hasattr(value, "get_params") or hasattr(value, "fit"))


def contents(value: Any) -> Iterator[Any]:
    """What a value holds, out of its lists and dicts. The candidates of a search are among it."""
    if isinstance(value, dict):
        yield from contents([*value.keys(), *value.values()])
    elif isinstance(value, list | tuple):
        for item in value:
            yield from contents(item)
    elif isinstance(value, functools.partial):
        yield from contents([value.func, value.args, value.keywords])
    else:
        yield value


def children(estimator: Any) -> list[Any]:
    held = (item.__self__ if inspect.ismethod(item) else item for item in contents(settings(estimator)))
    return [item for item in held if is_estimator(item) and item is not estimator]


def parts(estimator: Any) -> list[Any]:
    """An estimator and all those inside it, each once."""
    found, waiting = {}, [estimator]
    while waiting:
        if id(part := waiting.pop()) not in found:
            found[id(part)] = part
            waiting += children(part)
    return list(found.values())


def settings(estimator: Any) -> dict[str, Any]:
    return getattr(estimator, "__dict__", {})


def name_of(model: Any) -> str:
    return getattr(model, "__name__", type(model).__name__)


def has_learned(model: Any) -> bool:
    """By scikit-learn's own test where that applies, or else by its convention of names such as coef_."""
    if not hasattr(model, "__sklearn_tags__") or not hasattr(model, "fit"):
        learned = (value for name, value in settings(model).items() if name[-1] == "_" and name[0] != "_")
        return any(value is not None for value in learned)
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    try:
        check_is_fitted(model)
    except NotFittedError, AttributeError:  # a mixin without BaseEstimator has no tags to give
        return False
    return True


def never_refitted(model: Any) -> InputError:
    return InputError(
        f"The {name_of(model)} is already fitted and would stay so in every resample, where it could be "
        "scored on rows that it learned from. Pass it unfitted. To judge it as it stands on data that it has "
        "never seen, put its risks in a column and use "
        'honestfit.published("outcome", risk="column").evaluate(data).'
    )
