"""The kinds of outcome. Each brings its likelihood, which the solvers share."""

from honestfit.outcomes.binary import Binary
from honestfit.outcomes.continuous import Continuous
from honestfit.outcomes.survival import Survival

Outcome = Binary | Continuous | Survival

__all__ = ["Binary", "Continuous", "Outcome", "Survival"]
