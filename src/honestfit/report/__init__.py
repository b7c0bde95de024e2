"""From findings to words, plots and pages. Nothing here changes a number."""
