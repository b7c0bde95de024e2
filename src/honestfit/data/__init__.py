"""From a file or frame and a formula to the numbers that a model is fitted to."""
