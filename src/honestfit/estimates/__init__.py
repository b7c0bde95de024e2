"""An estimator is arithmetic on the numbers that the metrics gave."""
