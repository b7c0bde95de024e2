"""How many standard errors make half of a 95% interval."""

import math


def student(degrees: float = math.inf) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(degrees, 0.975))
