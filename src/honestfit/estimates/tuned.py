"""The constants that were chosen by simulation, in benchmarks/accuracy.py and benchmarks/figures.py.

A lower layer holds those of the cross-validated slope, in resampling/alignment.py. What one badly
predicted case does to a metric stands with that metric.
"""

# When `auto` accepts Harrell's estimate
AGREEMENT = {"lead": 0.01, "brier": 0.005, "calibration_slope": 0.15}  # with cross-validation's
MOST_SEPARATED = 0.1  # the share of resamples that may be fitted perfectly

# A corrected estimate's variance is multiplied by 1 + k x optimism's share of the apparent gain
WIDENING = 2
WIDENING_AFTER_SELECTION = 3  # a lucky predictor is picked in every fold
SATURATED = 0.9  # fitted columns to a row, from which a logistic fit is not widened
LONG_TAILS = 1.21  # a further factor, for a metric whose errors have them

# The errors that a sample may have missed, as a share of a bad one
UNSEEN_ERRORS = 0.5
