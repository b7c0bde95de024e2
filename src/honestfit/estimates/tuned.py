"""The constants that were chosen by simulation, in benchmarks/accuracy.py and benchmarks/figures.py.

A lower layer holds those of the cross-validated slope, in resampling/alignment.py. What one badly
predicted case does to a metric stands with that metric.
"""

# When `auto` accepts Harrell's estimate
AGREEMENT = {"lead": 0.01, "brier": 0.005, "calibration_slope": 0.15}  # with cross-validation's
MOST_SEPARATED = 0.1  # the share of resamples that may be fitted perfectly

# From cross-validation to a fit to all rows, in full_size.py
STEP = 1.5  # times the share of rows in a fold, times the rise from the bootstrap's left-out rows
CLEAR_OF_CHANCE = (1, 2)  # in standard errors: a ranking takes none of the step, and all of it

# A corrected estimate's variance is multiplied by 1 + k x optimism's share of the apparent gain
WIDENING = 2
WIDENING_AFTER_SELECTION = 3  # a lucky predictor is picked in every fold
STEADY = (0.32, 0.7)  # where the repeats share less of their scores than the second, some error averages out
LONG_TAILS = 1.21  # a further factor, for a metric whose errors have them

# The errors that a sample may have missed, as a share of a bad one
UNSEEN_ERRORS = 0.5
