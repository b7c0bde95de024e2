"""How well a prediction model will really do on new cases, from the data you have."""

__version__ = "0.1.0"

from honestfit.core.errors import InputError
from honestfit.metrics.custom import metric
from honestfit.result import Result
from honestfit.studies.comparison import compare
from honestfit.studies.noise import noise_study
from honestfit.validation import auc_adjust, validate

__all__ = ["InputError", "Result", "auc_adjust", "compare", "metric", "noise_study", "validate"]
