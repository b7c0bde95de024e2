"""The kinds of outcome. Each brings its likelihood, which the solvers share."""

from honestfit.families.binary import Binary
from honestfit.families.continuous import Continuous
from honestfit.families.survival import Survival

Outcome = Binary | Continuous | Survival

__all__ = ["Binary", "Continuous", "Outcome", "Survival"]
