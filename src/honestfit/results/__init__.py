"""What users hold: a study, with the means to print, plot and save it."""
