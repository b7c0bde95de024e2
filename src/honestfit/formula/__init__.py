"""From a formula and some columns to a design matrix."""
