"""The local page, for researchers who do not write code."""
