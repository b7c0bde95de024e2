"""A model turns counts into predictions for all rows."""
