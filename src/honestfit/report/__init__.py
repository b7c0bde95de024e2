"""A result as text, plots, tables and a page."""
