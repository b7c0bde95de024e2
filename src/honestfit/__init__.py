"""How well a prediction model will really do on new cases, from the data you have."""

from honestfit.api import auc_adjust, compare, load_model, noise_study, published, update, validate
from honestfit.core.errors import InputError
from honestfit.core.version import __version__
from honestfit.metrics.custom import metric
from honestfit.results.result import Result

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
    "update",
    "validate",
]
