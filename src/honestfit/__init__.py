"""How well a prediction model will really do on new cases, from the data you have."""

import importlib
from typing import TYPE_CHECKING

from honestfit.core.errors import InputError
from honestfit.core.version import __version__

__all__ = [
    "InputError",
    "Result",
    "__version__",
    "auc_adjust",
    "compare",
    "load_model",
    "metric",
    "noise_study",
    "published",
    "sample_size",
    "update",
    "validate",
]

if TYPE_CHECKING:
    from honestfit.api import (
        auc_adjust,
        compare,
        load_model,
        noise_study,
        published,
        sample_size,
        update,
        validate,
    )
    from honestfit.metrics.custom import metric
    from honestfit.results.result import Result
else:
    # numba and pandas take a second to import, so they wait until a name is used.
    _OUTSIDE_THE_API = {"metric": "honestfit.metrics.custom", "Result": "honestfit.results.result"}

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'honestfit' has no attribute {name!r}")
        return getattr(importlib.import_module(_OUTSIDE_THE_API.get(name, "honestfit.api")), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
